package io.stampede.redis.eviction;

import io.stampede.core.concurrent.Time;
import io.stampede.core.store.Change;
import io.stampede.redis.client.RedisAvailability;
import io.stampede.redis.eviction.EvictionCursor.Answer;
import io.stampede.redis.eviction.EvictionCursor.Position;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Takes other nodes' evictions to this node's {@code LOCAL} caches, and moves each cache between the states of its
 * {@link LocalLease}.
 *
 * <p>Evictions arrive as messages. Whatever the node misses, the next heartbeat makes up for, by naming the caches that
 * were evicted meanwhile. Those are emptied, and the others keep their entries. A node with no subscription learns of
 * all evictions that way.
 *
 * <p>The monitor covers the cursors and every change of a lease. Waiting callers are released outside it.
 */
public final class LocalLeases {

    private final RedisAvailability availability;
    private final long mostTicksLapsed;
    private final Time time;
    private final List<EvictionCursor> cursors;
    private final Map<String, LocalLease> bySubject = new ConcurrentHashMap<>();

    /** The subjects that heartbeats have named, for the sake of caches that are opened later. */
    private final Set<String> knownEvicted = new HashSet<>();

    private volatile boolean wantsRenewal;
    private boolean running;

    /** @param mostTicksLapsed for how many calls of {@link #tick} callers wait for a renewal, even if the node is online */
    public LocalLeases(int partitions, RedisAvailability availability, long mostTicksLapsed, Time time) {
        this.availability = availability;
        this.mostTicksLapsed = mostTicksLapsed;
        this.time = time;
        cursors = Stream.generate(EvictionCursor::new).limit(partitions).toList();
    }

    /**
     * The lease of a cache, made if need be.
     *
     * @param entries applies a change to the cache's entries in this process
     * @param dropGroup removes a group of those entries, although nothing is known to have evicted it
     */
    public synchronized LocalLease open(String cache, Consumer<Change> entries, Consumer<String> dropGroup) {
        String subject = Subjects.ofCache(cache);
        LocalLease lease = bySubject.computeIfAbsent(subject, unused -> new LocalLease(cache, entries, dropGroup));
        if (knownEvicted.contains(subject)) {
            expectEvictions(lease);
        }
        return lease;
    }

    public void expectEvictions(LocalLease lease) {
        if (lease.isEvicted()) {
            return;
        }
        synchronized (this) {
            if (running && availability.isOnline() && !lease.isEvicted()) {
                lease.requireLease();
                wantsRenewal = true;
            } else {
                lease.requireLeaseLater();
            }
        }
    }

    public void expectTagEvictions(LocalLease lease) {
        lease.useTags();
        expectEvictions(lease);
    }

    /** Whether a cache has just come to need a lease, so that the next heartbeat should not wait for its turn. */
    public boolean wantsRenewal() {
        return wantsRenewal;
    }

    /** Applies another node's changes. An expiry evicts, because a late message would start its stale windows too late. */
    void apply(List<Change> changes) {
        if (bySubject.isEmpty()) {
            return;
        }
        for (Change change : changes) {
            for (LocalLease lease : about(Subjects.of(change))) {
                expectEvictions(lease);
                lease.apply(change.removal());
            }
        }
    }

    synchronized void applied(int partition, String epoch, long number) {
        cursors.get(partition).applied(epoch, number);
    }

    synchronized boolean hasApplied(int partition, String epoch, long number) {
        Position position = cursors.get(partition).position();
        return position.epoch().equals(epoch) && position.number() >= number;
    }

    synchronized long missedUntil(int partition) {
        return cursors.get(partition).missedUntil();
    }

    boolean hasCaches() {
        return !bySubject.isEmpty();
    }

    private Collection<LocalLease> about(String subject) {
        if (subject.equals(Subjects.TAGS)) {
            return where(LocalLease::isTagged);
        }
        LocalLease lease = bySubject.get(subject);
        return lease == null ? List.of() : List.of(lease);
    }

    private List<LocalLease> where(Predicate<LocalLease> condition) {
        return bySubject.values().stream().filter(condition).toList();
    }

    /** Begins one heartbeat's renewal. Only one may be in progress at a time. */
    public synchronized LocalRenewal beginRenewal(boolean subscribed) {
        wantsRenewal = false;
        List<Position> positions =
                cursors.stream().map(EvictionCursor::position).toList();
        return new LocalRenewal(this, positions, where(LocalLease::isEvicted), subscribed);
    }

    /** Empties the caches whose evictions this node has missed in a partition, and returns when the usable lease began. */
    synchronized long catchUp(int partition, Answer answer) {
        if (answer.isAfterLoss()) {
            // Redis no longer knows all that was evicted.
            where(LocalLease::isEvicted).forEach(LocalLease::empty);
        }
        answer.evicted().forEach(latest -> knownEvicted.add(latest.subject()));
        return cursors.get(partition)
                .advance(
                        answer,
                        time.now(),
                        subject -> about(subject).forEach(lease -> {
                            expectEvictions(lease);
                            if (answer.isAfterLoss()) {
                                lease.empty();
                            } else {
                                lease.evictAll();
                            }
                        }));
    }

    void renew(List<LocalLease> leases, long began) {
        long end = began + NearCacheLease.SERVABLE_FOR;
        change(waiting -> {
            if (running && time.now() < end) {
                leases.forEach(lease -> waiting.add(lease.serveUntil(end)));
            }
        });
    }

    /**
     * Lets the caches whose lease has lapsed go on alone, if no renewal is to be expected. The wait is counted in ticks,
     * so that a pause of this process is not mistaken for a silent Redis.
     */
    public void tick() {
        long now = time.now();
        change(waiting -> {
            for (LocalLease lease : bySubject.values()) {
                if (!lease.isServable(now) && (!availability.isOnline() || lease.countTickLapsed() > mostTicksLapsed)) {
                    waiting.add(lease.goAlone());
                }
            }
        });
    }

    public synchronized void start() {
        running = true;
    }

    /** No eviction will wait for this node any more, and no tick will come. */
    public void stop() {
        change(waiting -> {
            running = false;
            where(LocalLease::isLeased).forEach(lease -> waiting.add(lease.goAlone()));
        });
    }

    /** Runs a change under the monitor, and then releases the callers whose futures it has collected. */
    private void change(Consumer<List<CompletableFuture<Boolean>>> change) {
        List<CompletableFuture<Boolean>> waiting = new ArrayList<>();
        synchronized (this) {
            change.accept(waiting);
        }
        waiting.forEach(callers -> callers.complete(true));
    }
}
