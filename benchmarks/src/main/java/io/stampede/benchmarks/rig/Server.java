package io.stampede.benchmarks.rig;

import io.stampede.benchmarks.app.Clock;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;

/** How an {@link Upstream} copes with many calls at once. */
@FunctionalInterface
interface Server {

    /**
     * Serves one call, and returns false if it timed out.
     *
     * @param begin is called when the call leaves any queue, and gives the time that it takes at full speed
     */
    boolean serve(Supplier<Duration> begin);

    /** Runs any number of calls at full speed. */
    static Server unlimited() {
        return begin -> {
            Clock.sleep(begin.get());
            return true;
        };
    }

    /** Runs so many calls, and queues the rest in order. */
    static Server queueing(int capacity) {
        Semaphore slots = new Semaphore(capacity, true);
        return begin -> {
            slots.acquireUninterruptibly();
            try {
                return unlimited().serve(begin);
            } finally {
                slots.release();
            }
        };
    }

    static Server thrashing(int capacity) {
        Thrashing thrashing = new Thrashing(capacity);
        return begin -> thrashing.run(begin.get());
    }
}
