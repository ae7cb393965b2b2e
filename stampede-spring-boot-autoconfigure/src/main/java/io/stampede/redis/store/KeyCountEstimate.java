package io.stampede.redis.store;

import io.stampede.policy.Policy;
import java.time.Duration;

/**
 * Estimates how many keys the fleet has lately loaded into one store, which sizes automatic jitter. Writes add their
 * keys to a HyperLogLog in Redis, a new one for each span of time, and the heartbeat reads the count of the last two
 * spans. Only the first partition is counted, and the heartbeat scales the result up.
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
