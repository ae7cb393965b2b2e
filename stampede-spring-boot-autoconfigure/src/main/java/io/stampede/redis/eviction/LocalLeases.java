package io.stampede.redis.eviction;

import io.stampede.core.concurrent.Time;
import io.stampede.core.store.Change;
import io.stampede.redis.partition.Partitions;
import io.stampede.redis.protocol.Subjects;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Moves each of this node's {@code LOCAL} caches between the states of its {@link LocalLease}. A cache's keys are spread
 * over all partitions, so it is leased for as long as the {@link EvictionFeed} of every partition covers it.
 *
 * <p>The monitor covers every change of a lease, and that of a local backend is taken inside it. Waiting callers are
 * released outside it.
 */
public final class LocalLeases {

    /**
     * Which evictions of one partition wait for this node, for one lease from the time {@code since}.
     *
     * @param all whether all do, or only those of the {@linkplain Subjects subjects}
     */
    record Coverage(long since, boolean all, Set<String> subjects) {

        private static final Coverage NONE = new Coverage(Long.MIN_VALUE, false, Set.of());

        private long endFor(LocalLease lease) {
            return all || subjects.containsAll(lease.subjects()) ? since + EvictionFeed.SERVABLE_FOR : Long.MIN_VALUE;
        }
    }

    private final Partitions partitions;
    private final long mostTicksLapsed;
    private final Time time;
    private final Map<String, LocalLease> bySubject = new ConcurrentHashMap<>();

    /** By subject, the caches with entries whose late groups are about it. */
    private final Map<String, Set<LocalLease>> dependents = new ConcurrentHashMap<>();

    /** The latest of each partition. */
    private final Coverage[] coverages;

    /** The subjects that heartbeats have named, for the sake of caches that are opened later. */
    private final Set<String> knownEvicted = new HashSet<>();

    private boolean running;

    /** @param mostTicksLapsed for how many calls of {@link #tick} callers wait for a renewal, even if the node is online */
    public LocalLeases(Partitions partitions, long mostTicksLapsed, Time time) {
        this.partitions = partitions;
        this.mostTicksLapsed = mostTicksLapsed;
        this.time = time;
        coverages = new Coverage[partitions.all().size()];
        Arrays.fill(coverages, Coverage.NONE);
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
            if (running && partitions.isOnline() && !lease.isEvicted()) {
                requireLease(lease);
            } else {
                lease.markEvictedWhileOffline();
            }
        }
    }

    private void requireLease(LocalLease lease) {
        lease.requireLease(endFor(lease));
        if (!lease.isServable(time.now())) {
            partitions.hurryHeartbeat();
        }
    }

    /** Makes a cache's lease cover the evictions of further subjects, on which its entries depend. */
    public void dependOn(LocalLease lease, Set<String> subjects) {
        if (lease.dependsOnAll(subjects)) {
            return;
        }
        synchronized (this) {
            subjects.forEach(subject -> dependents
                    .computeIfAbsent(subject, unused -> ConcurrentHashMap.newKeySet())
                    .add(lease));
            // A thread that finds the subjects there must also find that the lease waits for them.
            if (lease.isLeased() && !Arrays.stream(coverages).allMatch(Coverage::all)) {
                lease.requireLease(Long.MIN_VALUE);
            }
            lease.dependOn(subjects);
            if (lease.isLeased()) {
                requireLease(lease);
            } else if (!Collections.disjoint(knownEvicted, subjects)) {
                expectEvictions(lease);
            }
        }
    }

    public void expectTagEvictions(LocalLease lease) {
        lease.useTags();
        expectEvictions(lease);
    }

    /** Applies removals that the fleet has made. */
    void apply(List<Change> changes) {
        if (bySubject.isEmpty()) {
            return;
        }
        for (Change change : changes) {
            String subject = Subjects.of(change);
            for (LocalLease lease : about(subject)) {
                expectEvictions(lease);
                lease.apply(change);
            }
            dependents.getOrDefault(subject, Set.of()).forEach(this::expectEvictions);
        }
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

    /** The caches that an eviction of the subject may be for, directly or through late groups. */
    private List<LocalLease> affectedBy(String subject) {
        return Stream.concat(about(subject).stream(), dependents.getOrDefault(subject, Set.of()).stream())
                .toList();
    }

    private List<LocalLease> where(Predicate<LocalLease> condition) {
        return bySubject.values().stream().filter(condition).toList();
    }

    /** The subjects of the caches that need a lease. */
    Set<String> subjects() {
        return where(LocalLease::isEvicted).stream()
                .flatMap(lease -> lease.subjects().stream())
                .collect(Collectors.toSet());
    }

    /** Notes that something in the fleet evicts these subjects. */
    synchronized void learn(Set<String> subjects) {
        knownEvicted.addAll(subjects);
    }

    /** Empties a subject's caches in place of an eviction whose keys this node does not know. */
    void evictAll(String subject) {
        for (LocalLease lease : affectedBy(subject)) {
            expectEvictions(lease);
            lease.evictAll();
        }
    }

    /** Empties every cache that is known to be evicted, or that the roster names, since Redis may have forgotten some. */
    void emptyAfterLoss(Set<String> named) {
        named.forEach(subject -> affectedBy(subject).forEach(this::expectEvictions));
        where(LocalLease::isEvicted).forEach(LocalLease::empty);
    }

    /** Takes up a partition's new lease, whose feed has applied all earlier evictions. */
    void renew(int partition, Coverage coverage) {
        change(waiting -> {
            if (!running || coverage.since < coverages[partition].since) {
                return;
            }
            coverages[partition] = coverage;
            long now = time.now();
            for (LocalLease lease : where(LocalLease::isEvicted)) {
                long end = endFor(lease);
                if (now < end) {
                    waiting.add(lease.serveUntil(end));
                }
            }
        });
    }

    private long endFor(LocalLease lease) {
        return Arrays.stream(coverages)
                .mapToLong(coverage -> coverage.endFor(lease))
                .min()
                .orElseThrow();
    }

    /**
     * Lets the caches whose lease has lapsed go on alone, if no renewal is to be expected. The wait is counted in ticks,
     * so that a pause of this process is not mistaken for a silent Redis.
     */
    public void tick() {
        long now = time.now();
        change(waiting -> {
            for (LocalLease lease : bySubject.values()) {
                if (!lease.isServable(now) && (!partitions.isOnline() || lease.countTickLapsed() > mostTicksLapsed)) {
                    waiting.add(lease.goAlone());
                }
            }
        });
    }

    public synchronized void start() {
        Arrays.fill(coverages, Coverage.NONE);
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
