package io.stampede.redis.store;

import io.stampede.concurrent.Futures;
import io.stampede.concurrent.Time;
import io.stampede.redis.client.Command;
import io.stampede.redis.client.KeyLayout.Location;
import io.stampede.redis.client.RedisAvailability;
import io.stampede.redis.client.Reply;
import io.stampede.redis.client.Script;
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
public final class Leases {

    private static final long POLL = Duration.ofMillis(250).toNanos();
    private static final int RENEWALS_PER_LEASE = 3;

    enum Action {
        RENEW,
        GIVE_WAY,
        ABANDON,
        POLL
    }

    /** A ticket's hold on an entry, or a wait for somebody else's. */
    static final class LeaseHandle {
        final Location location;
        final String variant;
        final long ticket;
        final long duration;
        final CompletableFuture<Boolean> freed = new CompletableFuture<>();

        /** When it is next renewed or polled. */
        private volatile long due = Long.MAX_VALUE;

        LeaseHandle(Location location, String variant, long ticket, long duration) {
            this.location = location;
            this.variant = variant;
            this.ticket = ticket;
            this.duration = duration;
        }
    }

    private final RedisAvailability availability;
    private final Time time;
    private final Map<Long, LeaseHandle> held = new ConcurrentHashMap<>();
    private final Map<String, Set<LeaseHandle>> watched = new ConcurrentHashMap<>();

    public Leases(RedisAvailability availability, Time time) {
        this.availability = availability;
        this.time = time;
    }

    void keepRenewing(LeaseHandle handle) {
        handle.due = time.now() + handle.duration / RENEWALS_PER_LEASE;
        held.put(handle.ticket, handle);
    }

    void stopRenewing(long ticket) {
        held.remove(ticket);
    }

    /** To be called before the claim is sent, since the wake-up may overtake the answer. */
    void watch(LeaseHandle handle) {
        watched.compute(handle.location.key(), (key, present) -> {
            Set<LeaseHandle> handles = present == null ? ConcurrentHashMap.newKeySet(1) : present;
            handles.add(handle);
            return handles;
        });
        handle.freed.thenRun(() -> watched.computeIfPresent(handle.location.key(), (key, handles) -> {
            handles.remove(handle);
            return handles.isEmpty() ? null : handles;
        }));
    }

    /** The entry may stay closed for so long. */
    void pollWithin(LeaseHandle handle, long nanos) {
        handle.due = time.now() + Math.min(nanos, POLL);
    }

    public int renewing() {
        return held.size();
    }

    public boolean hasWaiters() {
        return !watched.isEmpty();
    }

    public void wake(String key) {
        List.copyOf(watched.getOrDefault(key, Set.of())).forEach(handle -> handle.freed.complete(true));
    }

    public void pollSoon() {
        watches().stream().filter(handle -> handle.due != Long.MAX_VALUE).forEach(handle -> pollWithin(handle, 0));
    }

    public void tick() {
        long now = time.now();
        List<LeaseHandle> renewals =
                held.values().stream().filter(handle -> handle.due <= now).toList();
        renewals.forEach(handle -> handle.due = now + handle.duration / RENEWALS_PER_LEASE);
        send(Action.RENEW, renewals, 0, (handles, reply) -> {});
        if (!availability.isOnline()) {
            watches().forEach(handle -> handle.freed.complete(true));
        }
        List<LeaseHandle> polls =
                watches().stream().filter(handle -> handle.due <= now).toList();
        polls.forEach(handle -> pollWithin(handle, POLL));
        send(Action.POLL, polls, 0, (handles, reply) -> {
            for (LeaseHandle handle : handles) {
                long left = reply.nanos();
                if (left <= 0) {
                    handle.freed.complete(true);
                } else {
                    pollWithin(handle, left);
                }
            }
        });
    }

    /** Ends leases, and never fails: a lease that cannot be ended runs out. */
    CompletableFuture<?> end(Action action, List<LeaseHandle> handles, long pause) {
        handles.forEach(handle -> stopRenewing(handle.ticket));
        return send(action, handles, pause, (part, reply) -> {}).exceptionally(failure -> null);
    }

    public CompletableFuture<?> endAll() {
        watches().forEach(handle -> handle.freed.complete(true));
        return end(Action.ABANDON, List.copyOf(held.values()), 0);
    }

    private List<LeaseHandle> watches() {
        List<LeaseHandle> all = new ArrayList<>();
        watched.values().forEach(all::addAll);
        return all;
    }

    private CompletableFuture<Void> send(
            Action action, List<LeaseHandle> handles, long pause, BiConsumer<List<LeaseHandle>, Reply> reader) {
        if (handles.isEmpty() || !availability.isReachable()) {
            return Futures.DONE;
        }
        return availability.callEach(
                handles,
                handle -> handle.location.partition(),
                (partition, part) -> {
                    Command command = Command.withDeadline(Script.LEASE, partition);
                    for (LeaseHandle handle : part) {
                        long duration = action == Action.RENEW ? handle.duration : pause;
                        command.key(handle.location.key()).with(action, handle.variant, handle.ticket, duration / 1000);
                    }
                    return command;
                },
                reader);
    }
}
