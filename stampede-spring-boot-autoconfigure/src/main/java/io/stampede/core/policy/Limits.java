package io.stampede.core.policy;

import org.jspecify.annotations.Nullable;

/**
 * What an upstream can take.
 *
 * @param concurrency the most loads at a time, over all caches and nodes
 * @param rate the quota, or null if there is none
 * @param queue the most loads that may wait for a permit on one node
 * @param automatic whether a lower concurrency is found from the load times
 */
public record Limits(int concurrency, @Nullable Rate rate, int queue, boolean automatic) {

    /** The largest concurrency. An upstream that declares no number has this one. */
    public static final int MAX_CONCURRENCY = 100_000;

    /** The limits of {@code concurrency: auto}. The queue is so long that no burst of callers is refused. */
    public static final Limits AUTOMATIC = new Limits(MAX_CONCURRENCY, null, 100_000, true);

    /** The limits that automatic jitter assumes for a cache that names no upstream. They are not enforced. */
    public static final Limits ASSUMED = new Limits(8, null, 0);

    public Limits(int concurrency, @Nullable Rate rate, int queue) {
        this(concurrency, rate, queue, false);
    }

    public Limits withConcurrency(int loads) {
        return new Limits(loads, rate, queue, automatic);
    }

    /** The least time in which this upstream can load so many keys, if each takes {@code delta} nanoseconds. */
    public double timeToLoad(double keys, double delta) {
        double perKey = delta / concurrency;
        return keys * (rate == null ? perKey : Math.max(perKey, (double) rate.windowNanos() / rate.loads()));
    }
}
