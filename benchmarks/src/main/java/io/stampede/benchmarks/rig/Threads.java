package io.stampede.benchmarks.rig;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * The threads that all trials borrow. A herd blocks thousands within a second, and starting them only then would put
 * the rig seconds behind its schedule.
 */
final class Threads {

    private static final ThreadPoolExecutor THREADS =
            new ThreadPoolExecutor(0, Integer.MAX_VALUE, 1, TimeUnit.HOURS, new SynchronousQueue<>());

    /** Runs every task at once. */
    static final ExecutorService POOL = THREADS;

    private Threads() {}

    static void startAtLeast(int count) {
        THREADS.setCorePoolSize(Math.max(count, THREADS.getCorePoolSize()));
        THREADS.prestartAllCoreThreads();
    }
}
