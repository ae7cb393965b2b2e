package io.stampede.budget;

import io.stampede.budget.LoadTimes.Row;

/**
 * Load time against concurrency, with the simplest model of an upstream fitted to it. Up to its capacity, the
 * <em>knee</em>, an upstream is equally fast at every level. Past the knee, twice the loads take twice as long each.
 *
 * <p>The fit is by weighted least squares over all levels, so a level with a few odd loads is outvoted by the others. A
 * <em>misfit</em> is the sum of the squared errors, each in units of its level's standard error.
 */
final class LoadCurve {

    /** How much the logarithm of the load time rises from one level to the next, past the knee. */
    private static final double SLOPE = Math.log(2) / 2;

    /** A failure counts as a load that took e³, or 20, times as long as usual. */
    private static final double FAILURE_PENALTY = 3;

    /** The variance that is assumed until loads have shown theirs. */
    private static final double PRIOR_VARIANCE = 0.2;

    /** If load times are very even, a single load would otherwise weigh as much as a well measured level. */
    private static final double LEAST_VARIANCE = 0.05;

    /** The error that a level's mean keeps however many loads it has, since their concurrency is only estimated. */
    private static final double LEVEL_ERROR = 0.08;

    private static final double EVIDENCE_FOR_KNEE = 2;
    private static final double EVIDENCE_AGAINST_KNEE = 12;
    private static final double TOLERATED_OVER_FLOOR = Math.log(1.3);

    private final int levels;
    private final double[] means;
    private final double[] weights;

    LoadCurve(LoadTimes times, Row all) {
        levels = times.levels();
        means = new double[levels];
        weights = new double[levels];
        double failing = all.failures() / all.ended();
        double variance = Math.max(LEAST_VARIANCE, times.variance(PRIOR_VARIANCE))
                + FAILURE_PENALTY * FAILURE_PENALTY * failing * (1 - failing);
        for (int level = 0; level < levels; level++) {
            Row row = times.row(level);
            if (row.ended() >= LoadTimes.NO_WEIGHT) {
                means[level] = (row.sum() + row.failures() * (all.mean() + FAILURE_PENALTY)) / row.ended();
                weights[level] = 1 / (variance / row.ended() + LEVEL_ERROR * LEVEL_ERROR);
            }
        }
    }

    /** The level of the knee, to half a level, or the number of levels if the load times show none. */
    double knee() {
        double knee = levels;
        double best = misfit(levels, 0) - EVIDENCE_FOR_KNEE;
        for (int halves = 2 * levels - 3; halves >= 0; halves--) {
            double misfit = misfit(halves / 2.0, 0);
            if (misfit < best) {
                best = misfit;
                knee = halves / 2.0;
            }
        }
        // If the levels past the knee are all equally slow, the upstream has become slower whatever its load, and the
        // lower levels are merely out of date.
        int past = (int) knee + 1;
        return misfit(0, past) - misfit(levels, past) > EVIDENCE_AGAINST_KNEE ? levels : knee;
    }

    /** How badly a model with this knee fits the levels from {@code first} up. */
    private double misfit(double knee, int first) {
        double weight = 0;
        double sum = 0;
        double squares = 0;
        for (int level = first; level < levels; level++) {
            double unqueued = means[level] - SLOPE * Math.max(0, level - knee);
            weight += weights[level];
            sum += weights[level] * unqueued;
            squares += weights[level] * unqueued * unqueued;
        }
        return weight == 0 ? 0 : squares - sum * sum / weight;
    }

    /** The lowest level from which on loads are clearly slower than at level 0, or the number of levels if none is. */
    int firstLevelSlowerThanFloor() {
        int first = levels;
        double weight = 0;
        double sum = 0;
        for (int level = levels - 1; level > 0 && weights[0] > 0; level--) {
            weight += weights[level];
            sum += weights[level] * means[level];
            double excess = Math.min(means[level], sum / weight) - means[0] - TOLERATED_OVER_FLOOR;
            if (weights[level] > 0 && excess > 1.5 * Math.sqrt(1 / weight + 1 / weights[0])) {
                first = level;
            }
        }
        return first;
    }
}
