package io.stampede.benchmarks.rig;

import io.stampede.benchmarks.app.Clock;
import java.time.Duration;
import java.util.function.Supplier;

/** Keeps apart the moments in which the trials of a wave keep the processors busy. The class's monitor is the turn. */
final class Turns {

    private static final Duration BETWEEN_STARTS = Duration.ofSeconds(1);

    private Turns() {}

    /** For a trial that is busy all the time. */
    static synchronized <T> T alone(Supplier<T> trial) {
        return trial.get();
    }

    /** For a long burst, which is busy only in its first moment. */
    static synchronized void awaitStart() {
        Clock.sleep(BETWEEN_STARTS);
    }
}
