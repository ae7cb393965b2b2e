package io.stampede.redis.client;

import io.stampede.core.concurrent.Time;
import java.time.Duration;
import java.util.function.DoubleSupplier;

/**
 * Spaces out attempts that do not help. The pause doubles with each, and is up to half longer at random, so that the
 * nodes of a fleet do not all come at once. Its owner's monitor covers it.
 */
final class Backoff {

    private final long first;
    private final long longest;
    private final Time time;
    private final DoubleSupplier random;
    private long pause;
    private long nextAttempt = Long.MIN_VALUE;

    Backoff(Duration first, Duration longest, Time time, DoubleSupplier random) {
        this.first = first.toNanos();
        this.longest = longest.toNanos();
        this.time = time;
        this.random = random;
        pause = this.first;
    }

    /** The longest pause is about two seconds, so that a node is up within five of Redis's return. */
    static Backoff forConnections(Time time, DoubleSupplier random) {
        return new Backoff(Duration.ofMillis(100), Duration.ofMillis(1400), time, random);
    }

    boolean isDue() {
        return time.now() >= nextAttempt;
    }

    void attempted() {
        nextAttempt = time.now() + (long) (pause * (1 + random.getAsDouble() / 2));
        pause = Math.min(2 * pause, longest);
    }

    void reset() {
        pause = first;
        nextAttempt = Long.MIN_VALUE;
    }
}
