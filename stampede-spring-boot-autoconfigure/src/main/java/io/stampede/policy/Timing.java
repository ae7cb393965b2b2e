package io.stampede.policy;

import io.stampede.Mode;
import java.time.Duration;

/**
 * When an entry is refreshed. Pure arithmetic: times are nanoseconds, and every random draw is an argument.
 *
 * <pre>
 * window = jitter, or for auto: the time needed to load every key, kept within 10% to 50% of life
 * lead   = XFETCH: 0.  Otherwise min(2 * delta + 5 * the mean gap between reads, life / 5)
 * due    = life - lead - draw * window
 * a read refreshes when  age - delta * beta * ln(random) &gt;= due
 * </pre>
 *
 * An entry's life is the {@code ttl}, unless it is null or expires by itself.
 */
public final class Timing {

    private static final long FIRST_PAUSE = Duration.ofMillis(500).toNanos();
    private static final long LONGEST_PAUSE = Duration.ofSeconds(10).toNanos();

    /** No double in (0, 1] that the JDK draws has a larger negative logarithm. */
    private static final double LARGEST_EXPONENTIAL = 37;

    // The lead is so many deltas and gaps between reads, up to a share of the life.
    private static final double AHEAD_DELTAS = 2;
    private static final double AHEAD_GAPS = 5;
    private static final double LONGEST_AHEAD = 0.2;

    private final double beta;
    private final Jitter jitter;
    private final long maxDelta;

    /** Refreshing ahead needs a single loader, which XFETCH lacks. */
    private final boolean refreshesAhead;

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

    /** Whether no read can refresh at this age, whatever it draws. */
    public boolean isTooYoungToRefresh(long age, long life, double delta) {
        return age < life * youngShare - delta * youngDeltas;
    }

    /** How widely refreshes are spread, given the time that loading every key needs. */
    public double window(long life, double needed) {
        return jitter.auto() ? Math.max(0.1 * life, Math.min(needed, 0.5 * life)) : jitter.share() * life;
    }

    /** The age at which an entry with this {@code draw} in [0, 1) is due. */
    public double due(long life, double delta, double jitterPosition, double window, double meanGap) {
        double refreshAhead =
                refreshesAhead ? Math.min(AHEAD_DELTAS * delta + AHEAD_GAPS * meanGap, LONGEST_AHEAD * life) : 0;
        return life - refreshAhead - jitterPosition * window;
    }

    /**
     * Whether any random number at all could refresh an entry of this age, after at least so many reads. Most late hits end
     * here, so it is {@link #due} solved for the lead, which takes no division.
     */
    public boolean isInReach(long age, long life, double delta, double jitterPosition, double window, long reads) {
        double aheadNeeded = (life - age) - (delta * beta * LARGEST_EXPONENTIAL + jitterPosition * window);
        return aheadNeeded <= (refreshesAhead ? LONGEST_AHEAD * life : 0)
                && (aheadNeeded - AHEAD_DELTAS * delta) * reads <= AHEAD_GAPS * age;
    }

    /** Whether a read that drew {@code random} in (0, 1] refreshes. */
    public boolean refreshes(long age, long life, double delta, double due, double random) {
        return !isTooYoungToRefresh(age, life, delta) && age - delta * beta * Math.log(random) >= due;
    }

    /** How long before it is due XFetch begins a refresh, on average, at so many reads a nanosecond. */
    public double headStart(double delta, double readRate) {
        return beta == 0 ? 0 : Math.max(0, beta * delta * (Math.log(beta * delta * readRate) + 0.577));
    }

    /** The load time to plan with. One odd load moves it by at most half; {@code previous} is 0 if there is none. */
    public double nextDelta(double previous, long measured) {
        double took = (double) measured;
        double delta = previous == 0 ? took : Math.max(previous / 2, Math.min(took, previous * 1.5));
        return Math.min(delta, (double) maxDelta);
    }

    /** The pause after so many failures in a row, with {@code random} in [0, 1). */
    public static long pause(int failures, double random) {
        return (long) (Math.min(FIRST_PAUSE * Math.pow(2, failures - 1), (double) LONGEST_PAUSE) * (1 + random / 2));
    }
}
