package io.stampede;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One cache. A key is what the annotated method's would be: its one argument, or else the list of its arguments.
 *
 * <p>Every write fences running loads, and in a transaction waits for the commit.
 */
public interface StampedeCache {

    /** The cached value, or the loader's, with all the protection that an annotated method has. */
    <T extends @Nullable Object> T get(@Nullable Object key, Supplier<T> loader);

    /** Whether a call for this key would be served without waiting for a load. */
    boolean contains(@Nullable Object key);

    /**
     * Replaces the key's value.
     *
     * @throws IllegalArgumentException if none of the cache's methods could return this value
     */
    void put(@Nullable Object key, @Nullable Object value);

    /** Removes the key's value, from stale windows too. */
    void evict(@Nullable Object key);

    /** Ends the key's {@code ttl} now, so that only stale windows still serve it. */
    void expire(@Nullable Object key);

    /** Empties the caller's {@link KeyScope scope} of this cache, or with no scope all of it. */
    void clear();
}
