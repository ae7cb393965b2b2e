package io.stampede.core.concurrent;

import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;

/**
 * How a caller waits. A blocking caller waits on their own thread, and an asynchronous caller goes on in an executor
 * afterwards. Each method returns a future whose dependent stages run on a thread that may run the application's code,
 * and never on a thread of the Redis client.
 */
public interface WaitStrategy {

    /** Waits on the calling thread, so that every step runs there. */
    WaitStrategy BLOCKING = new WaitStrategy() {
        @Override
        public <T> CompletableFuture<T> awaitStore(CompletableFuture<T> roundTrip) {
            if (!roundTrip.isDone()) {
                roundTrip.exceptionally(failure -> null).join();
            }
            return roundTrip;
        }

        @Override
        public <T> CompletableFuture<T> awaitOthers(CompletableFuture<T> wait) {
            try {
                wait.get();
                return wait;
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
    <T> CompletableFuture<T> awaitStore(CompletableFuture<T> roundTrip);

    /** Waits for somebody else's load, lease or permit. */
    <T> CompletableFuture<T> awaitOthers(CompletableFuture<T> wait);

    /** Waits for the caller's own load, which has begun. */
    default <T> CompletableFuture<T> awaitOwnLoad(CompletableFuture<T> load) {
        return awaitOthers(load);
    }

    /** Whether a load that began now could miss thread locals of the caller, so that its result must not be stored. */
    default boolean lacksThreadState() {
        return false;
    }

    /** Never blocks, and goes on in the executor after any wait. */
    static WaitStrategy resumingOn(Executor executor) {
        return new WaitStrategy() {
            @Override
            public <T> CompletableFuture<T> awaitStore(CompletableFuture<T> roundTrip) {
                return awaitOthers(roundTrip);
            }

            @Override
            public <T> CompletableFuture<T> awaitOthers(CompletableFuture<T> wait) {
                return wait.isDone() ? wait : wait.whenCompleteAsync((result, failure) -> {}, executor);
            }
        };
    }
}
