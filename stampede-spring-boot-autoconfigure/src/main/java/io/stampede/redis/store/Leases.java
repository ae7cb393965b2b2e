package io.stampede.redis.store;

import io.stampede.core.concurrent.Futures;
import io.stampede.core.concurrent.Time;
import io.stampede.core.store.Change;
import io.stampede.redis.client.CommandExecutor;
import io.stampede.redis.client.RedisContext;
import io.stampede.redis.partition.Partition;
import io.stampede.redis.protocol.Command;
import io.stampede.redis.protocol.Script;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import java.util.function.Function;

/**
 * Renews the leases that this node holds, and watches those that it waits for, through lease.lua.
 *
 * <p>A watch ends at once when a message says that the lease has ended. A slow poll covers for lost messages, and finds
 * the leases whose holders have died. The class has no lock, and only the timer's thread calls {@link #tick}.
 */
public final class Leases {

    private static final long POLL = Duration.ofMillis(250).toNanos();
    private static final long NEVER = Long.MAX_VALUE;
    private static final int RENEWALS_PER_LEASE = 3;

    /** What lease.lua is asked to do. */
    private enum LeaseAction {
        RENEW,
        RELEASE,
        ABANDON,
        WAIVE,
        POLL
    }

    private record HeldLease(Lease lease, AtomicLong due) {}

    /** @param due the time of the next poll. There is none until Redis has said that the lease is taken. */
    private record Watch(Lease lease, CompletableFuture<Boolean> freed, AtomicLong due) {}

    private final RedisContext redis;
    private final Time time;

    /** By ticket. */
    private final Map<Long, HeldLease> renewals = new ConcurrentHashMap<>();

    /** By the entry's key in Redis. */
    private final Map<String, Set<Watch>> watches = new ConcurrentHashMap<>();

    private final Offers offers = new Offers();

    public Leases(RedisContext redis, Time time) {
        this.redis = redis;
        this.time = time;
    }

    Offers offers() {
        return offers;
    }

    /** Gives back the leases of offers that no load has used. Callers on this node may be waiting for them. */
    void giveBack(List<Lease> unused) {
        if (!unused.isEmpty()) {
            abandon(unused, 0)
                    .thenRun(() -> unused.forEach(lease -> wake(lease.location().key())));
        }
    }

    /** Does nothing in a mode without leases. */
    void keepRenewing(Lease lease) {
        if (lease.duration() > 0) {
            renewals.put(lease.ticket(), new HeldLease(lease, new AtomicLong(nextRenewal(lease, time.now()))));
        }
    }

    private static long nextRenewal(Lease lease, long now) {
        return now + lease.duration() / RENEWALS_PER_LEASE;
    }

    void stopRenewing(long ticket) {
        renewals.remove(ticket);
    }

    /** How many leases are being renewed. */
    public int renewing() {
        return renewals.size();
    }

    /**
     * Completes {@code freed} when the lease may be free. Call it before the claim is sent, because the message that
     * frees a lease can overtake the reply that says it is taken. The watch ends whoever completes the future.
     */
    void watch(Lease wanted, CompletableFuture<Boolean> freed) {
        Watch watch = new Watch(wanted, freed, new AtomicLong(NEVER));
        watches.compute(wanted.location().key(), (key, present) -> {
            Set<Watch> ofKey = present == null ? ConcurrentHashMap.newKeySet(1) : present;
            ofKey.add(watch);
            return ofKey;
        });
        freed.thenRun(() -> watches.computeIfPresent(wanted.location().key(), (key, ofKey) -> {
            ofKey.remove(watch);
            return ofKey.isEmpty() ? null : ofKey;
        }));
    }

    /** Starts to poll a watched lease, which Redis says is taken for so many nanoseconds more. */
    void pollWithin(Lease wanted, long nanos) {
        for (Watch watch : watches.getOrDefault(wanted.location().key(), Set.of())) {
            if (watch.lease.ticket() == wanted.ticket()) {
                schedulePoll(watch, nanos);
            }
        }
    }

    private void schedulePoll(Watch watch, long nanos) {
        watch.due.set(time.now() + Math.min(nanos, POLL));
    }

    /** Ends the watches on the entry that has this key in Redis. */
    public void wake(String key) {
        List.copyOf(watches.getOrDefault(key, Set.of())).forEach(watch -> watch.freed.complete(true));
    }

    /**
     * An eviction ends the leases on what it removes. Only Redis knows which entries are in a group, so after the
     * eviction of a group every watch polls at the next tick.
     */
    public void onEvicted(Change change) {
        if (watches.isEmpty()) {
            return;
        }
        if (change instanceof Change.EvictGroup) {
            allWatches().stream().filter(watch -> watch.due.get() != NEVER).forEach(watch -> schedulePoll(watch, 0));
        } else {
            wake(redis.layout().locations(change).get(0).key());
        }
    }

    /** Sends the renewals and polls that are due. It wakes the waiters in offline partitions, who then load without Redis. */
    public void tick() {
        long now = time.now();
        giveBack(offers.expire(now));
        List<HeldLease> due = renewals.values().stream()
                .filter(renewal -> renewal.due.get() <= now)
                .toList();
        due.forEach(renewal -> renewal.due.set(nextRenewal(renewal.lease, now)));
        send(LeaseAction.RENEW, due, HeldLease::lease, 0, (renewal, left) -> {});
        allWatches().stream()
                .filter(watch -> !partitionOf(watch.lease).isOnline())
                .forEach(watch -> watch.freed.complete(true));
        List<Watch> polls =
                allWatches().stream().filter(watch -> watch.due.get() <= now).toList();
        polls.forEach(watch -> schedulePoll(watch, POLL));
        send(LeaseAction.POLL, polls, Watch::lease, 0, (watch, left) -> {
            if (left <= 0) {
                watch.freed.complete(true);
            } else {
                schedulePoll(watch, left);
            }
        });
    }

    /** Ends leases, and keeps their tickets good. */
    void release(List<Lease> leases) {
        end(LeaseAction.RELEASE, leases, 0);
    }

    /**
     * Ends leases with their tickets. Nodes that have a value to serve then do not load for {@code pause} nanoseconds.
     */
    CompletableFuture<?> abandon(List<Lease> leases, long pause) {
        return end(LeaseAction.ABANDON, leases, pause);
    }

    /** Ends leases with their tickets. For the length of one lease, nodes then load these keys without one. */
    CompletableFuture<?> waive(List<Lease> leases) {
        return end(LeaseAction.WAIVE, leases, 0);
    }

    /** Ends every watch and every lease, when the node stops. */
    public CompletableFuture<?> endAll() {
        wakeAll();
        List<Lease> held = offers.expire(Long.MAX_VALUE);
        renewals.values().forEach(renewal -> held.add(renewal.lease));
        return abandon(held, 0);
    }

    /** Never fails, because a lease that cannot be ended runs out by itself. */
    private CompletableFuture<?> end(LeaseAction action, List<Lease> leases, long pause) {
        leases.forEach(lease -> stopRenewing(lease.ticket()));
        return send(action, leases, Function.identity(), pause, (lease, left) -> {})
                .exceptionally(failure -> null);
    }

    private Partition partitionOf(Lease lease) {
        return redis.partition(lease.location().partition());
    }

    private void wakeAll() {
        allWatches().forEach(watch -> watch.freed.complete(true));
    }

    private List<Watch> allWatches() {
        List<Watch> all = new ArrayList<>();
        watches.values().forEach(all::addAll);
        return all;
    }

    /** @param reader is given each item, and for how many nanoseconds its entry may stay closed to new loads */
    private <T> CompletableFuture<?> send(
            LeaseAction action, List<T> items, Function<T, Lease> leaseOf, long pause, BiConsumer<T, Long> reader) {
        if (items.isEmpty()) {
            return Futures.DONE;
        }
        return CommandExecutor.byPartition(
                items.stream()
                        .filter(item -> partitionOf(leaseOf.apply(item)).isReachable())
                        .toList(),
                item -> leaseOf.apply(item).location().partition(),
                (partition, part) -> redis.commands()
                        .call(command(
                                action, partition, part.stream().map(leaseOf).toList(), pause))
                        .thenAccept(reply -> part.forEach(item -> reader.accept(item, reply.nanos()))));
    }

    private static Command command(LeaseAction action, int partition, List<Lease> leases, long pause) {
        Command command = Command.withDeadline(Script.LEASE, partition);
        for (Lease lease : leases) {
            long duration = action == LeaseAction.RENEW || action == LeaseAction.WAIVE ? lease.duration() : pause;
            command.key(lease.location().key())
                    .inGroups(lease.groups())
                    .with(action, lease.variant(), lease.ticket(), duration / 1000);
        }
        return command;
    }
}
