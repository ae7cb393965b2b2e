package io.stampede.core.policy;

import io.stampede.Mode;
import java.time.Duration;

/**
 * Decides when an entry is refreshed. This is pure arithmetic: times are nanoseconds, and every random number is an
 * argument.
 *
 * <ul>
 *   <li>An entry's <i>life</i> is the {@code ttl}, or less if the value is null or expires by itself.
 *   <li><i>Delta</i> is the time that a load of its key is expected to take.
 *   <li>Its <i>jitter position</i> is a random number in [0, 1), chosen when it is stored.
 * </ul>
 *
 * <pre>
 * window       = jitter, or for auto: the time needed to load every key, kept within 10% to 50% of life
 * refreshAhead = 0 in XFETCH, otherwise min(2 * delta + 5 * the mean gap between reads, life / 5)
 * due          = life - refreshAhead - jitterPosition * window
 * a read refreshes when  age - delta * beta * ln(random) &gt;= due
 * </pre>
 *
 * The last line is the XFetch algorithm: the nearer an entry is to being due, the likelier a read is to refresh it.
 */
public final class Timing {

    private static final long FIRST_PAUSE = Duration.ofMillis(500).toNanos();
    private static final long LONGEST_PAUSE = Duration.ofSeconds(10).toNanos();

    /** An upper bound on {@code -ln(random)}: the smallest random number is 2^-53, which gives 36.7. */
    private static final double LARGEST_EXPONENTIAL = 37;

    // The three constants of refreshAhead in the formula above.
    private static final double AHEAD_DELTAS = 2;
    private static final double AHEAD_GAPS = 5;
    private static final double LONGEST_AHEAD = 0.2;

    private final double beta;
    private final Jitter jitter;
    private final long maxDelta;

    /** False in XFETCH. No lease picks one loader there, so every node would reload an entry as soon as it was due. */
    private final boolean refreshesAhead;

    // No read refreshes an entry whose age is below life * youngShare - delta * youngDeltas.
    private final double youngShare;
    private final double youngDeltas;

    public Timing(Policy policy) {
        beta = policy.beta();
        jitter = policy.jitter();
        maxDelta = policy.maxDelta().toNanos();
        refreshesAhead = policy.mode() != Mode.XFETCH;
        boolean sparesFirstHalf = refreshesAhead && jitter.auto();
        youngShare = sparesFirstHalf
                ? 0.5
                : 1 - (refreshesAhead ? LONGEST_AHEAD : 0) - (jitter.auto() ? 0.5 : jitter.share());
        youngDeltas = sparesFirstHalf ? 0 : LARGEST_EXPONENTIAL * beta;
    }

    /** Whether an entry is so young that no read can refresh it, whatever random number the read gets. */
    public boolean isTooYoungToRefresh(long age, long life, double delta) {
        return age < life * youngShare - delta * youngDeltas;
    }

    /** Whether a read leaves the refresh of a key that is kept warm to its schedule. It steps in if that is late. */
    public boolean leavesToKeepWarm(long age, long life) {
        return age < life * 0.95;
    }

    /** How long before its expiry a warm key should be reloaded, by a schedule that is planned at this interval. */
    public static double warmMargin(long life, double delta, long interval) {
        return Math.min(0.1 * life + AHEAD_DELTAS * delta + interval, life / 2.0);
    }

    /** How widely refreshes are spread, given the time that loading every key needs. */
    public double window(long life, double needed) {
        return jitter.auto() ? Math.max(0.1 * life, Math.min(needed, 0.5 * life)) : jitter.share() * life;
    }

    /** The age at which an entry is due for a refresh. */
    public double due(long life, double delta, double jitterPosition, double window, double meanGap) {
        double refreshAhead =
                refreshesAhead ? Math.min(AHEAD_DELTAS * delta + AHEAD_GAPS * meanGap, LONGEST_AHEAD * life) : 0;
        return life - refreshAhead - jitterPosition * window;
    }

    /**
     * Whether the luckiest random number could refresh an entry of this age that has had so many reads. Most hits on an
     * older entry stop at this check, so it rearranges {@link #due} to avoid a division.
     */
    public boolean isInReach(long age, long life, double delta, double jitterPosition, double window, long reads) {
        double aheadNeeded = (life - age) - (delta * beta * LARGEST_EXPONENTIAL + jitterPosition * window);
        return aheadNeeded <= (refreshesAhead ? LONGEST_AHEAD * life : 0)
                && (aheadNeeded - AHEAD_DELTAS * delta) * reads <= AHEAD_GAPS * age;
    }

    /** Whether a read refreshes the entry, given the read's {@code random} number in (0, 1]. */
    public boolean refreshes(long age, long life, double delta, double due, double random) {
        return !isTooYoungToRefresh(age, life, delta) && age - delta * beta * Math.log(random) >= due;
    }

    /** How long before an entry is due XFetch begins its refresh, on average, at so many reads a nanosecond. */
    public double headStart(double delta, double readRate) {
        return beta == 0 ? 0 : Math.max(0, beta * delta * (Math.log(beta * delta * readRate) + 0.577));
    }

    /**
     * A key's delta after a load that took {@code measured}. It moves by half at most, so that one unusual load does
     * not upset the timing. {@code previous} is 0 for the first load.
     */
    public double nextDelta(double previous, long measured) {
        double took = (double) measured;
        double delta = previous == 0 ? took : Math.max(previous / 2, Math.min(took, previous * 1.5));
        return Math.min(delta, (double) maxDelta);
    }

    /** How long a key is not refreshed after so many failed loads in a row, with {@code random} in [0, 1). */
    public static long pause(int failures, double random) {
        return (long) (Math.min(FIRST_PAUSE * Math.pow(2, failures - 1), (double) LONGEST_PAUSE) * (1 + random / 2));
    }
}
