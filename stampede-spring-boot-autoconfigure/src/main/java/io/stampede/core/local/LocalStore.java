package io.stampede.core.local;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.stampede.core.concurrent.Futures;
import io.stampede.core.concurrent.Time;
import io.stampede.core.concurrent.WaitStrategy;
import io.stampede.core.local.ServingCondition.Conditional;
import io.stampede.core.policy.Policy;
import io.stampede.core.store.Address;
import io.stampede.core.store.Counts;
import io.stampede.core.store.Entry;
import io.stampede.core.store.KeyState;
import io.stampede.core.store.LateGroups;
import io.stampede.core.store.Lifetime;
import io.stampede.core.store.SmallLists;
import io.stampede.core.store.Store;
import io.stampede.core.store.Validity;
import io.stampede.objects.copy.Snapshot;
import io.stampede.objects.copy.ValueCopier;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A store in this process. The Redis store also uses one, for its near copies and while the node is offline.
 *
 * <p>Every change to a key's entry or tickets happens inside the ticket map's {@code compute} for that key, which acts
 * as the key's lock. So checking a ticket and storing a value are one step, and no eviction can come between them. Hits
 * take no lock. A value's size is estimated before the lock is taken, and room is made after it is released.
 */
public final class LocalStore implements Store {

    /** @param reloadTime see {@link #reloadTime} */
    private record Granted(long id, Validity validity, long reloadTime) {
        boolean isGood() {
            return validity.isNotEvicted();
        }
    }

    private record Captured(
            @Nullable Object content, @Nullable String refusal) implements PreparedValue {}

    private record SharedValidity(List<String> groups, Validity validity) {}

    private final String cache;
    private final @Nullable ServingCondition condition;
    private final EvictionFence fence;
    private final Dependents dependents;
    private final ValueCopier copier;
    private final boolean copies;
    private final MemoryBound memory;
    private final Time time;
    private final KeyStates keyStates;
    private final long minInterval;
    private final long replicaLag;

    /** When each key's last ticket was granted. A record expires after {@code lease.min-interval}. */
    private final Cache<Object, Long> lastGrants;

    /** The tickets that are still good, oldest first. A key with none is absent. */
    private final ConcurrentHashMap<Object, List<Granted>> tickets = new ConcurrentHashMap<>();

    /** Most entries of a cache have the same groups, so they share one {@link Validity} to save memory. */
    private volatile @Nullable SharedValidity lastValidity;

    private volatile boolean mayHoldReloads;

    LocalStore(
            String cache,
            Policy policy,
            Counts counts,
            @Nullable ServingCondition condition,
            EvictionFence fence,
            Dependents dependents,
            ValueCopier copier,
            MemoryBound memory,
            Time time) {
        this.cache = cache;
        this.condition = condition;
        this.fence = fence;
        this.dependents = dependents;
        replicaLag = policy.replicaLag().toNanos();
        this.copier = copier;
        this.time = time;
        copies = policy.copy();
        this.memory = memory;
        keyStates = new KeyStates(cache, policy, counts, memory, copier, time);
        memory.register(keyStates);
        minInterval = policy.leaseMinInterval().toNanos();
        lastGrants = Caffeine.newBuilder()
                .ticker(time::now)
                .expireAfterWrite(Duration.ofNanos(minInterval))
                .maximumSize(policy.maximumSize())
                .executor(Runnable::run)
                .build();
    }

    @Override
    public @Nullable KeyState peek(Object key) {
        return keyStates.find(key);
    }

    @Override
    public KeyState keyState(Object key) {
        return keyStates.get(key);
    }

    @Override
    public Map<Object, KeyState> keyStates() {
        return keyStates.view();
    }

    @Override
    public long keys() {
        return keyStates.size();
    }

    @Override
    public boolean isOverdue(Entry entry, long now) {
        return entry.isPastReplicaLag(now) || (condition != null && condition.isOverdue(entry.age(now), now));
    }

    @Override
    public Entry preview(Write write) {
        return new Entry(
                null, write.lifetime(), validity(write.ticket().address().groups()));
    }

    @Override
    public boolean mayHoldReloads() {
        return mayHoldReloads;
    }

    /** While the condition fails, any entry or ticket may have been evicted unheard, so the caller waits to be sure. */
    @Override
    public CompletableFuture<List<Lookup>> read(List<Address> addresses, WaitStrategy waitStrategy) {
        return condition == null
                ? CompletableFuture.completedFuture(SmallLists.map(addresses, this::read))
                : waitStrategy
                        .awaitStore(condition.whenServable(time.now()))
                        .thenApply(ignored -> SmallLists.map(addresses, this::read));
    }

    /**
     * Reads the tickets before the entry. A write removes its ticket and sets the entry, so in the other order a reader
     * could see neither, and load the key again.
     */
    public Lookup read(Address address) {
        List<Granted> granted = tickets.get(address.key());
        Set<Long> good = granted == null
                ? Set.of()
                : Set.copyOf(SmallLists.map(SmallLists.filter(granted, Granted::isGood), Granted::id));
        return new Lookup(current(keyStates.find(address.key())), good);
    }

    private @Nullable Entry current(@Nullable KeyState keyState) {
        return keyState == null || keyState.entry() == null ? null : keyState.current(time.now());
    }

    @Override
    public CompletableFuture<List<Admission>> admit(List<Claim> claims, WaitStrategy waitStrategy) {
        return CompletableFuture.completedFuture(SmallLists.map(claims, this::admit));
    }

    /**
     * When the value of a load that begins now is to be loaded again, or {@link Lifetime#NO_RELOAD}. That is at the end
     * of {@code replica-lag} after the entry's last eviction.
     *
     * @param unheard the time of an eviction that may not have reached this process, or {@link Long#MIN_VALUE}
     */
    public long reloadTime(Claim claim, long unheard) {
        long now = time.now();
        long since = now - replicaLag;
        Entry seen = claim.seen();
        if (seen != null && seen.isPastReplicaLag(now) && seen.isWithin(0, now)) {
            // This is the reload. It needs no successor just because this node heard of the eviction a little later.
            since = Math.max(since, seen.lifetime().loadedAt() + seen.lifetime().reloadAge());
        }
        long evictedAt =
                Math.max(unheard, fence.lastEviction(cache, claim.ticket().address(), since));
        return replicaLag > 0 && evictedAt > since ? evictedAt + replicaLag : Lifetime.NO_RELOAD;
    }

    /** Whether the entry was evicted within so many nanoseconds. {@link #rememberEvictionsFor} must allow for those. */
    public boolean wasEvictedWithin(Address address, long nanos) {
        long since = time.now() - nanos;
        return fence.lastEviction(cache, address, since) > since;
    }

    public void rememberEvictionsFor(long nanos) {
        fence.keepFor(nanos);
    }

    public Admission admit(Claim claim) {
        Ticket ticket = claim.ticket();
        Validity validity = validity(ticket.address().groups());
        Admission[] answer = new Admission[1];
        tickets.compute(ticket.address().key(), (key, good) -> {
            answer[0] = answer(claim);
            return answer[0] == Admission.Verdict.GRANTED && claim.ready()
                    ? grant(good, ticket, validity, reloadTime(claim, EvictionFence.NEVER))
                    : good;
        });
        return answer[0];
    }

    private Admission answer(Claim claim) {
        Address address = claim.ticket().address();
        Entry current = current(keyStates.findQuietly(address.key()));
        Long began = claim.began();
        Long lastGrant = minInterval == 0 ? null : lastGrants.getIfPresent(address.key());
        if (current != null && current != claim.seen()) {
            return Admission.Verdict.REFRESHED;
        }
        if (began != null && mayHaveEvicted(address, began)) {
            return Admission.Verdict.OUTDATED;
        }
        if (lastGrant != null) {
            CompletableFuture<Boolean> freed = new CompletableFuture<>();
            time.after(lastGrant + minInterval - time.now(), () -> freed.complete(true));
            return new Admission.Held(freed, false);
        }
        return Admission.Verdict.GRANTED;
    }

    /** Grants a ticket for a put, without the checks that a load must pass. */
    public Ticket ticketToPut(Address address) {
        Ticket ticket = Ticket.random(address);
        Validity validity = validity(address.groups());
        tickets.compute(address.key(), (key, good) -> grant(good, ticket, validity, Lifetime.NO_RELOAD));
        return ticket;
    }

    private List<Granted> grant(@Nullable List<Granted> good, Ticket ticket, Validity validity, long reloadTime) {
        if (minInterval > 0) {
            lastGrants.put(ticket.address().key(), time.now());
        }
        return SmallLists.append(good, new Granted(ticket.id(), validity, reloadTime));
    }

    @Override
    public PreparedValue prepare(@Nullable Object value) {
        Snapshot snapshot = copies ? copier.snapshot(value) : copier.share(value);
        return new Captured(snapshot.content(), snapshot.refusal());
    }

    @Override
    public CompletableFuture<List<LateGroups>> join(List<Joining> loads, WaitStrategy waitStrategy) {
        long now = time.now();
        CompletableFuture<?> heard = Futures.DONE;
        if (condition != null) {
            loads.forEach(load -> condition.follow(load.groups()));
            heard = waitStrategy.awaitStore(condition.whenServable(now));
        }
        return heard.thenApply(ignored -> SmallLists.map(loads, load -> check(load, now)));
    }

    /** Checks a load's late groups against the evictions that this process has applied, which are all up to that time. */
    public LateGroups check(Joining load, long askedAt) {
        return dependents.check(load, askedAt, replicaLag);
    }

    @Override
    public CompletableFuture<List<Boolean>> write(List<Write> writes, WaitStrategy waitStrategy) {
        return CompletableFuture.completedFuture(SmallLists.map(writes, this::write));
    }

    private boolean write(Write write) {
        Granted granted = find(write.ticket());
        if (granted == null) {
            return false;
        }
        Lifetime lifetime = write.reloadedAt(granted.reloadTime).lifetime();
        if (lifetime.reloadAge() != Lifetime.NO_RELOAD) {
            mayHoldReloads = true;
        }
        return write(
                write.ticket(),
                granted,
                write.late(),
                validity -> new Entry(write.prepared().content(), lifetime, validity));
    }

    private @Nullable Granted find(Ticket ticket) {
        for (Granted granted : tickets.getOrDefault(ticket.address().key(), List.of())) {
            if (granted.id == ticket.id()) {
                return granted;
            }
        }
        return null;
    }

    /**
     * Stores an entry if its ticket is still good. Earlier tickets become void, so that an older load cannot overwrite
     * it. A value that is larger than the whole memory limit counts as stored, but only removes the older one.
     */
    public boolean write(Ticket ticket, LateGroups late, Function<Validity, Entry> entry) {
        Granted granted = find(ticket);
        return granted != null && write(ticket, granted, late, entry);
    }

    private boolean write(Ticket ticket, Granted granted, LateGroups late, Function<Validity, Entry> entry) {
        Validity validity = withLate(granted.validity, late, late.checkedAt());
        if (validity == null) {
            abandon(List.of(ticket), 0);
            return false;
        }
        KeyStates.Measured measured = measure(ticket.address(), late, entry.apply(validity));
        boolean[] stored = new boolean[1];
        tickets.computeIfPresent(ticket.address().key(), (key, good) -> {
            int index = good.indexOf(granted);
            stored[0] = index >= 0 && granted.isGood();
            if (!stored[0]) {
                return without(good, granted.id);
            }
            keyStates.hold(measured);
            return index + 1 == good.size() ? null : List.copyOf(good.subList(index + 1, good.size()));
        });
        memory.enforce();
        return stored[0];
    }

    private static @Nullable List<Granted> without(List<Granted> good, long id) {
        List<Granted> rest = SmallLists.filter(good, granted -> granted.id != id);
        return rest.isEmpty() ? null : rest;
    }

    /**
     * Stores an entry without a ticket. The entry was current at {@code since}, and is refused if it may have been
     * evicted after that.
     *
     * @param replaces tells, under the key's lock, whether the key's present entry may go
     */
    public boolean hold(
            Address address,
            LateGroups late,
            long since,
            Predicate<@Nullable Entry> replaces,
            Function<Validity, Entry> entry) {
        Validity validity = withLate(validity(address.groups()), late, Math.min(since, late.checkedAt()));
        if (validity == null) {
            return false;
        }
        KeyStates.Measured measured = measure(address, late, entry.apply(validity));
        boolean[] stored = new boolean[1];
        tickets.compute(address.key(), (key, good) -> {
            KeyState present = keyStates.findQuietly(key);
            stored[0] = !mayHaveEvicted(address, since) && replaces.test(present == null ? null : present.entry());
            if (stored[0]) {
                keyStates.hold(measured);
            }
            return good;
        });
        memory.enforce();
        return stored[0];
    }

    private @Nullable Validity withLate(Validity own, LateGroups late, long since) {
        if (late.isRefused()) {
            return null;
        }
        return late.names().isEmpty() ? own : dependents.join(own, late.names(), since);
    }

    private KeyStates.Measured measure(Address address, LateGroups late, Entry entry) {
        return keyStates.measure(
                late.names().isEmpty()
                        ? address
                        : new Address(address.key(), entry.validity().groupNames()),
                entry);
    }

    @Override
    public CompletableFuture<?> abandon(List<Ticket> abandoned, long pause) {
        for (Ticket ticket : abandoned) {
            tickets.computeIfPresent(ticket.address().key(), (key, good) -> without(good, ticket.id()));
        }
        return Futures.DONE;
    }

    /** Does nothing. Within one process flights keep loads apart, so there is no lease to give up. */
    @Override
    public void releaseLease(List<Ticket> tickets) {}

    /** Voids the key's tickets, and replaces its entry, if it has one, by what the function makes of it. */
    void invalidate(Object key, Function<Entry, @Nullable Entry> change) {
        long keyBytes = keyStates.bytesOfKey(key);
        tickets.compute(key, (unused, voided) -> {
            KeyState keyState = keyStates.findQuietly(key);
            Entry entry = keyState == null ? null : keyState.entry();
            if (keyState != null) {
                keyState.mayHaveBeenEvictedUntil(time.now());
            }
            if (keyState != null && entry != null) {
                keyStates.change(keyState, change.apply(entry), keyBytes);
            }
            return null;
        });
    }

    boolean mayHaveEvicted(Address address, long since) {
        return fence.mayHaveEvicted(cache, address.key(), address.groups(), since);
    }

    int sweep(int most) {
        return keyStates.sweep(most);
    }

    private Validity validity(List<String> groups) {
        SharedValidity last = lastValidity;
        if (last == null || !last.groups.equals(groups) || !last.validity.isNotEvicted()) {
            Validity ofGroups = fence.validity(groups);
            last = new SharedValidity(groups, condition == null ? ofGroups : new Conditional(ofGroups, condition));
            lastValidity = last;
        }
        return last.validity;
    }
}
