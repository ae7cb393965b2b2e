package io.stampede;

import java.time.Duration;
import java.util.Set;

/** The application's caches. Inject it like any bean. */
public interface Stampede {

    /**
     * The cache of this name.
     *
     * @throws IllegalArgumentException if no annotation has the name and no property declares it {@code programmatic}
     */
    StampedeCache cache(String name);

    /** The names of all caches. */
    Set<String> cacheNames();

    /** Evicts the entries that carry this tag, from every cache. */
    void evictTag(String tag);

    /** {@linkplain StampedeCache#clear() Clears} every cache. */
    void clearAll();

    /**
     * Runs a block in which cached calls load anew and replace their entries, while other callers are still served the
     * old values. It is meant for scheduled jobs, and for warming caches at start-up.
     *
     * <p>It applies to the calls that the block makes on this thread. Cached calls that their methods make in turn are
     * ordinary reads. Each load waits for its budget. If it fails, the call throws and the old value stays.
     *
     * @throws UnsupportedOperationException if an application's own implementation does not override this method
     */
    default void refresh(Runnable calls) {
        throw new UnsupportedOperationException(getClass().getName() + " does not implement refresh");
    }

    /**
     * Like {@link #refresh(Runnable)}, but it loads only the entries that are missing, or that were at least {@code
     * minimumAge} old when the block began. The other calls are served from the cache. So in {@link Mode#LEASE}, a job that
     * runs on every node loads each key once in all.
     *
     * @throws IllegalArgumentException if {@code minimumAge} is negative
     * @throws UnsupportedOperationException if an application's own implementation does not override this method
     */
    default void refresh(Duration minimumAge, Runnable calls) {
        throw new UnsupportedOperationException(getClass().getName() + " does not implement refresh with an age");
    }
}
