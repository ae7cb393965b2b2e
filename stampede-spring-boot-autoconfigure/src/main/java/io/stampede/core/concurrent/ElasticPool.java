package io.stampede.core.concurrent;

import java.util.concurrent.Executor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;

/**
 * Continues asynchronous calls after they have waited. Their callbacks may block on each other, so the pool doubles
 * whenever tasks are queued and none has finished since the last check. A fork-join pool would not do: a thread that
 * blocks there runs other callers' tasks with its own thread locals still set.
 */
public final class ElasticPool implements Executor {

    private static final int THREADS = 64;
    private static final int MOST_THREADS = 4096;

    private static final ThreadLocal<Boolean> IS_OWN_THREAD = ThreadLocal.withInitial(() -> false);

    private final ThreadPoolExecutor pool = Threads.queueing("call", THREADS);
    private long completed;

    public ElasticPool() {
        pool.setMaximumPoolSize(MOST_THREADS);
        ThreadFactory threads = pool.getThreadFactory();
        pool.setThreadFactory(worker -> threads.newThread(() -> {
            IS_OWN_THREAD.set(true);
            worker.run();
        }));
    }

    /** Whether this thread belongs to such a pool, and so serves many callers in turn. */
    public static boolean isCurrentThread() {
        return IS_OWN_THREAD.get();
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
