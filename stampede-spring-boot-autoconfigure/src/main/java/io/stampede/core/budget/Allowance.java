package io.stampede.core.budget;

import java.util.concurrent.CompletableFuture;

/** Decides how many permits a {@link Budget}'s declared concurrency and rate leave for this node. */
public interface Allowance {

    /**
     * Runs one round: takes the queue's demand, and grants as much of it as it can. One round runs at a time, and lasts
     * until the future completes.
     *
     * @param most the most permits to grant, which is all that an {@link AutomaticLimit} leaves room for
     */
    CompletableFuture<?> grant(int most);

    /** Hears at once that a request has come or a permit is back, although a round may be under way. */
    default void queueChanged() {}

    /** How many of the loads that a rate allows in one period this node may begin. */
    default int quota(int declared) {
        return declared;
    }
}
