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

    /** Like {@link #acquireSpare}, for the refresh of a value that a caller has just read. */
    default CompletableFuture<Optional<Permit>> acquireForRefresh() {
        return acquireSpare();
    }

    /** Whether the limit stands for what the upstream can take. An automatic one may merely not have grown yet. */
    default boolean isKnownLimit() {
        return true;
    }

    /** Counts a load that runs on an unrelated load's permit against the rate, or returns false if that is used up. */
    default boolean countAgainstRate() {
        return true;
    }

    /** Withdraws a request, or releases its permit if that has come. Calling this twice is harmless. */
    static void giveUp(CompletableFuture<Optional<Permit>> request) {
        if (!request.cancel(false)) {
            request.join().ifPresent(Permit::release);
        }
    }

    /** The most loads at a time that are allowed now, over all the nodes that share this budget. */
    int limit();

    /** The permits that this node holds. */
    int running();

    int queued();

    /** The right to run one load. */
    @FunctionalInterface
    interface Permit {

        /** Only the first call counts, so that cleaning up after a failure need not know how far the load came. */
        void release();

        /** Says that the method is about to be called. */
        default void loadBegins() {}

        /** Says how the load went, before the permit is released. Only the first call counts. */
        default void loadEnded(Ending ending) {}

        /**
         * Says that another load runs on this permit while its own is blocked. That load reports to the result, and
         * releases it, which leaves this permit held.
         */
        default Permit borrowed() {
            return () -> {};
        }
    }

    /** What a load has shown of its upstream. */
    enum Ending {
        /** The method returned. */
        RETURNED,
        /** The method threw, and the upstream may be the cause. */
        FAILED,
        /** The method has run for {@code load-timeout}, and is still running. */
        HUNG,
        /** The method threw for a reason that says nothing of how busy the upstream is, such as an unknown id. */
        INCONCLUSIVE
    }
}
