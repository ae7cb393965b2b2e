package io.stampede.concurrent;

import java.util.concurrent.Executor;
import java.util.concurrent.ThreadPoolExecutor;

/**
 * Runs the callbacks of asynchronous calls. Those may block on each other, so a pool that has stopped moving grows. A
 * fork-join pool would not do: a thread that joins there runs other callers' tasks amid its own thread locals.
 */
public final class ElasticPool implements Executor {

    private static final int THREADS = 64;
    private static final int MOST_THREADS = 4096;

    private final ThreadPoolExecutor pool = Threads.queueing("call", THREADS);
    private long completed;

    public ElasticPool() {
        pool.setMaximumPoolSize(MOST_THREADS);
    }

    @Override
    public void execute(Runnable task) {
        pool.execute(task);
    }

    /** To be called a few times a second, by one thread. */
    public void adjust() {
        long before = completed;
        completed = pool.getCompletedTaskCount();
        if (pool.getActiveCount() < THREADS && pool.getCorePoolSize() > THREADS) {
            pool.setCorePoolSize(THREADS);
        } else if (completed == before && !pool.getQueue().isEmpty()) {
            pool.setCorePoolSize(Math.min(2 * pool.getCorePoolSize(), MOST_THREADS));
        }
    }
}
