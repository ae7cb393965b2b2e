package io.stampede.spring.adopt;

import io.stampede.objects.key.Keys;
import io.stampede.objects.model.Supertypes;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;
import org.springframework.cache.support.NoOpCache;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * What Stampede knows of one of the application's caches. A mistake here can make callers wait for each other needlessly, or
 * load more often. It cannot give one of them another's value, because each reads their own cache.
 *
 * <p>A cache counts as this node's own, unless its maker or the user says that it is shared. A subclass knows more of Spring
 * Data Redis's.
 */
public class CacheKind {

    private static final Pattern SHARED = Pattern.compile("(org\\.redisson|com\\.hazelcast)\\.");

    // Stampede's own Caffeine is moved to another package in its jar, and so is any text that names the whole package.
    private static final Pattern CAFFEINE = Pattern.compile(".*\\.caffeine\\.cache\\.Cache");
    private static final Pattern LOADING_CAFFEINE = Pattern.compile(".*\\.caffeine\\.cache\\.LoadingCache");

    /** Keeps the hash code that a key had, so that the engine can find it again although the application has changed it. */
    record OwnKey(Object key, int hash) {

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof OwnKey own && hash == own.hash && (key == own.key || key.equals(own.key));
        }

        @Override
        public int hashCode() {
            return hash;
        }

        @Override
        public String toString() {
            return key.toString();
        }
    }

    private final Cache cache;
    private final boolean shared;
    private final Object nativeCache;
    private final boolean hasStableNativeCache;
    private final @Nullable String scope;
    private final @Nullable Duration expiry;

    /** @param name the name under which the cache is adopted */
    public CacheKind(String name, Cache cache, boolean declaredShared) {
        this.cache = cache;
        nativeCache = nativeCacheOf(cache);
        hasStableNativeCache = nativeCache == nativeCacheOf(cache);
        shared = declaredShared
                || SHARED.matcher(nativeCache.getClass().getName()).lookingAt();
        expiry = Supertypes.match(nativeCache.getClass(), CAFFEINE) ? expiryOf(nativeCache) : null;
        if (shared) {
            scope = name.equals(cache.getName()) ? null : cache.getName();
        } else {
            scope = scopeOf(cache, hasStableNativeCache ? nativeCache : cache.getClass());
        }
    }

    /** A cache of the application's own class may have none, and may say so by throwing. */
    public static Object nativeCacheOf(Cache cache) {
        try {
            Object found = cache.getNativeCache();
            return found == null ? cache.getClass() : found;
        } catch (RuntimeException none) {
            return cache.getClass();
        }
    }

    /** Whether the cache stores nothing, or loads by itself, so that there are no loads to protect. */
    static boolean needsNoProtection(Cache cache) {
        return cache instanceof NoOpCache
                || Supertypes.match(nativeCacheOf(cache).getClass(), LOADING_CAFFEINE);
    }

    /** A key that is equal to another exactly when the application's keys are. */
    static Object ownKey(Object key) {
        return key instanceof Long || key instanceof String ? key : new OwnKey(key, key.hashCode());
    }

    private static String scopeOf(Cache cache, Object store) {
        return cache.getName() + "@" + Integer.toHexString(System.identityHashCode(store));
    }

    /** Whether this is Spring's own {@code CaffeineCache}, and no subclass or wrapper that might keep tenants apart. */
    final boolean isSpringsCaffeine() {
        return cache.getClass().getName().equals("org.springframework.cache.caffeine.CaffeineCache");
    }

    /** Whether all nodes see the same entries. Nothing about a cache that is not shared leaves this process. */
    final boolean isShared() {
        return shared;
    }

    /** Tells this cache's entries from those of others with its name, such as another tenant's. It may depend on the thread. */
    public @Nullable String scope() {
        Object store = shared || !hasStableNativeCache ? nativeCache : nativeCacheOf(cache);
        return store == nativeCache ? scope : scopeOf(cache, store);
    }

    /**
     * The key of the entry's record. Keys that name one entry have equal ones. A key may hold a secret that the application
     * never sends to Redis, so Redis gets only a digest of an object.
     */
    public Object recordKey(Object key) {
        if (!shared) {
            return ownKey(key);
        }
        Object content = Keys.orUnusable(key);
        return key instanceof Number || key instanceof String || key instanceof UUID
                ? content
                : Keys.digested(Keys.isUnusable(content) ? key.toString() : Keys.print(content));
    }

    /** How long after it was written every entry expires, if that is known. */
    public @Nullable Duration expiry() {
        return expiry;
    }

    /** Whether {@link #expiry(Object, Object)} may be known. */
    public boolean hasExpiry() {
        return expiry != null;
    }

    public @Nullable Duration expiry(Object key, @Nullable Object value) {
        return expiry;
    }

    /** Returns once a write that this thread has just made to the key has taken effect. */
    public void awaitWrite(Object key) {}

    /** Empties the cache as {@link Cache#clear} does, and returns once that has taken effect. */
    public void clear() {
        cache.clear();
    }

    private static @Nullable Duration expiryOf(Object caffeine) {
        return ((Optional<?>) call(call(caffeine, "policy"), "expireAfterWrite"))
                .map(expiration -> (Duration) call(expiration, "getExpiresAfter"))
                .filter(expiry -> expiry.toMillis() > 0)
                .orElse(null);
    }

    private static Object call(Object target, String name) {
        Method method = ClassUtils.getMethod(target.getClass(), name, new Class<?>[0]);
        return Objects.requireNonNull(ReflectionUtils.invokeMethod(
                ClassUtils.getInterfaceMethodIfPossible(method, target.getClass()), target));
    }
}
