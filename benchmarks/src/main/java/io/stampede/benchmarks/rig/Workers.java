package io.stampede.benchmarks.rig;

import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** A node's request threads: as in Tomcat, 200 requests run at a time and further ones queue. */
final class Workers implements Executor {

    static final int THREADS = 200;

    private final Queue<Runnable> queue = new ArrayDeque<>();
    private final Set<Thread> working = new HashSet<>();
    private final int threads;
    private int borrowed;

    Workers() {
        this(THREADS);
    }

    Workers(int threads) {
        this.threads = threads;
    }

    @Override
    public void execute(Runnable request) {
        if (needsThread(request)) {
            Threads.POOL.execute(() -> {
                for (Runnable next = next(); next != null; next = next()) {
                    next.run();
                }
            });
        }
    }

    /** Drops the queue and interrupts the requests that are running. */
    synchronized void stop() {
        queue.clear();
        working.forEach(Thread::interrupt);
    }

    private synchronized boolean needsThread(Runnable request) {
        queue.add(request);
        if (borrowed == threads) {
            return false;
        }
        borrowed++;
        return true;
    }

    private synchronized @Nullable Runnable next() {
        Runnable next = queue.poll();
        if (next == null) {
            borrowed--;
            working.remove(Thread.currentThread());
        } else {
            working.add(Thread.currentThread());
        }
        return next;
    }
}
