package io.stampede.autoconfigure;

import io.stampede.objects.key.Keys;
import io.stampede.spring.adopt.CacheKind;
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;
import org.springframework.data.redis.cache.CacheStatisticsCollector;
import org.springframework.data.redis.cache.RedisCache;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheWriter;
import org.springframework.data.redis.cache.RedisCacheWriter.TtlFunction;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** A cache of Spring Data Redis, or one of the application's own that wraps such a cache. */
final class RedisCacheKind extends CacheKind {

    private static final Method CREATE_KEY = protectedMethod("createCacheKey", Object.class);
    private static final Method SERIALIZE_KEY = protectedMethod("serializeCacheKey", String.class);

    /** Spring Data Redis 4 added this method when it began to put and evict in the background. */
    private static final boolean WRITES_IN_BACKGROUND =
            ClassUtils.hasMethod(RedisCacheWriter.class, "evictIfPresent", String.class, byte[].class);

    /** If Redis is away, a write in the background would not have held its caller up at all. */
    private static final long LONGEST_WAIT_MILLIS = 600;

    private final String name;
    private final String usualPrefix;
    private final @Nullable RedisCache cache;

    /** The application's writer without its statistics, or null if it writes at once. */
    private final @Nullable RedisCacheWriter background;

    private RedisCacheKind(String name, Cache cache, RedisCacheWriter writer) {
        super(name, cache, /* declaredShared= */ true);
        this.name = cache.getName();
        usualPrefix = name + "::";
        this.cache = cache instanceof RedisCache redis ? redis : null;
        background = WRITES_IN_BACKGROUND && writer.supportsAsyncRetrieve()
                ? writer.withStatisticsCollector(CacheStatisticsCollector.none())
                : null;
    }

    static @Nullable CacheKind of(String name, Cache cache) {
        return nativeCacheOf(cache) instanceof RedisCacheWriter writer ? new RedisCacheKind(name, cache, writer) : null;
    }

    /** Subclasses override these to change their keys, so calling them is the only way to learn a key. */
    private static Method protectedMethod(String name, Class<?> parameter) {
        Method method = Objects.requireNonNull(ReflectionUtils.findMethod(RedisCache.class, name, parameter), name);
        ReflectionUtils.makeAccessible(method);
        return method;
    }

    private String prefix(RedisCache redis) {
        RedisCacheConfiguration configuration = redis.getCacheConfiguration();
        return configuration.usePrefix() ? configuration.getKeyPrefixFor(name) : "";
    }

    @Override
    public @Nullable String scope() {
        String prefix = cache == null ? super.scope() : prefix(cache);
        return usualPrefix.equals(prefix) ? null : prefix;
    }

    private static String keyInRedis(RedisCache redis, Object key) {
        return (String) Objects.requireNonNull(ReflectionUtils.invokeMethod(CREATE_KEY, redis, key));
    }

    /** The text that Redis holds already, so that 42 and "42" are one key here too. A number stays a number. */
    @Override
    public Object recordKey(Object key) {
        if (cache == null) {
            return super.recordKey(key instanceof Number ? key.toString() : key);
        }
        String whole = keyInRedis(cache, key);
        String prefix = prefix(cache);
        String text = whole.startsWith(prefix) ? whole.substring(prefix.length()) : whole;
        return Keys.ofText(text);
    }

    /** With a time to idle, a read extends the entry's life, so nothing tells when it ends. */
    private @Nullable TtlFunction ttlFunction() {
        return cache == null || cache.getCacheConfiguration().isTimeToIdleEnabled()
                ? null
                : cache.getCacheConfiguration().getTtlFunction();
    }

    private static boolean isFixed(TtlFunction function) {
        return function.getClass() == TtlFunction.persistent().getClass();
    }

    @Override
    public @Nullable Duration expiry() {
        TtlFunction function = ttlFunction();
        return function != null && isFixed(function) ? expiry(name, null) : null;
    }

    @Override
    public boolean hasExpiry() {
        TtlFunction function = ttlFunction();
        return function != null && (!isFixed(function) || expiry() != null);
    }

    @Override
    public @Nullable Duration expiry(Object key, @Nullable Object value) {
        TtlFunction function = ttlFunction();
        Duration ttl = function == null ? null : function.getTimeToLive(key, value);
        return ttl != null && ttl.toMillis() > 0 ? ttl : null;
    }

    /** A read on the writer's own connection is answered only after the writes that were sent before it. */
    @Override
    public void awaitWrite(Object key) {
        if (background != null) {
            byte[] bytes = cache == null
                    ? usualPrefix.getBytes(StandardCharsets.UTF_8)
                    : (byte[]) Objects.requireNonNull(
                            ReflectionUtils.invokeMethod(SERIALIZE_KEY, cache, keyInRedis(cache, key)));
            background
                    .retrieve(name, bytes)
                    .handle((value, failure) -> true)
                    .completeOnTimeout(false, LONGEST_WAIT_MILLIS, TimeUnit.MILLISECONDS)
                    .join();
        }
    }

    /** In the background a clear takes several commands, so the twin that waits is called, unless a subclass has its own. */
    @Override
    public void clear() {
        if (background != null
                && cache != null
                && ClassUtils.getMethod(cache.getClass(), "clear").getDeclaringClass() == RedisCache.class) {
            cache.invalidate();
        } else {
            super.clear();
        }
    }
}
