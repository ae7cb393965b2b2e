package io.stampede.redis.client;

/**
 * Translates this node's monotonic clock into Redis's. The estimate is never ahead of the truth, so whatever it dates
 * seems, if anything, older than it is.
 */
public final class ServerClock {

    /** How fast two clocks may drift apart. */
    public static final double DRIFT = 1e-4;

    private boolean known;
    private long offsetMicros;
    private long estimatedAt;
    private long firstSeen;

    synchronized void observe(long serverTime, long sent, long received) {
        long atLeast = serverTime - Math.floorDiv(received, 1000) - 1;
        long atMost = serverTime - Math.floorDiv(sent, 1000);
        long aged = offsetMicros - (long) Math.ceil((received - estimatedAt) / 1000.0 * DRIFT);
        if (!known || aged <= atLeast || aged > atMost) {
            firstSeen = known ? firstSeen : serverTime;
            known = true;
            offsetMicros = atLeast;
            estimatedAt = received;
        }
    }

    /** Microseconds of Redis's clock. */
    public synchronized long at(long nanos) {
        return Math.floorDiv(nanos, 1000) + offsetMicros - (long) (Math.abs(nanos - estimatedAt) / 1000.0 * DRIFT);
    }

    /** When this node first heard from Redis, on Redis's clock. */
    public synchronized long firstSeen() {
        return firstSeen;
    }
}
