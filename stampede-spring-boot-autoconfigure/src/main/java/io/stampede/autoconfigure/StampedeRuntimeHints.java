package io.stampede.autoconfigure;

import io.stampede.spring.method.ExpressionRoot;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.BindingReflectionHintsRegistrar;
import org.springframework.aot.hint.ExecutableMode;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.ReflectionHints;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.boot.context.properties.bind.BindableRuntimeHintsRegistrar;
import org.springframework.cache.Cache;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Names the resources that we read and the classes that we reach by reflection, for ahead-of-time processing. */
final class StampedeRuntimeHints implements RuntimeHintsRegistrar {

    private static final List<String> RESOURCES = List.of(
            "io/stampede/redis/*.lua",
            "io/stampede/monitor/endpoint/*.html",
            "io/stampede/monitor/endpoint/*.css",
            "io/stampede/monitor/endpoint/*.js",
            "io/stampede/monitor/endpoint/uplot/*");

    private static final String CAFFEINE = "com.github.benmanes.caffeine.cache.";

    /** Caffeine loads a cache class and a node class by name, for each combination of features. */
    private static final List<String> CAFFEINE_CLASSES = List.of(
            "SSMS", "PSMS", // maximum size
            "SSMSW", "PSWMS", // maximum size, expiry after write
            "WS", "FS", // weak keys
            "SI", "PW", // weak values
            "SIMW", "PWMW"); // weak values, maximum weight

    /** Their fields lead to a pool's metrics tracker, Lettuce's addresses, Jedis's slots and JPA's initializer. */
    private static final List<String> CLASSES_WITH_FIELDS_READ = List.of(
            "com.zaxxer.hikari.pool.PoolBase",
            "com.zaxxer.hikari.pool.PoolBase$MetricsTrackerDelegate",
            "org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory",
            "org.springframework.orm.jpa.AbstractEntityManagerFactoryBean",
            "redis.clients.jedis.UnifiedJedis");

    /** The application's own Caffeine. The build would move a text that names the whole package, as it does the one above. */
    private static final String OWN_CAFFEINE = String.join(".", "com.github", "benmanes", "caffeine.cache.");

    /** The methods that tell an adopted cache's keys and expiry, and how it writes. */
    private static final Map<String, Set<String>> METHODS_OF_ADOPTED_CACHES = Map.of(
            "org.springframework.cache.transaction.TransactionAwareCacheDecorator",
            Set.of("getTargetCache"),
            "org.springframework.data.redis.cache.RedisCache",
            Set.of("createCacheKey", "serializeCacheKey", "clear"),
            "org.springframework.data.redis.cache.RedisCacheWriter",
            Set.of("evictIfPresent"),
            OWN_CAFFEINE + "Cache",
            Set.of("policy"),
            OWN_CAFFEINE + "Policy",
            Set.of("expireAfterWrite"),
            OWN_CAFFEINE + "Policy$FixedExpiration",
            Set.of("getExpiresAfter"));

    @Override
    public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
        RESOURCES.forEach(hints.resources()::registerPattern);
        hints.reflection()
                .registerType(Cache.class, MemberCategory.INVOKE_PUBLIC_METHODS)
                .registerType(ExpressionRoot.class, MemberCategory.INVOKE_PUBLIC_METHODS)
                .registerType(ExpressionRoot.CacheName.class, MemberCategory.INVOKE_PUBLIC_METHODS);
        BindableRuntimeHintsRegistrar.forTypes(StampedeProperties.class).registerHints(hints, loader);
        // Binding needs only the constructors, but we also read the records' components by reflection.
        new BindingReflectionHintsRegistrar().registerReflectionHints(hints.reflection(), StampedeProperties.class);
        for (String name : CAFFEINE_CLASSES) {
            registerGenerated(hints.reflection(), ClassUtils.resolveClassName(CAFFEINE + name, loader));
        }
        for (String name : CLASSES_WITH_FIELDS_READ) {
            if (ClassUtils.isPresent(name, loader)) {
                ReflectionUtils.doWithFields(
                        ClassUtils.resolveClassName(name, loader), hints.reflection()::registerField);
            }
        }
        METHODS_OF_ADOPTED_CACHES.forEach((name, methods) -> {
            if (ClassUtils.isPresent(name, loader)) {
                Stream.of(ClassUtils.resolveClassName(name, loader).getDeclaredMethods())
                        .filter(method -> methods.contains(method.getName()))
                        .forEach(method -> hints.reflection().registerMethod(method, ExecutableMode.INVOKE));
            }
        });
        hints.reflection()
                .registerTypeIfPresent(
                        loader, "com.zaxxer.hikari.util.ConcurrentBag", MemberCategory.INVOKE_PUBLIC_METHODS);
    }

    /** Registers each field and constructor by itself, since Spring 6 and 7 share no member category for fields. */
    private static void registerGenerated(ReflectionHints hints, Class<?> generated) {
        for (Class<?> type = generated; type.getName().startsWith(CAFFEINE); type = type.getSuperclass()) {
            Stream.of(type.getDeclaredFields()).forEach(hints::registerField);
            Stream.of(type.getDeclaredConstructors())
                    .forEach(constructor -> hints.registerConstructor(constructor, ExecutableMode.INVOKE));
        }
    }
}
