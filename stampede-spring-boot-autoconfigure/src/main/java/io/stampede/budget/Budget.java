package io.stampede.budget;

import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * Hands out an upstream's permits. A permit is the right to run one load. Cancelling a future withdraws its request.
 */
public interface Budget {

    /** Waits for a permit, in order of {@code arrival}. Empty if the queue is full. */
    CompletableFuture<Optional<Permit>> acquire(long arrival);

    /**
     * Takes a permit only if one is free and nobody is queueing for it. Refreshes use this, since they can be put off.
     */
    CompletableFuture<Optional<Permit>> acquireSpare();

    /** Withdraws a request, or releases its permit if that has come. Calling this twice is harmless. */
    static void giveUp(CompletableFuture<Optional<Permit>> request) {
        if (!request.cancel(false)) {
            request.join().ifPresent(Permit::release);
        }
    }

    /** The permits that this node holds. */
    int running();

    int queued();

    /** The right to run one load. */
    @FunctionalInterface
    interface Permit {

        /** Only the first call counts, so that cleaning up after a failure need not know how far the load came. */
        void release();
    }
}
