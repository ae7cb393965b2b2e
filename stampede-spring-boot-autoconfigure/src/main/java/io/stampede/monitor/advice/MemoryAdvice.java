package io.stampede.monitor.advice;

import io.stampede.Mode;
import io.stampede.core.policy.Policy;
import io.stampede.core.store.Count;
import io.stampede.monitor.advice.Recommendation.Code;
import io.stampede.monitor.stats.RecentCounts;
import io.stampede.monitor.stats.Units;
import java.util.Map;
import java.util.stream.Stream;

/** Advice for a cache whose fresh entries do not fit in the memory that it shares with the other caches. */
final class MemoryAdvice {

    /** Fewer evictions than this may be chance, and raise no advice. */
    private static final int MIN_EVENTS = 10;

    private static final long MEGABYTE = 1 << 20;

    private final RecentCounts recent;
    private final long maxHeap;

    MemoryAdvice(RecentCounts recent, long maxHeap) {
        this.recent = recent;
        this.maxHeap = maxHeap;
    }

    Stream<Recommendation> all() {
        Policy policy = recent.cache().policy();
        boolean local = policy.mode() == Mode.LOCAL;
        long evicted = recent.get(Count.EVICTED_FOR_MEMORY);
        long tooLarge = recent.get(Count.TOO_LARGE_FOR_MEMORY);
        boolean keepLeaving = evicted >= MIN_EVENTS && evicted * 100 >= recent.requests();
        if (!(keepLeaving || tooLarge > 0) || !(local || policy.nearCache())) {
            return Stream.empty();
        }
        String property = local ? "stampede.local.max-memory" : "stampede.redis.near-cache-memory";
        long limit = recent.cache().counts().memoryLimit();
        double bytesOfOne = (double) recent.get(Count.BYTES_DROPPED_FOR_MEMORY) / (double) (evicted + tooLarge);
        // The other caches may need all of the present limit.
        double enough = (double) limit + 1.5 * bytesOfOne * recent.keysToHold(evicted + tooLarge);
        // Estimates may be half of the truth, so more than a third of the heap could starve the application.
        long megabytes = Math.min(Units.steady(enough / MEGABYTE), maxHeap / 3 / MEGABYTE);
        boolean heapAllows = megabytes * MEGABYTE > limit;
        String what = keepLeaving
                ? evicted + (local ? " entries" : " near copies") + " left for lack of memory before they expired"
                : tooLarge + " values were not kept, each being larger than the whole memory limit,";
        return Stream.of(new Recommendation(
                Code.EVICTED_FOR_MEMORY,
                what + " in the last minute. "
                        + (heapAllows ? "Raise " : "Give the JVM more heap and then raise ")
                        + property + ", or cache smaller values.",
                Map.of("evicted", evicted, "tooLarge", tooLarge, "requests", recent.requests(), "limitBytes", limit),
                heapAllows ? property : null,
                heapAllows ? megabytes + "MB" : null));
    }
}
