package io.stampede.engine;

import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;

/**
 * How a caller waits, which is all that blocking and asynchronous calls do differently. Each method returns a future
 * whose dependents run on a thread that may run the application's code.
 */
public interface Pace {

    /** Waits on the calling thread, so that every step runs there. */
    Pace BLOCKING = new Pace() {
        @Override
        public <T> CompletableFuture<T> afterStore(CompletableFuture<T> roundTrip) {
            roundTrip.exceptionally(failure -> null).join();
            return roundTrip;
        }

        @Override
        public <T> CompletableFuture<T> afterOthers(CompletableFuture<T> wait) {
            try {
                return CompletableFuture.completedFuture(wait.get());
            } catch (ExecutionException e) {
                return wait;
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                return CompletableFuture.failedFuture(
                        new CancellationException("Interrupted while waiting for a load").initCause(e));
            }
        }
    };

    /** Waits for a store's answer, which has a short deadline of its own. */
    <T> CompletableFuture<T> afterStore(CompletableFuture<T> roundTrip);

    /** Waits for somebody else's load, lease or permit. */
    <T> CompletableFuture<T> afterOthers(CompletableFuture<T> wait);

    /** Waits for the caller's own load, which has begun. */
    default <T> CompletableFuture<T> afterOwn(CompletableFuture<T> load) {
        return afterOthers(load);
    }

    /** Never blocks, and goes on in the executor after any wait. */
    static Pace resumingOn(Executor executor) {
        return new Pace() {
            @Override
            public <T> CompletableFuture<T> afterStore(CompletableFuture<T> roundTrip) {
                return afterOthers(roundTrip);
            }

            @Override
            public <T> CompletableFuture<T> afterOthers(CompletableFuture<T> wait) {
                return wait.isDone() ? wait : wait.whenCompleteAsync((result, failure) -> {}, executor);
            }
        };
    }
}
