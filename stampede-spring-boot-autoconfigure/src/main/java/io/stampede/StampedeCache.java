package io.stampede;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Programmatic access to one cache. Pass the key that the annotated method would use: by default its one argument, or
 * else the list of its arguments.
 *
 * <p>A put, an eviction or an expiry also removes the entries of all keys that equal the given one but differ in content.
 * If the given key has no content to compare, as a lambda has none, it removes all entries.
 *
 * <p>After a put, an eviction or an expiry, a load that was already running cannot store its older value. In a
 * transaction, each of them takes effect at the commit.
 */
public interface StampedeCache {

    /** Returns the cached value, or else calls the loader, with all the protection that an annotated method has. */
    <T extends @Nullable Object> T get(@Nullable Object key, Supplier<T> loader);

    /** Whether a call for this key would be served without waiting for a load. */
    boolean contains(@Nullable Object key);

    /**
     * Replaces the key's value.
     *
     * @throws IllegalArgumentException if none of the cache's methods could return this value
     */
    void put(@Nullable Object key, @Nullable Object value);

    /** Removes the key's value. Not even {@code staleWhileRevalidate} or {@code staleIfError} serves it afterwards. */
    void evict(@Nullable Object key);

    /**
     * Ends the key's {@code ttl} now. Only {@code staleWhileRevalidate} and {@code staleIfError} can still serve its
     * value.
     */
    void expire(@Nullable Object key);

    /** Removes the entries of the caller's {@linkplain KeyScope tenant}, or all entries if the caller has none. */
    void clear();
}
