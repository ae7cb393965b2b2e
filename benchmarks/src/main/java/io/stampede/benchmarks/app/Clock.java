package io.stampede.benchmarks.app;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/** Waits that are finer than {@link Thread#sleep}'s, on the scale of {@link System#nanoTime}. An interrupt ends them. */
public final class Clock {

    private Clock() {}

    public static void sleep(Duration time) {
        sleepUntil(System.nanoTime() + time.toNanos());
    }

    public static void sleepUntil(long instant) {
        while (instant - System.nanoTime() > 0 && !Thread.currentThread().isInterrupted()) {
            LockSupport.parkNanos(instant - System.nanoTime());
        }
    }
}
