package io.stampede.actuate.stats;

import io.stampede.engine.NamedCache;
import io.stampede.store.Count;

/** How much a cache's counts have grown since an earlier sample. */
public record RecentCounts(NamedCache cache, Sampler.Sample since, long now) {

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

    /** The mean number of requests in a nanosecond. */
    public double readRate() {
        return (double) requests() / Math.max(Units.SECOND, now - since.at());
    }
}
