package io.stampede.core.concurrent;

import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * A task that any thread may ask for, and of which one run at a time is under way. All the requests that come during a
 * run are served by a single further run. A run lasts until the future that the task returns has completed.
 *
 * <p>The monitor covers the state, and the task runs outside it. If the task throws, the requester gets the throwable
 * and the next request starts a new run.
 */
public final class SerialTask {

    private final Supplier<CompletableFuture<?>> task;
    private boolean requested;

    /** It is volatile so that a catch block can clear it without a call, which could overflow a full stack again. */
    private volatile boolean running;

    public SerialTask(Supplier<CompletableFuture<?>> task) {
        this.task = task;
    }

    public void request() {
        synchronized (this) {
            requested = true;
            if (running) {
                return;
            }
            running = true;
        }
        try {
            while (takeRequest()) {
                CompletableFuture<?> run = task.get();
                if (!run.isDone()) {
                    run.whenComplete((ignored, failure) -> runEnded());
                    return;
                }
            }
        } catch (Throwable thrown) {
            running = false;
            throw thrown;
        }
    }

    private synchronized boolean takeRequest() {
        running = requested;
        requested = false;
        return running;
    }

    private void runEnded() {
        synchronized (this) {
            running = false;
            if (!requested) {
                return;
            }
        }
        request();
    }
}
