package io.stampede.actuate;

import io.stampede.engine.Count;
import io.stampede.engine.NamedCache;

/** A cache's counts since a sample. */
record Recent(NamedCache cache, Sampler.Sample since, long now) {

    long get(Count... counts) {
        long sum = 0;
        for (Count count : counts) {
            sum += cache.counts().get(count) - since.get(cache, count);
        }
        return sum;
    }

    long requests() {
        return get(Count.HIT, Count.STALE_HIT, Count.MISS, Count.COALESCED);
    }

    /** Requests a nanosecond. */
    double readRate() {
        return (double) requests() / Math.max(Units.SECOND, now - since.at());
    }
}
