package io.stampede.redis;

import io.stampede.policy.Policy;
import java.time.Duration;

/**
 * The number of keys that the fleet has lately loaded into one store. Redis counts those of the first partition in a
 * HyperLogLog for each span of time, and a key is in use if it is in this span's or the last one's.
 */
final class Census {

    private static final Duration SHORTEST_SPAN = Duration.ofSeconds(10);

    private final String name;
    private final long spanMicros;
    private volatile long keys;

    Census(String name, Policy policy) {
        this.name = name;
        Duration span = policy.ttl().plus(policy.staleWhileRevalidate());
        spanMicros = Math.max(span.toNanos(), SHORTEST_SPAN.toNanos()) / 1000;
    }

    String name() {
        return name;
    }

    long spanMicros() {
        return spanMicros;
    }

    void counted(long keys) {
        this.keys = keys;
    }

    long keys() {
        return keys;
    }
}
