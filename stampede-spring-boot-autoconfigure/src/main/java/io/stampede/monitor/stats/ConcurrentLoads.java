package io.stampede.monitor.stats;

import io.stampede.core.budget.Budget.Ending;
import java.time.Duration;
import java.util.Arrays;
import java.util.Optional;

/**
 * Counts the loads that one cache runs at once on this node, and notes how they fare when few run and when many do. It
 * only observes. The monitor is held for a few additions, and never while a load runs.
 */
public final class ConcurrentLoads {

    /** A load ran among few if at most so many were running when it began, itself included. */
    public static final int FEW = 4;

    /** The loads that a comparison needs among many, and the size of a block of loads among few. */
    private static final int SAMPLE = 32;

    /** Level n holds the loads that began as one of more than 2^(n-1), and of at most 2^n. Many are more than 8. */
    private static final int FIRST_LEVEL_OF_MANY = 4;

    private static final long PERIOD = Duration.ofMinutes(5).toNanos();

    /**
     * Some loads that have ended.
     *
     * @param quickest the nanoseconds of the quickest that returned, or {@code Long.MAX_VALUE} if none did
     */
    public record Tally(long loads, long failures, long quickest) {

        private static final Tally NONE = new Tally(0, 0, Long.MAX_VALUE);

        public long returned() {
            return loads - failures;
        }

        private Tally plus(Tally other) {
            return new Tally(loads + other.loads, failures + other.failures, Math.min(quickest, other.quickest));
        }
    }

    /** The latest loads that ran among few, and the recent ones that began as one of more than {@code moreThan}. */
    public record LoadComparison(Tally few, Tally many, int moreThan) {}

    private int running;
    private int peak;

    // Loads among few are forgotten by number and not by age, because lasting congestion brings no new ones. And the
    // quickest of thousands would beat the quickest of a short burst by chance alone.
    private Tally few = Tally.NONE;
    private Tally earlierFew = Tally.NONE;

    private Tally[] many = noLoads();
    private Tally[] earlierMany = noLoads();
    private long periodBegan;

    ConcurrentLoads(long now) {
        periodBegan = now;
    }

    /** Returns how many loads run now, the new one included. */
    synchronized int loadBegins() {
        peak = Math.max(peak, ++running);
        return running;
    }

    /** Notes the end of a load, for which {@link #loadBegins} returned {@code atOnce}. */
    synchronized void loadEnded(int atOnce, Ending ending, long took, long now) {
        running--;
        if (ending == Ending.INCONCLUSIVE) {
            return;
        }
        Tally load = ending == Ending.RETURNED ? new Tally(1, 0, took) : new Tally(1, 1, Long.MAX_VALUE);
        if (atOnce > FEW) {
            forgetOldLoads(now);
            int level = Integer.SIZE - Integer.numberOfLeadingZeros(atOnce - 1);
            many[level] = many[level].plus(load);
        } else if (few.loads < SAMPLE) {
            few = few.plus(load);
        } else {
            earlierFew = few;
            few = load;
        }
    }

    /** The most loads that ran at once since the last call. Only one sampler may call this. */
    synchronized int takePeak() {
        int most = peak;
        peak = running;
        return most;
    }

    /**
     * Compares with the highest levels of the last five to ten minutes. It is empty if too few loads ran among many.
     */
    public synchronized Optional<LoadComparison> compare(long now) {
        forgetOldLoads(now);
        Tally highest = Tally.NONE;
        for (int level = many.length - 1; level >= FIRST_LEVEL_OF_MANY; level--) {
            highest = highest.plus(many[level]).plus(earlierMany[level]);
            if (highest.loads >= SAMPLE) {
                return Optional.of(new LoadComparison(few.plus(earlierFew), highest, 1 << (level - 1)));
            }
        }
        return Optional.empty();
    }

    private void forgetOldLoads(long now) {
        long periods = (now - periodBegan) / PERIOD;
        if (periods > 0) {
            earlierMany = periods == 1 ? many : noLoads();
            many = noLoads();
            periodBegan += periods * PERIOD;
        }
    }

    private static Tally[] noLoads() {
        Tally[] levels = new Tally[Integer.SIZE];
        Arrays.fill(levels, Tally.NONE);
        return levels;
    }
}
