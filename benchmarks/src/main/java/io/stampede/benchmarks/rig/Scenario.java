package io.stampede.benchmarks.rig;

import io.stampede.benchmarks.app.Contender;
import java.util.List;
import java.util.function.Supplier;

/** One table of the rig's report, with a row for each contender. */
interface Scenario {

    /**
     * Trials of one wave run side by side, and waves one after another, so that the processors stay mostly idle. Those
     * that need the most threads come last, since even idle threads lengthen the JVM's pauses.
     */
    enum Wave {
        LIGHT(80),
        MANY_KEYS(80),
        STAMPEDES_EXPIRY(200),
        STAMPEDES_COLD_START(4 * Workers.THREADS + 1),
        /** These trials take turns, and so share their threads. */
        ONE_AT_A_TIME(0),
        HOT_KEY(100),
        REDIS_FAULTS(100),
        ROOMY_UPSTREAMS(150),
        PEERS_REDIS_FAULTS(500),
        /** Hundreds of waiters that poll Redis keep a processor busy, which would disturb any other trial. */
        POLLING(700),
        EXPIRY(700),
        COLD_START(4 * Workers.THREADS + 1),
        QUEUEING_UPSTREAMS(4 * Workers.THREADS + 1),
        WEAK_UPSTREAMS(4 * Workers.THREADS + 1);

        /** Enough for a warm-up, or for two cold starts. */
        private static final int FEWEST_THREADS = 1700;

        private final int threadsPerTrial;

        Wave(int threadsPerTrial) {
            this.threadsPerTrial = threadsPerTrial;
        }

        /** About the most that so many trials block at once. */
        int threads(int trials) {
            return Math.max(FEWEST_THREADS, trials * threadsPerTrial);
        }
    }

    /** Its name on the command line. */
    String name();

    String title();

    List<String> columns();

    List<Contender> contenders();

    Wave wave(Contender contender);

    /** Starts what the trial needs, while nothing is being measured. The result runs it, and gives its row. */
    Supplier<List<Object>> prepare(Trial trial);

    /** Gives a trial the targets that depend on other trials' results. It is called when all have ended. */
    default void compare(Trial trial) {}
}
