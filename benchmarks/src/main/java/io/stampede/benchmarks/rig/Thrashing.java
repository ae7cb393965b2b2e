package io.stampede.benchmarks.rig;

import java.time.Duration;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A server that runs all calls at once, and loses throughput when they exceed its capacity: with n times too many, each
 * runs at 1 / n^1.3 of its speed. All calls advance alike, so one counter of progress serves for all of them, and one
 * timer for the call that ends next. The monitor covers all fields.
 */
final class Thrashing {

    static final Duration TIMEOUT = Duration.ofSeconds(5);
    static final double EXPONENT = 1.3;

    private static final ScheduledExecutorService TIMER = Executors.newSingleThreadScheduledExecutor();

    private record Call(double doneAt, CountDownLatch done) {}

    private final int capacity;
    private final PriorityQueue<Call> calls = new PriorityQueue<>(Comparator.comparingDouble(Call::doneAt));

    /** The nanoseconds of work that a call would have done if it had been running all along. */
    private double progress;

    private long advancedAt = System.nanoTime();
    private @Nullable Future<?> nextEnd;

    Thrashing(int capacity) {
        this.capacity = capacity;
    }

    /** Does work that takes so long at full speed. Returns false if it timed out, which abandons the work. */
    boolean run(Duration work) {
        Call call = begin(work);
        try {
            return call.done.await(TIMEOUT.toNanos(), TimeUnit.NANOSECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        } finally {
            change(() -> calls.remove(call));
        }
    }

    private synchronized Call begin(Duration work) {
        advance();
        Call call = new Call(progress + (double) work.toNanos(), new CountDownLatch(1));
        change(() -> calls.add(call));
        return call;
    }

    private synchronized void change(Runnable change) {
        advance();
        change.run();
        while (!calls.isEmpty() && calls.element().doneAt <= progress) {
            calls.remove().done.countDown();
        }
        if (nextEnd != null) {
            nextEnd.cancel(false);
        }
        if (!calls.isEmpty()) {
            long nanos = (long) ((calls.element().doneAt - progress) / speed());
            nextEnd = TIMER.schedule(() -> change(() -> {}), nanos, TimeUnit.NANOSECONDS);
        }
    }

    private void advance() {
        long now = System.nanoTime();
        progress += (double) (now - advancedAt) * speed();
        advancedAt = now;
    }

    private double speed() {
        return Math.pow(Math.max(1, (double) calls.size() / capacity), -EXPONENT);
    }
}
