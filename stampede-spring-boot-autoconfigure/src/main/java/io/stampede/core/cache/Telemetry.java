package io.stampede.core.cache;

import io.stampede.core.budget.Budget.Ending;
import io.stampede.core.store.Entry;
import io.stampede.core.store.KeyState;
import io.stampede.core.store.Store;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Receives the events that the endpoint, meters and traces need, beyond the counts that every cache keeps. Work that
 * only they need belongs behind this interface, so that an application without them does not do it. A plain hit has no
 * event.
 */
public interface Telemetry {

    Telemetry NONE = new Telemetry() {};

    // These are the answers of a receiver that has no interest in an event.
    Consumer<Ending> IGNORE_ENDING = ending -> {};
    Runnable NO_CHECK = () -> {};
    LoadWatch UNWATCHED = new LoadWatch() {};

    /** Called once for each cache, just after it has been opened. */
    default void opened(NamedCache cache) {}

    /** A caller's read, which began at that time, was neither a plain hit nor answered by somebody else's load. */
    default void slowRead(NamedCache cache, Object key, long began) {}

    /** A load has just asked for a permit, and holds one or is in the queue. */
    default void permitRequested(Upstream upstream) {}

    /** A load has all that it needs to run. Give the result its ending before anything else is done with its value. */
    default Consumer<Ending> loadAdmitted(NamedCache cache) {
        return IGNORE_ENDING;
    }

    /**
     * A load's value is about to replace an entry, and the application has not asked for that refresh. Run the result
     * if the store accepts the value.
     *
     * @param seen the entry that the load's caller found in the store
     */
    default Runnable beforeWrite(
            TypedCache typedCache, Object key, KeyState keyState, @Nullable Entry seen, Store.Write write) {
        return NO_CHECK;
    }

    /** Called on the thread that is about to call the method. */
    default LoadWatch loadBegins(NamedCache cache, boolean refresh) {
        return UNWATCHED;
    }

    /** Called on a caller's thread: wraps a task so that, on any thread, it runs as part of that caller's trace. */
    default Runnable inCallersTrace(Runnable task) {
        return task;
    }

    /** Called on the thread of a caller who is about to wait for somebody else's load or for a permit. */
    default void waitBegins(NamedCache cache) {}

    /** A caller waited so many nanoseconds for somebody else's load or for a permit. */
    default void waited(NamedCache cache, long nanos) {}

    /** Follows one call of a cached method. */
    interface LoadWatch {

        /** Called on the same thread, once the method has returned or thrown. Its future may still be running. */
        default void returned() {}

        default void ended(@Nullable Throwable failure) {}
    }
}
