package io.stampede.core.load;

import io.stampede.core.store.Entry;
import io.stampede.core.store.Lifetime;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Calls the application's method for a {@link ReadRequest}. A position is an index into the request's addresses. */
public interface Loader {

    /** Loads the values at these positions, in this order. A blocking method returns a completed future. */
    CompletableFuture<List<@Nullable Object>> load(List<Integer> positions, LoadContext load) throws Throwable;

    /** Stands for the code that loads. It is equal for all calls of one method, and tells recursion from two layers. */
    default Object origin() {
        return getClass();
    }

    /** Runs the task that calls {@link #load}, with the caller's context in place. */
    default void inContext(Runnable task) {
        task.run();
    }

    /**
     * When this thread first read the data that a load on it would reuse, as it reuses the entities in a persistence
     * context. It is null if there is no such data.
     */
    default @Nullable Long firstRead() {
        return null;
    }

    /** Whether a load on this thread would see changes that the caller has made only in memory. */
    default boolean seesUnsavedChanges() {
        return false;
    }

    /** Whether a loaded value is an answer that other callers of the key could use. */
    boolean isShareable(int position, @Nullable Object value);

    /** Tells the user why a value is not {@linkplain #isShareable shareable}. */
    default String whyNotShareable(Object value) {
        return "A " + value.getClass().getName() + " cannot be given to a second caller.";
    }

    /**
     * Whether this caller's method could have returned a value that is in the cache. If not, the method is called
     * instead. For example, a batch stores null for a missing id, where a single-id method may throw.
     */
    default boolean couldReturn(@Nullable Object value) {
        return true;
    }

    /** Whether an entry that the call has found can answer it. If not, a load replaces the entry. */
    default boolean accepts(Entry entry, long now) {
        return true;
    }

    /** Whether a load may replace an entry that can still be served. */
    default boolean mayRefresh(Entry entry) {
        return true;
    }

    /** Whether the caller holds a pooled connection although their request names no transaction. */
    default boolean holdsConnection() {
        return false;
    }

    /** Whether a running load of the key could be waiting for this caller, who then waits for it only briefly. */
    default boolean mayBeAwaitedBy(LoadContext load) {
        return false;
    }

    /** The lifetime of a loaded value, given the one that the cache's settings make for it. */
    default Lifetime lifetime(Lifetime usual) {
        return usual;
    }

    /** The groups that a loaded value joins because of what it holds, as through a tag that uses {@code #result}. */
    default List<String> groupsOf(int position, @Nullable Object value) {
        return List.of();
    }

    /** Whether a shareable value may be stored. */
    default boolean keeps(int position, @Nullable Object value) {
        return true;
    }

    /** Whether a value that {@link #keeps} rejects could be true only of this caller, so that joiners must not get it. */
    default boolean isPrivateUnlessKept(@Nullable Object value) {
        return false;
    }

    /** Whether advice outside the cache limits how many calls of the method run at once. */
    default boolean hasLimits() {
        return false;
    }

    /**
     * Runs a background load within those limits, and answers whether they let it run. A caller passes them before they
     * take a lease or a permit, so the load must do the same, or each could wait for what the other holds.
     */
    default CompletableFuture<Boolean> withinLimits(Supplier<CompletableFuture<?>> load) {
        return load.get().thenApply(ignored -> true);
    }

    /** Whether {@link #load} returns without waiting for the upstream. */
    default boolean isAsynchronous() {
        return false;
    }

    /**
     * Returns a loader for a background load. It is called on the caller's thread, and captures the caller's context.
     */
    Loader detached();

    /** A load on another thread lacked the caller's context, so its result could be somebody else's answer. */
    final class ContextLostException extends IllegalStateException {

        private static final long serialVersionUID = 1L;

        private ContextLostException(String message) {
            super(message + " on another thread. To load there, declare a TaskDecorator bean that carries the"
                    + " caller's context, and do not change arguments after a call.");
        }

        private ContextLostException(Set<String> filters) {
            super("The caller's Hibernate session has the filters " + filters
                    + ", which a load on another thread would lack.");
        }

        /** A session belongs to one thread, so no {@code TaskDecorator} could carry its filters over. */
        public static ContextLostException lacksFilters(Set<String> filters) {
            return new ContextLostException(filters);
        }

        /** An aspect around the method let the caller through, but returned or threw without running the load. */
        public static ContextLostException stoppedByAspect(Object method, @Nullable Throwable thrown) {
            ContextLostException lost = new ContextLostException("An aspect of " + method
                    + (thrown == null
                            ? " did not proceed"
                            : " threw " + thrown.getClass().getName()));
            lost.initCause(thrown);
            return lost;
        }

        /** Throws unless the check passes. The check works out the key and the tenant again, and compares them. */
        public static void unless(BooleanSupplier same, Object method) {
            boolean unchanged;
            try {
                unchanged = same.getAsBoolean();
            } catch (RuntimeException e) {
                throw new ContextLostException("The key or KeyScope of " + method + " failed with "
                        + e.getClass().getName());
            }
            if (!unchanged) {
                throw new ContextLostException(method + " had another key or KeyScope");
            }
        }
    }
}
