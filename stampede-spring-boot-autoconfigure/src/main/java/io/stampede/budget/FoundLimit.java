package io.stampede.budget;

import static io.stampede.budget.LoadTimes.FLOOR;
import static io.stampede.budget.LoadTimes.concurrencyOf;

import io.stampede.budget.LoadTimes.Row;

/**
 * The limit that follows from a table of {@link LoadTimes}, and from nothing else. While the {@link LoadCurve} shows no
 * capacity, it is a little over twice the concurrency that has been tried. Once it does, it is a little over that capacity.
 *
 * <p>The constants here and in the classes that this one uses were chosen with {@code AutomaticLimitTargetsTest}.
 *
 * @param congested whether more loads at a time have made the upstream slower, or most loads fail
 * @param typicalNanos the usual time of a load, or 0 if none has returned
 */
record FoundLimit(int loads, boolean congested, long typicalNanos) {

    private static final double GROWTH = 2.05;

    /** A limit just above the capacity keeps the upstream busy, and shows when the capacity has grown. */
    private static final double HEADROOM = 1.4;

    /** A level has been tried once this share of its loads has returned, so that a node need not wait to hear of the rest. */
    private static final double SHARE_TO_TRY = 0.12;

    /** Uneven load times need more loads, since the quick ones return first and flatter a new level. */
    private static final double LOADS_PER_VARIANCE = 70;

    /** With more failures than this for each load that returns, the upstream is down, and gets no higher limit. */
    private static final double FAILURES_PER_LOAD = 3;

    /** With fewer recent loads than this at or below the capacity, the limit dips to measure there again. */
    private static final double BASELINE_LOADS = 16;

    /**
     * Finds the limit.
     *
     * @param crowded whether another cache, which may use the same upstream, is pressing on its own limit
     */
    static FoundLimit of(LoadTimes times, boolean crowded) {
        Row all = times.upTo(times.levels());
        if (all.loads() < LoadTimes.NO_WEIGHT) {
            return new FoundLimit(FLOOR, all.failures() >= FLOOR, 0);
        }
        LoadCurve curve = new LoadCurve(times, all);
        double knee = curve.knee();
        double ceiling = Double.MAX_VALUE;
        if (knee < times.levels()) {
            boolean measured = times.upTo((int) knee).ended() >= BASELINE_LOADS;
            ceiling = measured ? HEADROOM * FLOOR * Math.pow(2, knee / 2) : concurrencyOf((int) knee);
        }
        // Each of several caches on one upstream causes too little of the delay to see a knee of its own.
        int slow = crowded ? curve.firstLevelSlowerThanFloor() : times.levels();
        if (slow < times.levels()) {
            ceiling = Math.min(ceiling, concurrencyOf(slow - 1));
        }
        return new FoundLimit(
                (int) Math.round(Math.min(ceiling, grown(times))),
                ceiling < Double.MAX_VALUE || all.failures() > Math.max(FLOOR, FAILURES_PER_LOAD * all.loads()),
                LoadTimes.nanosOf(all.mean()));
    }

    private static double grown(LoadTimes times) {
        double variance = times.variance(0);
        double limit = FLOOR;
        double returned = 0;
        for (int level = times.levels() - 1; level >= 0; level--) {
            Row row = times.row(level);
            returned += Math.max(0, row.loads() - row.failures() / FAILURES_PER_LOAD);
            double needed = SHARE_TO_TRY * concurrencyOf(level) + LOADS_PER_VARIANCE * variance;
            limit = Math.max(limit, GROWTH * concurrencyOf(level) * Math.min(1, returned / needed));
        }
        return limit;
    }
}
