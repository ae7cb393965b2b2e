package io.stampede.redis.partition;

/**
 * Translates this node's monotonic clock into Redis's clock, from the times in scripts' replies. The estimate is never
 * ahead of Redis. So a value that it dates seems older rather than younger, and a deadline passes sooner rather than
 * later. The monitor covers all state.
 */
public final class ServerClock {

    /** How fast two clocks may drift apart: 0.1 ms in each second. */
    public static final double DRIFT = 1e-4;

    private static final long SECOND = 1_000_000_000;

    private boolean known;
    private long offsetMicros;
    private long estimatedAt;
    private long firstSeen;

    // The shortest round trips in the current period of about a second, and in the one before.
    private long shortest;
    private long shortestBefore;
    private long periodBegan;

    /**
     * Learns from a script that ran between {@code sent} and {@code received}, which bounds the offset between the
     * clocks on both sides. The old estimate is kept while it lies within those bounds, since it is then the closer
     * one.
     */
    public synchronized void observe(long serverTime, long sent, long received) {
        if (!known || received - periodBegan > SECOND) {
            periodBegan = received;
            shortestBefore = shortest;
            shortest = Long.MAX_VALUE;
        }
        shortest = Math.min(shortest, received - sent);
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

    /** Converts a time on this node's clock to microseconds of Redis's clock. */
    public synchronized long at(long nanos) {
        return Math.floorDiv(nanos, 1000) + offsetMicros - (long) (Math.abs(nanos - estimatedAt) / 1000.0 * DRIFT);
    }

    /** The shortest recent round trip, in nanoseconds. It is 0 for the first second, when a process is slow anyway. */
    public synchronized long roundTrip() {
        return Math.min(shortest, shortestBefore);
    }

    /** When this node got its first reply, on Redis's clock. */
    public synchronized long firstSeen() {
        return firstSeen;
    }
}
