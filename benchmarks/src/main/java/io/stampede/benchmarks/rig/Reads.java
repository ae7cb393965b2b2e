package io.stampede.benchmarks.rig;

import io.stampede.benchmarks.report.Table;
import io.stampede.benchmarks.report.Timings;
import java.time.Duration;
import java.util.List;
import java.util.function.Predicate;

/** What became of the reads of one run. Times are nanoseconds. */
record Reads(List<Read> all) {

    /** A read that takes longer has waited: hits take a hundredth of this, and a load four times as long. */
    static final Duration WAIT = Duration.ofMillis(100);

    enum Ending {
        SERVED,
        /** Served by a load on the caller's own thread. */
        LOADED,
        FAILED,
        CUT_OFF
    }

    /**
     * @param lag how late the rig itself was in sending it
     * @param age of the value when the call began
     */
    record Read(long key, long scheduled, long lag, long latency, Ending ending, long age) {

        boolean waited() {
            return latency > WAIT.toNanos();
        }
    }

    Reads where(Predicate<Read> test) {
        return new Reads(all.stream().filter(test).toList());
    }

    long count(Ending ending) {
        return all.stream().filter(read -> read.ending == ending).count();
    }

    long unserved() {
        return count(Ending.FAILED) + count(Ending.CUT_OFF);
    }

    Reads waiting() {
        return where(Read::waited);
    }

    double waitingShare() {
        return (double) waiting().all.size() / all.size();
    }

    Timings latencies() {
        return new Timings(all.stream().mapToLong(Read::latency));
    }

    /** The latency at this share, marked as a lower bound if a read that was cut off could have raised it. */
    String latency(double share) {
        double latency = latencies().at(share);
        boolean atLeast = all.stream().anyMatch(read -> read.ending == Ending.CUT_OFF && read.latency <= latency);
        return (atLeast ? "over " : "") + Table.time(latency);
    }

    double oldest() {
        return (double) all.stream().mapToLong(Read::age).reduce(0, Math::max);
    }
}
