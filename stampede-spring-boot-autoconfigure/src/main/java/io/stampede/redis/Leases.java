package io.stampede.redis;

import io.stampede.engine.Futures;
import io.stampede.engine.Time;
import io.stampede.redis.Layout.Place;
import io.stampede.redis.wire.Command;
import io.stampede.redis.wire.Reply;
import io.stampede.redis.wire.Script;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;

/**
 * Renews the leases that this node holds, and watches those that it waits for. A message ends a watch at once; a slow
 * poll finds the leases whose holders died, and covers for lost messages.
 */
final class Leases {

    private static final long POLL = Duration.ofMillis(250).toNanos();
    private static final int RENEWALS_PER_LEASE = 3;

    enum Action {
        RENEW,
        GIVE_WAY,
        ABANDON,
        POLL
    }

    /** A ticket's hold on an entry, or a wait for somebody else's. */
    static final class Stake {
        final Place place;
        final String variant;
        final long ticket;
        final long duration;
        final CompletableFuture<Boolean> freed = new CompletableFuture<>();

        /** When it is next renewed or polled. */
        private volatile long due = Long.MAX_VALUE;

        Stake(Place place, String variant, long ticket, long duration) {
            this.place = place;
            this.variant = variant;
            this.ticket = ticket;
            this.duration = duration;
        }
    }

    private final Link link;
    private final Time time;
    private final Map<Long, Stake> held = new ConcurrentHashMap<>();
    private final Map<String, Set<Stake>> watched = new ConcurrentHashMap<>();

    Leases(Link link, Time time) {
        this.link = link;
        this.time = time;
    }

    void keepRenewing(Stake stake) {
        stake.due = time.now() + stake.duration / RENEWALS_PER_LEASE;
        held.put(stake.ticket, stake);
    }

    void stopRenewing(long ticket) {
        held.remove(ticket);
    }

    /** To be called before the claim is sent, since the wake-up may overtake the answer. */
    void watch(Stake stake) {
        watched.compute(stake.place.key(), (key, present) -> {
            Set<Stake> stakes = present == null ? ConcurrentHashMap.newKeySet(1) : present;
            stakes.add(stake);
            return stakes;
        });
        stake.freed.thenRun(() -> watched.computeIfPresent(stake.place.key(), (key, stakes) -> {
            stakes.remove(stake);
            return stakes.isEmpty() ? null : stakes;
        }));
    }

    /** The entry may stay closed for so long. */
    void pollWithin(Stake stake, long nanos) {
        stake.due = time.now() + Math.min(nanos, POLL);
    }

    boolean hasWaiters() {
        return !watched.isEmpty();
    }

    void wake(String key) {
        List.copyOf(watched.getOrDefault(key, Set.of())).forEach(stake -> stake.freed.complete(true));
    }

    void pollSoon() {
        watches().stream().filter(stake -> stake.due != Long.MAX_VALUE).forEach(stake -> pollWithin(stake, 0));
    }

    void tick() {
        long now = time.now();
        List<Stake> renewals =
                held.values().stream().filter(stake -> stake.due <= now).toList();
        renewals.forEach(stake -> stake.due = now + stake.duration / RENEWALS_PER_LEASE);
        send(Action.RENEW, renewals, 0, (stakes, reply) -> {});
        if (!link.isOnline()) {
            watches().forEach(stake -> stake.freed.complete(true));
        }
        List<Stake> polls = watches().stream().filter(stake -> stake.due <= now).toList();
        polls.forEach(stake -> pollWithin(stake, POLL));
        send(Action.POLL, polls, 0, (stakes, reply) -> {
            for (Stake stake : stakes) {
                long left = reply.nanos();
                if (left <= 0) {
                    stake.freed.complete(true);
                } else {
                    pollWithin(stake, left);
                }
            }
        });
    }

    /** Ends leases, and never fails: a lease that cannot be ended runs out. */
    CompletableFuture<?> end(Action action, List<Stake> stakes, long pause) {
        stakes.forEach(stake -> stopRenewing(stake.ticket));
        return send(action, stakes, pause, (part, reply) -> {}).exceptionally(failure -> null);
    }

    CompletableFuture<?> endAll() {
        watches().forEach(stake -> stake.freed.complete(true));
        return end(Action.ABANDON, List.copyOf(held.values()), 0);
    }

    private List<Stake> watches() {
        List<Stake> all = new ArrayList<>();
        watched.values().forEach(all::addAll);
        return all;
    }

    private CompletableFuture<Void> send(
            Action action, List<Stake> stakes, long pause, BiConsumer<List<Stake>, Reply> reader) {
        if (stakes.isEmpty() || !link.isReachable()) {
            return Futures.DONE;
        }
        return link.callEach(
                stakes,
                stake -> stake.place.partition(),
                (partition, part) -> {
                    Command command = Command.perishable(Script.LEASE, partition);
                    for (Stake stake : part) {
                        long duration = action == Action.RENEW ? stake.duration : pause;
                        command.key(stake.place.key()).with(action, stake.variant, stake.ticket, duration / 1000);
                    }
                    return command;
                },
                reader);
    }
}
