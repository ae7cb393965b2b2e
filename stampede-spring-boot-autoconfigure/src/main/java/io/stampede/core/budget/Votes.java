package io.stampede.core.budget;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The result so far of a {@linkplain LimitDecision trial}. Each load has one vote, which it splits over its comparisons with
 * all the earlier loads. In a comparison, the load under the higher limit is <em>worse</em> if it took half as long again as
 * the other, or if it alone failed.
 *
 * <p>Congestion makes most comparisons come out worse. A mix of quick and slow loads, or of good and failing ones, does not,
 * however wide it is. Each node compares only its own loads, so a fleet's votes are the sum of its nodes'.
 *
 * @param worse the votes for "worse". A load that is still running gives what its end can no longer change.
 * @param notWorse the votes against
 */
public record Votes(int loads, double worse, double notWorse, int failures) {

    static final Votes NONE = new Votes(0, 0, 0, 0);

    /** Congestion makes loads twice as slow under twice the limit. This is about halfway to that. */
    private static final double SLOWER = 1.5;

    /** A difference of a few milliseconds is never congestion. */
    private static final long SLACK = Duration.ofMillis(10).toNanos();

    private static final int FEWEST_LOADS = 4;

    /**
     * @param earlier the loads under the previous limit. If there are none, a load that ends votes against.
     * @param lowered whether the previous limit was the higher one
     */
    static Votes count(List<TimedLoad> trial, List<TimedLoad> earlier, boolean lowered, long now) {
        double worse = 0;
        double notWorse = 0;
        int failures = 0;
        for (TimedLoad load : trial) {
            failures += load.hasFailed() ? 1 : 0;
            notWorse += earlier.isEmpty() && load.hasEnded() ? 1 : 0;
            for (TimedLoad other : earlier) {
                TimedLoad high = lowered ? other : load;
                TimedLoad low = lowered ? load : other;
                if (!low.hasFailed() && (high.hasFailed() || high.time(now) > SLOWER * low.time(now) + SLACK)) {
                    worse += low.hasEnded() ? 1 : 0;
                } else {
                    // Beside an earlier failure, a new load cannot be worse. It must still end first, or no time would
                    // pass.
                    notWorse += high.hasEnded() || load.hasFailed() ? 1 : 0;
                }
            }
        }
        int comparisons = Math.max(1, earlier.size());
        return new Votes(trial.size(), worse / comparisons, notWorse / comparisons, failures);
    }

    Votes plus(Votes other) {
        return new Votes(
                loads + other.loads, worse + other.worse, notWorse + other.notWorse, failures + other.failures);
    }

    /**
     * Whether loads were worse, or null if it is too early to say. A majority decides once the trial has {@code enough} loads.
     * Before that, it takes a lead that chance would seldom give.
     */
    @Nullable
    Boolean verdict(int enough) {
        double needed = loads / 2.0 + (loads >= enough ? 0 : Math.sqrt(loads));
        boolean decided = loads >= FEWEST_LOADS && (worse > needed || notWorse >= needed);
        return decided ? Boolean.valueOf(worse > needed) : null;
    }
}
