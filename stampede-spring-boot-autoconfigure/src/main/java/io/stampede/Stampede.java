package io.stampede;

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
}
