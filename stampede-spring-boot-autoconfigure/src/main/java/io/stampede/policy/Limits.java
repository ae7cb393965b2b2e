package io.stampede.policy;

import org.jspecify.annotations.Nullable;

/**
 * What an upstream can take.
 *
 * @param concurrency the most loads at a time, over all caches and nodes
 * @param rate the quota, or null if there is none
 * @param queue the most loads that may wait for a permit on one node
 */
public record Limits(int concurrency, @Nullable Rate rate, int queue) {

    /** The limits that automatic jitter assumes for a cache that names no upstream. They are not enforced. */
    public static final Limits ASSUMED = new Limits(8, null, 0);

    /** The least time in which this upstream can load so many keys, if each takes {@code delta} nanoseconds. */
    public double timeToLoad(double keys, double delta) {
        double perKey = delta / concurrency;
        return keys * (rate == null ? perKey : Math.max(perKey, (double) rate.windowNanos() / rate.loads()));
    }
}
