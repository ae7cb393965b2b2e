package io.stampede;

import java.util.Collection;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache.ValueWrapper;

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

    /**
     * Returns the value that {@link #get} would find, and never loads or refreshes it. A value that must be loaded again
     * because of {@code replica-lag} or {@code outage-ttl} counts as no entry.
     *
     * @return null if there is no entry. A cached null is a wrapper that holds null, as in Spring's {@code Cache.get}.
     * @throws UnsupportedOperationException if an application's own implementation does not override this method
     */
    default @Nullable ValueWrapper getIfPresent(@Nullable Object key) {
        throw new UnsupportedOperationException(getClass().getName() + " does not implement getIfPresent");
    }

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
     * {@linkplain #evict Evicts} each of these keys, and sends the evictions to Redis together. More than 10,000 keys
     * {@linkplain #clear clear} the cache instead. An adopted cache evicts one key after another, however many there are.
     */
    default void evictAll(Collection<?> keys) {
        keys.forEach(this::evict);
    }

    /**
     * Ends the key's {@code ttl} now. Only {@code staleWhileRevalidate} and {@code staleIfError} can still serve its
     * value.
     */
    void expire(@Nullable Object key);

    /** Removes the entries of the caller's {@linkplain KeyScope tenant}, or all entries if the caller has none. */
    void clear();
}
