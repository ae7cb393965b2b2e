package io.stampede.actuate;

import io.stampede.policy.Limits;
import java.util.List;

/**
 * What it takes to load some caches' keys once. A batch is one load, since it spends one permit.
 *
 * @param nanos the sum of the loads' times
 */
record Workload(double keys, double loads, double nanos) {

    private static final Workload NONE = new Workload(0, 0, 0);

    /** What comes within one {@code ttl}: of a cache whose values live longer, only a share falls due so soon. */
    static Workload within(long ttl, List<Survey> surveys) {
        Workload sum = NONE;
        for (Survey survey : surveys) {
            double share =
                    Math.min(1, (double) ttl / survey.cache.policy().ttl().toNanos());
            sum = sum.plus(survey, share, survey.delta());
        }
        return sum;
    }

    /** Every key at its true load time. It holds at any {@code ttl}, though a longer one lifts delta's ceiling. */
    static Workload atMost(List<Survey> surveys) {
        Workload sum = NONE;
        for (Survey survey : surveys) {
            sum = sum.plus(survey, 1, Math.max(survey.delta(), survey.cache.meanLoadTime()));
        }
        return sum;
    }

    private Workload plus(Survey survey, double share, double delta) {
        double moreKeys = share * (double) survey.keys;
        double moreLoads = moreKeys / survey.keysPerLoad;
        return new Workload(keys + moreKeys, loads + moreLoads, nanos + moreLoads * delta);
    }

    /** The mean over its loads. */
    double delta() {
        return loads == 0 ? 0 : nanos / loads;
    }

    double timeOn(Limits limits) {
        return limits.timeToLoad(loads, delta());
    }

    boolean fitsAtOnce(Limits limits) {
        return loads <= limits.concurrency()
                && (limits.rate() == null || loads <= limits.rate().loads());
    }
}
