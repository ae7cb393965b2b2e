package io.stampede.spring.adopt;

import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;

/**
 * What Stampede knows of one of the application's caches. A mistake here can make callers wait for each other needlessly, or
 * load more often. It cannot give one of them another's value, because each reads their own cache.
 */
public interface CacheKind {

    /** Whether all nodes see the same entries. Nothing about a cache that is not shared leaves this process. */
    boolean isShared();

    /** Tells this cache's entries from those of others with its name, such as another tenant's. It may depend on the thread. */
    @Nullable
    String scope();

    /** The key of the entry's record. Keys that name one entry have equal ones. */
    Object recordKey(Object key);

    /** How long after it was written every entry expires, if that is known. */
    default @Nullable Duration expiry() {
        return null;
    }

    /** Whether {@link #expiry(Object, Object)} may be known. */
    default boolean hasExpiry() {
        return expiry() != null;
    }

    default @Nullable Duration expiry(Object key, @Nullable Object value) {
        return expiry();
    }

    /** Returns once a write that this thread has just made to the key has taken effect. */
    default void awaitWrite(Object key) {}

    /** Empties the cache as {@link Cache#clear} does, and returns once that has taken effect. */
    default void clear(Cache cache) {
        cache.clear();
    }
}
