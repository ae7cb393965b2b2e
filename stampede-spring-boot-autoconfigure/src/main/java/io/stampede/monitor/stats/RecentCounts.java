package io.stampede.monitor.stats;

import io.stampede.core.cache.NamedCache;
import io.stampede.core.store.Count;
import java.time.Duration;

/** How much a cache's counts have grown since an earlier sample. */
public record RecentCounts(NamedCache cache, Sampler.Sample since, long now, DemandRecorder recorder) {

    /** An expired key keeps its place for about this long. */
    private static final Duration UNTIL_SWEPT = Duration.ofMinutes(1);

    /** The same period in another cache. */
    public RecentCounts in(NamedCache other) {
        return new RecentCounts(other, since, now, recorder);
    }

    public WorkingSet workingSet() {
        return recorder.workingSet(cache);
    }

    public ConcurrentLoads concurrentLoads() {
        return recorder.concurrentLoads(cache);
    }

    public long get(Count... counts) {
        long sum = 0;
        for (Count count : counts) {
            sum += cache.counts().get(count) - since.get(cache, count);
        }
        return sum;
    }

    public long requests() {
        return get(Count.HIT, Count.STALE_HIT, Count.MISS, Count.COALESCED);
    }

    /**
     * The keys that the cache needs room for, given how many it has lately dropped for lack of room. Those are all the
     * keys in use, unless fewer than that arrive in the time for which a key takes up room.
     */
    public double keysToHold(long dropped) {
        long held = cache.typedCaches().stream()
                .mapToLong(each -> each.store().keyStates().size())
                .sum();
        Duration stay =
                cache.policy().ttl().plus(cache.policy().longestStaleWindow()).plus(UNTIL_SWEPT);
        double arriving =
                (double) dropped * (double) stay.toNanos() / (double) Math.max(Units.SECOND, now - since.at());
        return Math.min(workingSet().keys(held, now), (double) held + arriving);
    }

    /** The mean number of requests in a nanosecond. */
    public double readRate() {
        return (double) requests() / Math.max(Units.SECOND, now - since.at());
    }
}
