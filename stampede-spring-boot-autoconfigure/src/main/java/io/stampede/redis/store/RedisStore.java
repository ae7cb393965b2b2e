package io.stampede.redis.store;

import io.stampede.Mode;
import io.stampede.core.concurrent.Time;
import io.stampede.core.concurrent.WaitStrategy;
import io.stampede.core.local.LocalStore;
import io.stampede.core.policy.Policy;
import io.stampede.core.store.Address;
import io.stampede.core.store.Change;
import io.stampede.core.store.Entry;
import io.stampede.core.store.KeyState;
import io.stampede.core.store.LateGroups;
import io.stampede.core.store.Lifetime;
import io.stampede.core.store.SmallLists;
import io.stampede.core.store.Store;
import io.stampede.core.store.Validity;
import io.stampede.redis.client.RedisContext;
import io.stampede.redis.eviction.OutageTtl;
import io.stampede.redis.eviction.PutTarget;
import io.stampede.redis.partition.Partitions;
import io.stampede.redis.partition.ServerClock;
import io.stampede.redis.protocol.Command;
import io.stampede.redis.protocol.KeyLayout;
import io.stampede.redis.protocol.KeyLayout.Location;
import io.stampede.redis.protocol.Subjects;
import io.stampede.redis.store.EntryWriter.WriteRequest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A store whose entries are in Redis. A local store beside it holds each key's counts, and its near copy or the
 * value that Redis cannot hold.
 *
 * <p>Each key goes to Redis if its partition is online, and otherwise to the {@link OfflineStore}. A write goes to
 * whichever of the two granted its ticket. If a read or a claim fails, its caller loads with a ticket from the offline
 * store, and the value is kept as a near copy, which every eviction reaches.
 */
public final class RedisStore implements Store, PutTarget {

    private static final long DISTANT = Duration.ofMillis(10).toNanos();

    /** A hit on an adopted cache looks for a record for this long after the end of an eviction's replica lag. */
    private static final Duration LATELY = Duration.ofMinutes(1);

    private final String name;
    private final LocalStore local;
    private final ValueEncoder encoder;
    private final KeyLayout layout;
    private final Partitions partitions;
    private final KeyCountEstimate keyCount;
    private final NearCache nearCache;
    private final Tickets tickets;
    private final Lookups lookups;
    private final Admissions admissions;
    private final TicketClaimer claimer;
    private final EntryWriter writer;
    private final GroupTokens groupTokens;
    private final Consumer<List<String>> onLateGroups;
    private final OfflineStore offline;
    private final OutageTtl.OfCache outageTtl;
    private final Time time;
    private final ServerClock clock;
    private final boolean hasLeases;
    private final long lately;
    private final boolean allowsForLag;

    public RedisStore(String cache, Policy policy, LocalStore local, ValueEncoder encoder, StoreContext context) {
        this.local = local;
        this.encoder = encoder;
        RedisContext redis = context.redis();
        String variant = encoder.variant();
        name = KeyLayout.name(cache);
        clock = redis.partition(0).clock();
        hasLeases = policy.mode() == Mode.LEASE;
        layout = redis.layout();
        partitions = redis.partitions();
        keyCount = new KeyCountEstimate(name + ":" + variant, policy);
        redis.commands().scripts().outlast(policy.ttl().plus(policy.longestStaleWindow()));
        nearCache = new NearCache(local, encoder, policy, context);
        tickets = new Tickets(local, context.leases(), partitions);
        claimer = new TicketClaimer(name, variant, policy, tickets, nearCache, context);
        writer = new EntryWriter(name, variant, keyCount, nearCache, redis);
        groupTokens = new GroupTokens(name, policy, local, context);
        onLateGroups = groups -> context.onLateGroups().accept(cache, Subjects.ofGroups(groups));
        offline = new OfflineStore(cache, policy, local, tickets, context);
        EntryReader reader =
                new EntryReader(redis, variant, encoder.maxValueBytes(), nearCache::hasOnlyCopies, claimer);
        lookups = new Lookups(name, reader, nearCache, groupTokens, offline, context);
        admissions = new Admissions(local, tickets, claimer, nearCache, offline, context);
        outageTtl = context.outageTtl().of(cache);
        time = context.time();
        lately = policy.replicaLag().plus(LATELY).toNanos();
        allowsForLag = !policy.replicaLag().isZero();
        if (policy.adopted() && allowsForLag) {
            local.rememberEvictionsFor(lately);
        }
    }

    public KeyCountEstimate keyCount() {
        return keyCount;
    }

    @Override
    public @Nullable KeyState peek(Object key) {
        return local.peek(key);
    }

    @Override
    public KeyState keyState(Object key) {
        return local.keyState(key);
    }

    @Override
    public Map<Object, KeyState> keyStates() {
        return local.keyStates();
    }

    @Override
    public long keys() {
        return Math.max(keyCount.keys(), local.keys());
    }

    @Override
    public boolean isOverdue(Entry entry, long now) {
        return entry.isPastReplicaLag(now)
                || outageTtl.isOverdue(entry.age(now), now, entry.validity() instanceof Validities.LoadedOffline);
    }

    @Override
    public Entry preview(Write write) {
        Ticket ticket = write.ticket();
        Validity validity = new Validities.Never(List.of());
        if (tickets.grant(ticket.id()) instanceof Grant.Offline grant) {
            validity = new Validities.LoadedOffline(validity, offline.partitionOf(ticket.address()), grant.epoch());
        }
        return new Entry(null, write.lifetime(), validity);
    }

    @Override
    public boolean mayHoldReloads() {
        return allowsForLag;
    }

    @Override
    public boolean wasEvictedLately(Address address) {
        return local.wasEvictedWithin(address, lately);
    }

    @Override
    public boolean hasDistantLeases() {
        return hasLeases && partitions.of(0).isOnline() && clock.roundTrip() >= DISTANT;
    }

    @Override
    public CompletableFuture<List<Lookup>> read(List<Address> addresses, WaitStrategy waitStrategy) {
        return lookups.read(addresses, false, waitStrategy);
    }

    @Override
    public CompletableFuture<List<Lookup>> readToLoad(List<Address> addresses, WaitStrategy waitStrategy) {
        return lookups.read(addresses, claimer.claimsWithLookups(), waitStrategy);
    }

    @Override
    public Ticket newTicket(Address address, Set<Long> valid) {
        return claimer.ticketFor(address, valid);
    }

    @Override
    public void decline(Set<Long> valid) {
        claimer.decline(valid);
    }

    @Override
    public CompletableFuture<List<Admission>> admit(List<Claim> claims, WaitStrategy waitStrategy) {
        return admissions.admit(claims, waitStrategy);
    }

    @Override
    public PreparedValue prepare(@Nullable Object value) {
        return encoder.prepare(value);
    }

    /** A load that Redis has not admitted is stored only in this process, so only the evictions heard here count. */
    @Override
    public CompletableFuture<List<LateGroups>> join(List<Joining> loads, WaitStrategy waitStrategy) {
        long now = time.now();
        loads.forEach(load -> onLateGroups.accept(load.groups()));
        List<Joining> inRedis = loads.stream()
                .filter(load -> tickets.grant(load.ticket().id()) instanceof Grant.InRedis)
                .toList();
        return waitStrategy.awaitStore(groupTokens.join(inRedis)).thenApply(answers -> {
            Map<Long, LateGroups> byTicket = new HashMap<>();
            for (int i = 0; i < inRedis.size(); i++) {
                byTicket.put(inRedis.get(i).ticket().id(), answers.get(i));
            }
            return loads.stream()
                    .map(load -> byTicket.computeIfAbsent(load.ticket().id(), unused -> local.check(load, now)))
                    .toList();
        });
    }

    @Override
    public CompletableFuture<List<Boolean>> write(List<Write> loaded, WaitStrategy waitStrategy) {
        List<Write> writes = SmallLists.map(loaded, write -> write.reloadedAt(tickets.reloadTime(write.ticket())));
        @Nullable WriteRequest[] requests = new WriteRequest[writes.size()];
        List<WriteRequest> sent = new ArrayList<>(writes.size());
        List<Ticket> unsent = new ArrayList<>(0);
        for (int i = 0; i < requests.length; i++) {
            Write write = writes.get(i);
            Grant grant = tickets.grant(write.ticket().id());
            if (write.late().isRefused()) {
                unsent.add(write.ticket());
            } else if (grant instanceof Grant.AfterFailure afterFailure) {
                Location location = layout.entry(name, write.ticket().address().key());
                nearCache.keepWritten(write, location.partition(), afterFailure.since(), afterFailure.since());
            } else if (grant instanceof Grant.InRedis inRedis) {
                if (partitions.of(inRedis.lease().location().partition()).isOnline()) {
                    WriteRequest request = new WriteRequest(write, inRedis);
                    requests[i] = request;
                    sent.add(request);
                } else {
                    // Some of this node's evictions may not have reached Redis, which could then accept an old value.
                    unsent.add(write.ticket());
                }
            }
        }
        if (!unsent.isEmpty()) {
            tickets.abandon(unsent, 0);
        }
        return waitStrategy.awaitStore(writer.write(sent)).handle((ignored, failure) -> {
            List<Boolean> stored = new ArrayList<>(requests.length);
            for (int i = 0; i < requests.length; i++) {
                stored.add(finishWrite(writes.get(i), requests[i], failure != null));
            }
            return stored;
        });
    }

    /**
     * Ends a write's ticket, and returns whether its value is stored.
     *
     * @param request null if the write was not for Redis
     * @param failed whether any command of the call has failed
     */
    private boolean finishWrite(Write write, @Nullable WriteRequest request, boolean failed) {
        boolean stored = request != null
                ? writer.keepIfAccepted(request)
                : tickets.grant(write.ticket().id()) instanceof Grant.Offline grant && offline.write(write, grant);
        if (request != null && failed && !stored) {
            // The write may never have been sent, and Redis would then keep the lease until it runs out.
            tickets.abandon(List.of(write.ticket()), 0);
        } else {
            tickets.written(write.ticket());
        }
        return stored;
    }

    @Override
    public CompletableFuture<?> abandon(List<Ticket> abandoned, long pause) {
        return tickets.abandon(abandoned, pause);
    }

    @Override
    public CompletableFuture<?> abandonUnstored(List<Ticket> unstored) {
        return tickets.abandonUnstored(unstored);
    }

    @Override
    public void releaseLease(List<Ticket> kept) {
        tickets.releaseLease(kept);
    }

    @Override
    public void addArguments(Change.Put put, Command command) {
        // A refresh puts the value that it has just written, which must stay marked for its reload.
        KeyState keyState = local.peek(put.address().key());
        Entry held = keyState == null ? null : keyState.entry();
        Lifetime lifetime = held != null && held.isFromSameLoadAs(put.lifetime()) ? held.lifetime() : put.lifetime();
        writer.addArguments(put, lifetime, command);
    }

    @Override
    public Change inProcess(Change.Put put, long sent) {
        return nearCache.inProcess(put, layout.entry(name, put.address().key()).partition(), sent);
    }

    @Override
    public void putOffline(Change.Put put) {
        offline.put(put);
    }
}
