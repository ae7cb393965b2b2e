package io.stampede.policy;

import org.jspecify.annotations.Nullable;

/**
 * What an upstream can take.
 *
 * @param concurrency loads at a time, over all caches and nodes
 * @param queue loads that may wait on one node
 */
public record Limits(int concurrency, @Nullable Rate rate, int queue) {

    /** Sizes the automatic jitter of a cache that names no upstream. */
    public static final Limits ASSUMED = new Limits(8, null, 0);

    /** The least time, in nanoseconds, in which this upstream can load so many keys at {@code delta} each. */
    public double timeToLoad(double keys, double delta) {
        double perKey = delta / concurrency;
        return keys * (rate == null ? perKey : Math.max(perKey, (double) rate.windowNanos() / rate.loads()));
    }
}
