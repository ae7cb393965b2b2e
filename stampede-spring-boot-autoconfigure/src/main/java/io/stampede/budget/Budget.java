package io.stampede.budget;

import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** Hands out an upstream's permits. Cancelling a future withdraws its request. */
public interface Budget {

    /** Waits for a permit, in order of {@code arrival}. Empty if the queue is full. */
    CompletableFuture<Optional<Permit>> acquire(long arrival);

    /** A permit that nobody is waiting for, if there is one now. */
    CompletableFuture<Optional<Permit>> acquireSpare();

    /** The permits that this node holds. */
    int running();

    int queued();

    /** The right to run one load. */
    @FunctionalInterface
    interface Permit {
        void release();
    }
}
