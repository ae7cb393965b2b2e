package io.stampede.redis.store;

import io.stampede.policy.Policy;
import java.time.Duration;

/**
 * The number of keys that the fleet has lately loaded into one store. Redis counts those of the first partition in a
 * HyperLogLog for each span of time, and a key is in use if it is in this span's or the last one's.
 */
public final class KeyCountEstimate {

    private static final Duration SHORTEST_SPAN = Duration.ofSeconds(10);

    private final String name;
    private final long spanMicros;
    private volatile long keys;

    KeyCountEstimate(String name, Policy policy) {
        this.name = name;
        Duration span = policy.ttl().plus(policy.staleWhileRevalidate());
        spanMicros = Math.max(span.toNanos(), SHORTEST_SPAN.toNanos()) / 1000;
    }

    public String name() {
        return name;
    }

    public long spanMicros() {
        return spanMicros;
    }

    public void counted(long keys) {
        this.keys = keys;
    }

    long keys() {
        return keys;
    }
}
