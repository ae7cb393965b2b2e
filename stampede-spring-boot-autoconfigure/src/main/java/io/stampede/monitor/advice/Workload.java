package io.stampede.monitor.advice;

import io.stampede.core.policy.Limits;
import io.stampede.monitor.stats.CacheScan;
import java.util.List;

/**
 * What it takes to load some caches' keys once. A batch is one load, since it spends one permit.
 *
 * @param nanos the sum of the loads' times
 */
record Workload(double keys, double loads, double nanos) {

    private static final Workload NONE = new Workload(0, 0, 0);

    /**
     * The work that falls due within one {@code ttl}. A cache whose values live twice as long adds half of its keys.
     */
    static Workload within(long ttl, List<CacheScan> scans) {
        Workload sum = NONE;
        for (CacheScan scan : scans) {
            double share =
                    Math.min(1, (double) ttl / scan.cache().policy().ttl().toNanos());
            sum = sum.plus(scan, share * (double) scan.keys(), scan.delta());
        }
        return sum;
    }

    /**
     * The work of loading every key in use at its measured load time. Advice to lengthen the {@code ttl} uses this,
     * because a longer {@code ttl} keeps more keys alive, and raises the default {@code max-delta}.
     */
    static Workload atMost(List<CacheScan> scans) {
        Workload sum = NONE;
        for (CacheScan scan : scans) {
            sum = sum.plus(
                    scan,
                    scan.keysInUse(),
                    Math.max(scan.delta(), scan.cache().stats().meanLoadTime()));
        }
        return sum;
    }

    private Workload plus(CacheScan scan, double moreKeys, double delta) {
        double moreLoads = moreKeys / scan.keysPerLoad();
        return new Workload(keys + moreKeys, loads + moreLoads, nanos + moreLoads * delta);
    }

    /** The mean time of one load. */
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
