package io.stampede.monitor.advice;

import io.stampede.Mode;
import io.stampede.core.cache.NamedCache;
import io.stampede.core.cache.TypedCache;
import io.stampede.core.policy.Policy;
import io.stampede.core.policy.Setting;
import io.stampede.core.store.Count;
import io.stampede.core.store.Entry;
import io.stampede.core.store.KeyState;
import io.stampede.monitor.advice.Recommendation.Code;
import io.stampede.monitor.stats.CacheScan;
import io.stampede.monitor.stats.RecentCounts;
import io.stampede.monitor.stats.Units;
import io.stampede.objects.copy.CopyOnRead;
import java.util.Iterator;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Advice on whether a cache keeps its entries long enough for them to be read, and on what reading them costs. */
final class ReadAdvice {

    /** Fewer events than this may be chance, and raise no advice. */
    private static final int MIN_EVENTS = 10;

    /** A quicker copy is lost in the rest of a request, however often it is made. */
    private static final double COSTLY_COPY_NANOS = 20_000;

    /** The share of one processor that copying must take before it is worth giving up private copies. */
    private static final double COSTLY_SHARE = 0.05;

    private static final int SAMPLED_KEYS = 1000;
    private static final long MEGABYTE = 1 << 20;

    private final CacheScan scan;
    private final RecentCounts recent;
    private final NamedCache cache;
    private final Policy policy;

    ReadAdvice(CacheScan scan, RecentCounts recent) {
        this.scan = scan;
        this.recent = recent;
        cache = scan.cache();
        policy = cache.policy();
    }

    /** A cache that is too small also misses often. A longer ttl would not mend that, so advice on size comes first. */
    Stream<Recommendation> all() {
        return Stream.of(memory(), size().or(this::seldomRead), copying()).flatMap(Optional::stream);
    }

    /** Whether so many evictions in the last minute are more than chance, and at least one in a hundred requests. */
    private boolean areMany(long evicted) {
        return evicted >= MIN_EVENTS && evicted * 100 >= recent.requests();
    }

    /** For fresh entries that do not fit in the memory that the cache shares with the others. */
    private Optional<Recommendation> memory() {
        boolean local = policy.mode() == Mode.LOCAL;
        long evicted = recent.get(Count.EVICTED_FOR_MEMORY);
        long tooLarge = recent.get(Count.TOO_LARGE_FOR_MEMORY);
        boolean keepLeaving = areMany(evicted);
        if (!(keepLeaving || tooLarge > 0) || !(local || policy.nearCache())) {
            return Optional.empty();
        }
        String property = local ? "stampede.local.max-memory" : "stampede.redis.near-cache-memory";
        long limit = cache.counts().memoryLimit();
        double bytesOfOne = (double) recent.get(Count.BYTES_DROPPED_FOR_MEMORY) / (double) (evicted + tooLarge);
        // The other caches may need all of the present limit.
        double enough = (double) limit + 1.5 * bytesOfOne * recent.keysToHold(evicted + tooLarge);
        // Estimates may be half of the truth, so more than a third of the heap could starve the application.
        long maxHeap = Runtime.getRuntime().maxMemory();
        long megabytes = Math.min(Units.steady(enough / MEGABYTE), maxHeap / 3 / MEGABYTE);
        boolean heapAllows = megabytes * MEGABYTE > limit;
        String what = keepLeaving
                ? evicted + (local ? " entries" : " near copies") + " left for lack of memory before they expired"
                : tooLarge + " values were not kept, each being larger than the whole memory limit,";
        return Optional.of(new Recommendation(
                Code.EVICTED_FOR_MEMORY,
                what + " in the last minute. "
                        + (heapAllows ? "Raise " : "Give the JVM more heap and then raise ")
                        + property + ", or cache smaller values.",
                Map.of("evicted", evicted, "tooLarge", tooLarge, "requests", recent.requests(), "limitBytes", limit),
                heapAllows ? property : null,
                heapAllows ? megabytes + "MB" : null));
    }

    private Optional<Recommendation> size() {
        long evicted = recent.get(Count.EVICTED_FOR_SIZE);
        boolean local = policy.mode() == Mode.LOCAL;
        if (!areMany(evicted) || !(local || policy.nearCache())) {
            return Optional.empty();
        }
        double enough = Math.max((double) policy.maximumSize(), recent.keysToHold(evicted));
        return Optional.of(new Recommendation(
                Code.EVICTED_FOR_SIZE,
                evicted + (local ? " entries" : " near copies") + " left for lack of room in the last minute, before"
                        + " they expired. Raise maximum-size, if the heap allows."
                        + recent.workingSet().caveat(),
                Map.of("evicted", evicted, "requests", recent.requests(), "maximumSize", policy.maximumSize()),
                Setting.MAXIMUM_SIZE.of(cache.name()),
                Long.toString(Units.steady(1.5 * enough))));
    }

    /** Timing a copy would slow every hit, so the cost is estimated from the sizes of the values. */
    private Optional<Recommendation> copying() {
        long hits = recent.get(Count.HIT, Count.STALE_HIT);
        double nanos = hits < MIN_EVENTS || !policy.copy() ? 0 : meanCopyNanos();
        double share = nanos * recent.readRate() * (double) hits / (double) Math.max(1, recent.requests());
        if (nanos < COSTLY_COPY_NANOS || share < COSTLY_SHARE) {
            return Optional.empty();
        }
        return Optional.of(new Recommendation(
                Code.COPYING_COSTLY,
                "Each hit copies a large mutable value, which takes about " + Math.round(100 * share) + "% of one"
                        + " processor. Return an immutable value or, if no caller ever changes it, turn copying off.",
                Map.of("hits", hits, "copyMillis", Units.millis(nanos), "processorShare", share),
                Setting.COPY.of(cache.name()),
                "false"));
    }

    /** The estimated time of one copy, over a sample of the keys in which each counts as often as it was hit. */
    private double meanCopyNanos() {
        double nanos = 0;
        double hits = 0;
        for (TypedCache typedCache : cache.typedCaches()) {
            Iterator<KeyState> keys = typedCache.store().keyStates().values().iterator();
            for (int i = 0; i < SAMPLED_KEYS && keys.hasNext(); i++) {
                KeyState key = keys.next();
                Entry entry = key.entry();
                if (entry != null) {
                    double weight = (double) key.hits();
                    hits += weight;
                    nanos += entry.content() instanceof CopyOnRead copies
                            ? weight * (double) copies.estimatedNanos()
                            : 0;
                }
            }
        }
        return nanos / Math.max(1, hits);
    }

    /** A cache that is warming up also misses often, so this advice needs values that have expired without a hit. */
    private Optional<Recommendation> seldomRead() {
        long requests = recent.requests();
        long misses = recent.get(Count.MISS);
        boolean evicted = recent.get(Count.EVICTED_ALL, Count.EVICTED_TAG) > 0
                || 2 * recent.get(Count.EVICTED_KEY, Count.EXPIRED_KEY, Count.FAILURE) > misses;
        if (scan.keysNeverHit() < MIN_EVENTS || misses < MIN_EVENTS || misses < 0.9 * requests || evicted) {
            return Optional.empty();
        }
        double gap = Math.max((double) cache.keys(), scan.keysInUse()) / recent.readRate();
        return Optional.of(new Recommendation(
                Code.SELDOM_READ,
                misses + " of " + requests + " requests missed in the last minute: values expire before they are read"
                        + " again. Lengthen the ttl or, if keys do not repeat, stop caching this.",
                Map.of(
                        "requests",
                        requests,
                        "misses",
                        misses,
                        "keysNeverHit",
                        scan.keysNeverHit(),
                        "meanGapMillis",
                        Units.millis(gap),
                        "ttlMillis",
                        policy.ttl().toMillis()),
                Setting.TTL.of(cache.name()),
                Units.steadyDuration(5 * Math.max(gap, (double) policy.ttl().toNanos()))));
    }
}
