package io.stampede.benchmarks.app;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/** Waits that are finer than {@link Thread#sleep}'s, on the scale of {@link System#nanoTime}. */
public final class Clock {

    private Clock() {}

    public static void sleep(Duration time) {
        sleepUntil(System.nanoTime() + time.toNanos());
    }

    public static void sleepUntil(long instant) {
        for (long left = instant - System.nanoTime(); left > 0; left = instant - System.nanoTime()) {
            LockSupport.parkNanos(left);
            if (Thread.currentThread().isInterrupted()) {
                throw new IllegalStateException("Interrupted");
            }
        }
    }
}
