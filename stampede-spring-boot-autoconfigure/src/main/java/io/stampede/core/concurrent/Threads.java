package io.stampede.core.concurrent;

import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** Makes Stampede's threads. They are daemons, and end when idle. */
public final class Threads {

    private static final long IDLE_SECONDS = 30;

    private Threads() {}

    /** The threads inherit no thread locals, or they would keep the tenant of the caller who happened to start them. */
    public static ThreadFactory named(String name) {
        AtomicInteger count = new AtomicInteger();
        ClassLoader loader = Thread.currentThread().getContextClassLoader();
        return task -> {
            Thread thread = new Thread(null, task, "stampede-" + name + "-" + count.incrementAndGet(), 0, false);
            thread.setDaemon(true);
            thread.setContextClassLoader(loader);
            return thread;
        };
    }

    /** Runs each task at once, or rejects it if all threads are busy. */
    public static ThreadPoolExecutor rejecting(String name, int threads) {
        return new ThreadPoolExecutor(
                0, threads, IDLE_SECONDS, TimeUnit.SECONDS, new SynchronousQueue<>(), named(name));
    }

    /**
     * Queues the tasks that find all threads busy. The queue has no limit, so the caller must bound the number of
     * tasks.
     */
    public static ThreadPoolExecutor queueing(String name, int threads) {
        ThreadPoolExecutor pool = new ThreadPoolExecutor(
                threads, threads, IDLE_SECONDS, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), named(name));
        pool.allowCoreThreadTimeOut(true);
        return pool;
    }
}
