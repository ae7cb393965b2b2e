package io.stampede.core.cache;

import org.jspecify.annotations.Nullable;

/** Receives the events that meters and traces need, beyond the counts that every cache keeps. */
public interface Telemetry {

    Telemetry NONE = new Telemetry() {};

    /** Called once for each cache, just after it has been opened. */
    default void opened(NamedCache cache) {}

    /** Called on the thread that is about to call the method. */
    default LoadWatch loadBegins(NamedCache cache, boolean refresh) {
        return new LoadWatch() {};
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
