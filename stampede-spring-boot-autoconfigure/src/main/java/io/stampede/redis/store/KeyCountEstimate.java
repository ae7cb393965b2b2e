package io.stampede.redis.store;

import io.stampede.core.policy.Policy;
import io.stampede.redis.protocol.Command;
import io.stampede.redis.protocol.HeartbeatRequest.KeyCountPart;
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

    /** Has write.lua count its keys, in the span that holds this time on Redis's clock. */
    void addToWrite(Command command, long serverTime) {
        String key = keyAt(serverTime);
        command.touching(key).with(key, spanMicros);
    }

    /** Has heartbeat.lua read the count of the span that holds this time on Redis's clock, and of the one before. */
    public KeyCountPart request(long serverTime) {
        return new KeyCountPart(keyAt(serverTime), keyAt(serverTime - spanMicros));
    }

    private String keyAt(long serverTime) {
        return "k:" + name + ":" + serverTime / spanMicros;
    }

    public void counted(long keys) {
        this.keys = keys;
    }

    long keys() {
        return keys;
    }
}
