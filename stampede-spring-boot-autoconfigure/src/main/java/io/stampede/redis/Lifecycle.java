package io.stampede.redis;

import io.stampede.core.concurrent.Futures;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * Starts and stops a node, however many threads ask and however often. The node is stopped, running or stopping.
 *
 * <p>Both calls return only when the node has got where they asked, even if another thread does the work. The monitor
 * covers the state, and nobody waits for Redis while holding it.
 */
final class Lifecycle {

    private enum State {
        STOPPED,
        RUNNING,
        STOPPING
    }

    private final Supplier<CompletableFuture<?>> begin;
    private final Runnable end;
    private volatile State state = State.STOPPED;
    private boolean wasStopped;

    /** Completes when the latest start or stop is over. */
    private CompletableFuture<?> transition = Futures.DONE;

    /**
     * @param begin starts the node without blocking, and returns a future for the first heartbeat
     * @param end stops the node, and may block
     */
    Lifecycle(Supplier<CompletableFuture<?>> begin, Runnable end) {
        this.begin = begin;
        this.end = end;
    }

    void start() {
        start(true);
    }

    /** Starts the node unless {@link #stop} has ever been called. */
    void startUnlessStopped() {
        start(false);
    }

    private void start(boolean evenAfterStop) {
        boolean running;
        do {
            CompletableFuture<?> awaited;
            synchronized (this) {
                if (wasStopped && !evenAfterStop) {
                    return;
                }
                if (state == State.STOPPED) {
                    transition = begin.get();
                    state = State.RUNNING;
                }
                running = state == State.RUNNING;
                awaited = transition;
            }
            awaited.join();
        } while (!running);
    }

    void stop() {
        CompletableFuture<Boolean> stopped = new CompletableFuture<>();
        CompletableFuture<?> previous;
        boolean stopsHere;
        synchronized (this) {
            wasStopped = true;
            previous = transition;
            stopsHere = state == State.RUNNING;
            if (stopsHere) {
                state = State.STOPPING;
                transition = stopped;
            }
        }
        // A start is allowed to finish first, or the threads that wait for its heartbeat would never be released.
        previous.join();
        if (stopsHere) {
            try {
                end.run();
            } finally {
                synchronized (this) {
                    state = State.STOPPED;
                }
                stopped.complete(true);
            }
        }
    }

    boolean isStopped() {
        return state == State.STOPPED;
    }
}
