package io.stampede.core.store;

import io.stampede.core.budget.Budget;
import io.stampede.core.policy.Policy;
import java.lang.reflect.Type;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A place where stores and budgets live: this process, or Redis. */
public interface Backend {

    Store open(String cache, Policy policy, Type valueType, Counts counts);

    /**
     * Opens a store whose entries only one bean reads, on every node. Evictions of the cache reach it as they reach any
     * other. The default suits a backend in which no two stores share entries.
     */
    default Store openFor(String owner, String cache, Policy policy, Type valueType, Counts counts) {
        return open(cache, policy, valueType, counts);
    }

    /**
     * Makes a budget one for all nodes on this backend. Calling this twice is harmless.
     *
     * @param lease after how many nanoseconds a dead node's permits are free again
     */
    default void share(String upstream, Budget budget, long lease) {}

    /**
     * Applies evictions and puts. The future completes once no later call, on any reachable node, can see the old
     * values.
     */
    CompletableFuture<?> apply(List<Change> changes);

    /** Whether {@link #apply} sends the changes to a server. */
    default boolean isRemote() {
        return false;
    }

    /**
     * The backend that takes this one's evictions to other nodes, or null if it needs none. {@link #apply} alone then
     * changes only this process.
     */
    default @Nullable Backend relay() {
        return null;
    }

    /**
     * Has this node confirm another node's eviction only after the future that {@code pending} then gives has completed. The
     * evicting node waits for that for as long as this node's near-cache lease lasts.
     */
    default void confirmEvictionsAfter(Supplier<CompletableFuture<?>> pending) {}

    /**
     * Whether release c3c41bf has held the values of this adopted cache, and nobody has {@code cleared} this scope of the
     * application's cache since. The future fails if Redis is away.
     */
    default CompletableFuture<Boolean> holdsOldEntries(String cache, String scope, boolean cleared) {
        return CompletableFuture.completedFuture(false);
    }

    /** Says that something evicts from this cache, so that it must not be served while evictions may be missed. */
    default void expectEvictions(String cache) {}

    /** Like {@link #expectEvictions}, for a cache whose entries have tags. */
    default void expectTagEvictions(String cache) {}

    /** Whether the {@link #status} is {@code UP}, or there is none. It is quick enough to ask at every commit. */
    default boolean isOnline() {
        return true;
    }

    /** The state of the connection to the server that holds the entries, or null if they are in this process. */
    @Nullable
    Status status();

    /**
     * The state of the connection to a backend's server.
     *
     * @param awaitingReplay the evictions that the server has not confirmed
     * @param nodes how many nodes were there when it was last seen
     * @param servesNearCopies whether near copies are being served
     */
    record Status(
            ConnectionState state,
            String node,
            int nodes,
            int awaitingReplay,
            long outages,
            boolean servesNearCopies) {}

    enum ConnectionState {
        UP,
        /** The server cannot be reached, and this node caches by itself. */
        DOWN,
        /** Some shards of a cluster cannot be reached, and this node caches their keys by itself. */
        PARTIAL,
        /** The server is back, and the nodes are replaying their evictions. */
        RECOVERING
    }
}
