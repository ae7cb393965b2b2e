package io.stampede.local;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.stampede.engine.Address;
import io.stampede.engine.Counts;
import io.stampede.engine.Entry;
import io.stampede.engine.Futures;
import io.stampede.engine.Guard;
import io.stampede.engine.Pace;
import io.stampede.engine.Slot;
import io.stampede.engine.Store;
import io.stampede.engine.Time;
import io.stampede.policy.Policy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A store in this process. The Redis store keeps its near copies in one too, and works from it during an outage.
 *
 * <p>Every change to a key's entry or tickets happens inside the ticket map's {@code compute} for that key, so checking
 * a ticket and storing are one step, as are voiding and removing. Hits take no lock.
 */
public final class LocalStore implements Store {

    private record Granted(long id, Guard guard) {}

    private record Instance(@Nullable Object content) implements Parcel {
        @Override
        public @Nullable String refusal() {
            return null;
        }

        @Override
        public boolean isShareable() {
            return true;
        }
    }

    private record SharedGuard(List<String> groups, Guard guard) {}

    private final String cache;
    private final Fence fence;
    private final Time time;
    private final Slots slots;
    private final long minInterval;

    /** When each key's last ticket was granted, for as long as {@code lease.min-interval} cares. */
    private final Cache<Object, Long> lastGrants;

    /** The tickets that are still good, oldest first. A key with none is absent. */
    private final ConcurrentHashMap<Object, List<Granted>> tickets = new ConcurrentHashMap<>();

    /** Most entries of a cache have the same groups, and can share one guard. */
    private volatile @Nullable SharedGuard lastGuard;

    LocalStore(String cache, Policy policy, Counts counts, Fence fence, Time time) {
        this.cache = cache;
        this.fence = fence;
        this.time = time;
        slots = new Slots(policy, counts, time);
        minInterval = policy.leaseMinInterval().toNanos();
        lastGrants = Caffeine.newBuilder()
                .ticker(time::now)
                .expireAfterWrite(Duration.ofNanos(minInterval))
                .maximumSize(policy.maximumSize())
                .executor(Runnable::run)
                .build();
    }

    @Override
    public @Nullable Slot peek(Object key) {
        return slots.find(key);
    }

    @Override
    public Slot slot(Object key) {
        return slots.get(key);
    }

    @Override
    public Map<Object, Slot> slots() {
        return slots.view();
    }

    @Override
    public long keys() {
        return slots.size();
    }

    @Override
    public CompletableFuture<List<Lookup>> read(List<Address> addresses, Pace pace) {
        return CompletableFuture.completedFuture(
                addresses.stream().map(this::read).toList());
    }

    /** Tickets before the entry: a write moves a load from the one to the other, and must not be missed in both. */
    public Lookup read(Address address) {
        Set<Long> good = new HashSet<>();
        for (Granted granted : tickets.getOrDefault(address.key(), List.of())) {
            if (granted.guard.isCurrent()) {
                good.add(granted.id);
            }
        }
        return new Lookup(current(address.key()), good);
    }

    private @Nullable Entry current(Object key) {
        Slot slot = slots.find(key);
        return slot == null ? null : slot.current(time.now());
    }

    @Override
    public CompletableFuture<List<Admission>> admit(List<Claim> claims, Pace pace) {
        return CompletableFuture.completedFuture(
                claims.stream().map(this::admit).toList());
    }

    public Admission admit(Claim claim) {
        Address address = claim.ticket().address();
        Guard guard = guard(address.groups());
        return locked(address.key(), good -> {
            Entry current = current(address.key());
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
            if (claim.ready()) {
                grant(good, claim.ticket(), guard);
            }
            return Admission.Verdict.GRANTED;
        });
    }

    /** A ticket for a put, which nothing holds back. */
    public Ticket ticketToPut(Address address) {
        Ticket ticket = Ticket.random(address);
        Guard guard = guard(address.groups());
        locked(address.key(), good -> grant(good, ticket, guard));
        return ticket;
    }

    private boolean grant(List<Granted> good, Ticket ticket, Guard guard) {
        if (minInterval > 0) {
            lastGrants.put(ticket.address().key(), time.now());
        }
        return good.add(new Granted(ticket.id(), guard));
    }

    @Override
    public Parcel pack(@Nullable Object value) {
        return new Instance(value);
    }

    @Override
    public CompletableFuture<List<Boolean>> write(List<Write> writes, Pace pace) {
        return CompletableFuture.completedFuture(writes.stream()
                .map(write ->
                        write(write.ticket(), guard -> new Entry(write.parcel().content(), write.lifetime(), guard)))
                .toList());
    }

    /** Stores an entry if its ticket is good, and voids the tickets before it. */
    public boolean write(Ticket ticket, Function<Guard, Entry> entry) {
        Object key = ticket.address().key();
        return locked(key, good -> {
            int index = good.stream().map(Granted::id).toList().indexOf(ticket.id());
            if (index < 0) {
                return false;
            }
            Guard guard = good.remove(index).guard;
            if (!guard.isCurrent()) {
                return false;
            }
            good.subList(0, index).clear();
            slots.get(key).hold(entry.apply(guard));
            return true;
        });
    }

    /** Holds an entry that was known to be good at {@code since}, unless it may have been evicted after that. */
    public boolean hold(Address address, long since, Function<Guard, Entry> entry) {
        Guard guard = guard(address.groups());
        return locked(address.key(), good -> {
            if (mayHaveEvicted(address, since)) {
                return false;
            }
            slots.get(address.key()).hold(entry.apply(guard));
            return true;
        });
    }

    @Override
    public CompletableFuture<?> abandon(List<Ticket> abandoned, long pause) {
        for (Ticket ticket : abandoned) {
            locked(ticket.address().key(), good -> good.removeIf(granted -> granted.id == ticket.id()));
        }
        return Futures.DONE;
    }

    /** Within one process, flights keep loads apart, and there is no lease to give up. */
    @Override
    public void giveWay(List<Ticket> tickets) {}

    /** Voids the key's tickets, and replaces its entry, if it has one, by what the function makes of it. */
    void invalidate(Object key, Function<Entry, @Nullable Entry> change) {
        tickets.compute(key, (unused, voided) -> {
            Slot slot = slots.findQuietly(key);
            Entry entry = slot == null ? null : slot.entry();
            if (slot != null && entry != null) {
                slot.hold(change.apply(entry));
            }
            return null;
        });
    }

    boolean mayHaveEvicted(Address address, long since) {
        return fence.mayHaveEvicted(cache, address.key(), address.groups(), since);
    }

    int sweep(int most) {
        return slots.sweep(most);
    }

    private Guard guard(List<String> groups) {
        SharedGuard last = lastGuard;
        if (last == null || !last.groups.equals(groups) || !last.guard.isCurrent()) {
            last = new SharedGuard(groups, fence.guard(groups));
            lastGuard = last;
        }
        return last.guard;
    }

    private <T> T locked(Object key, Function<List<Granted>, T> action) {
        AtomicReference<T> result = new AtomicReference<>();
        tickets.compute(key, (unused, before) -> {
            List<Granted> good = before == null ? new ArrayList<>(1) : new ArrayList<>(before);
            result.set(action.apply(good));
            return good.isEmpty() ? null : good;
        });
        return result.get();
    }
}
