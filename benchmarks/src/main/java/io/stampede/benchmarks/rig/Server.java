package io.stampede.benchmarks.rig;

import io.stampede.benchmarks.app.Clock;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;

/** How an {@link Upstream} copes with many calls at once. */
@FunctionalInterface
interface Server {

    /**
     * Serves one call, and returns false if it failed.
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
        return queueing(new Semaphore(capacity, true));
    }

    static Server queueing(Semaphore slots) {
        return begin -> {
            slots.acquireUninterruptibly();
            try {
                return unlimited().serve(begin);
            } finally {
                slots.release();
            }
        };
    }

    /** Runs so many calls, and fails the rest at once. */
    static Server refusing(int capacity) {
        Semaphore slots = new Semaphore(capacity);
        return begin -> {
            if (!slots.tryAcquire()) {
                return false;
            }
            try {
                return unlimited().serve(begin);
            } finally {
                slots.release();
            }
        };
    }

    /**
     * Fixes a call's time when it begins: with n times the capacity running, it takes n^1.3 times as long. The timeout is
     * the time that a call takes when {@code most} are running.
     */
    static Server timingOut(int capacity, int most) {
        AtomicInteger running = new AtomicInteger();
        return begin -> {
            int calls = running.incrementAndGet();
            double slowdown = Math.pow(Math.max(1, (double) Math.min(calls, most) / capacity), Thrashing.EXPONENT);
            Clock.sleep(Duration.ofNanos((long) ((double) begin.get().toNanos() * slowdown)));
            running.decrementAndGet();
            return calls <= most;
        };
    }

    static Server thrashing(int capacity) {
        Thrashing thrashing = new Thrashing(capacity);
        return begin -> thrashing.run(begin.get());
    }
}
