package io.stampede.core.cache;

/** Finds the database tables that loads read, for the caches that have {@code evict-on-write}. */
public interface TableWatcher {

    /** Called for every cache before it is opened. It throws if the cache asks for what the application cannot have. */
    void opening(NamedCache cache);

    /** Called on the thread that is about to call the method, if the cache has {@code evict-on-write}. */
    WatchedLoad loadBegins(NamedCache cache);

    /** Follows one call of a cached method. */
    interface WatchedLoad {
        /** Called on the same thread, once the method has returned or thrown, and before its result is stored. */
        void returned(boolean failed);
    }
}
