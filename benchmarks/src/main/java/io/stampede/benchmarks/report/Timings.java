package io.stampede.benchmarks.report;

import java.util.stream.LongStream;

/** Measured times, in nanoseconds. With none, every figure is NaN, which meets no target. */
public final class Timings {

    private final long[] sorted;

    public Timings(LongStream nanos) {
        sorted = nanos.sorted().toArray();
    }

    /** The least time that this share of them do not exceed. */
    public double at(double share) {
        return sorted.length == 0
                ? Double.NaN
                : (double) sorted[Math.max(0, (int) Math.ceil(share * sorted.length) - 1)];
    }

    public double median() {
        return at(0.5);
    }

    public double longest() {
        return at(1);
    }
}
