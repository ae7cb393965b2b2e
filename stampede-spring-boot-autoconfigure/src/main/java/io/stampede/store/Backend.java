package io.stampede.store;

import io.stampede.budget.Budget;
import io.stampede.policy.Limits;
import io.stampede.policy.Policy;
import java.lang.reflect.Type;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A place where stores and budgets live: this process, or Redis. */
public interface Backend {

    Store open(String cache, Policy policy, Type valueType, Counts counts);

    /** A budget that spans all who share this backend. A dead node's permits return after {@code lease} nanoseconds. */
    Budget budget(String upstream, Limits limits, long lease);

    /** Completes once no call that starts later, on any node that can be reached, sees what was there before. */
    CompletableFuture<?> apply(List<Change> changes);

    /** Null for a backend that has no server to lose. */
    @Nullable
    Status status();

    /**
     * The link to a backend's server.
     *
     * @param awaitingReplay the evictions that the server has not confirmed
     * @param nodes how many nodes were there when it was last seen
     * @param servesNearCopies whether near copies are being served
     */
    record Status(State state, String node, int nodes, int awaitingReplay, long outages, boolean servesNearCopies) {}

    enum State {
        UP,
        /** This node works alone. */
        DOWN,
        /** The server is back, and the nodes are replaying their evictions. */
        RECOVERING
    }
}
