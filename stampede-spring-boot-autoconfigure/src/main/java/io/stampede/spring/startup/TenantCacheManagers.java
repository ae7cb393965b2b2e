package io.stampede.spring.startup;

import io.stampede.spring.method.BeanIndex;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.cache.CacheManager;
import org.springframework.cache.interceptor.CacheAspectSupport;
import org.springframework.cache.interceptor.CacheResolver;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Finds the parts of Spring's caching that could choose an entry's place by the current tenant: managers, resolvers, caches,
 * Redis prefixes, key serializers and connection factories. Such a part is scoped, or its code reads a thread local. A manager
 * or resolver is there only to choose, so any code of the application's own counts.
 */
final class TenantCacheManagers implements TenantSource {

    /** The makers of stock managers. Any other library may be a company's own, and may know its tenants. */
    private static final Pattern STOCK = Pattern.compile("(java|jdk|org\\.springframework(?!\\.samples)|org\\.redisson"
            + "|com\\.hazelcast|org\\.infinispan|org\\.cache2k|org\\.ehcache|org\\.apache\\.ignite"
            + "|com\\.oracle\\.coherence|io\\.sentry)\\.");

    /** The scopes that give all callers the same instance at any one time, or that nothing resolves for each call. */
    static final Set<String> SHARED_SCOPES = Set.of("", "singleton", "prototype", "refresh", "application");

    /** The beans from which the search starts. The last two may outlive a manager that porting has removed. */
    private static final List<String> KINDS = List.of(
            CacheManager.class.getName(),
            CacheResolver.class.getName(),
            "org.springframework.data.redis.cache.RedisCacheConfiguration",
            "org.springframework.data.redis.connection.RedisConnectionFactory");

    /** The type of a field that holds one or many further parts. */
    private static final Pattern PART = Pattern.compile(".*org\\.springframework\\.[\\w.$]*"
            + "(Cache(Manager|Resolver|Configuration|KeyPrefix|Writer)?|SerializationPair"
            + "|Redis(ElementWriter|Serializer|ConnectionFactory))(<[^>]*>)?>?");

    @Override
    public @Nullable UnknownTenant find(BeanIndex beans) {
        List<String> choosers = new ArrayList<>();
        Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
        ClassLoader loader = beans.factory().getBeanClassLoader();
        for (String className : KINDS) {
            if (!ClassUtils.isPresent(className, loader)) {
                continue;
            }
            Class<?> kind = ClassUtils.resolveClassName(className, loader);
            for (String name : beans.factory().getBeanNamesForType(kind)) {
                String bean = kind.getSimpleName() + " '" + name + "'";
                String scope = beans.scopeOf(name);
                if (SHARED_SCOPES.contains(scope)) {
                    choosersIn(beans.factory().getBean(name), beans, seen)
                            .forEach(type -> choosers.add(bean + " (" + type + ")"));
                } else if (!ScopedProxyUtils.isScopedTarget(name)) {
                    choosers.add(bean + " (whose scope is '" + scope + "')");
                }
            }
        }
        // What a CachingConfigurer returns need not be a bean.
        beans.factory().getBeanProvider(CacheAspectSupport.class).stream()
                .flatMap(aspect -> choosersIn(aspect.getCacheResolver(), beans, seen).stream())
                .forEach(type -> choosers.add("CachingConfigurer's " + type));
        return choosers.isEmpty()
                ? null
                : new UnknownTenant(
                        "The " + String.join(" and the ", choosers) + " could be choosing caches by tenant.", null);
    }

    /** The classes that could be choosing by tenant, of this part or of those that it calls. */
    private static List<String> choosersIn(@Nullable Object candidate, BeanIndex beans, Set<Object> seen) {
        if (candidate == null || !seen.add(candidate)) {
            return List.of();
        }
        Object target = AopProxyUtils.getSingletonTarget(candidate);
        if (target != null) {
            return choosersIn(target, beans, seen);
        }
        Class<?> type = ClassUtils.getUserClass(candidate);
        boolean onlyChooses = candidate instanceof CacheManager || candidate instanceof CacheResolver;
        return hasOwnCode(type) && (onlyChooses || new ThreadLocalReads(beans, type).exist())
                ? List.of(type.getName())
                : delegatesOf(candidate).stream()
                        .flatMap(delegate -> choosersIn(delegate, beans, seen).stream())
                        .toList();
    }

    /** A subclass that only configures a stock manager, in its constructor or in a method with no result, has none. */
    private static boolean hasOwnCode(Class<?> type) {
        if (Proxy.isProxyClass(type)) {
            return false;
        }
        for (Method method : ReflectionUtils.getAllDeclaredMethods(type)) {
            if (!STOCK.matcher(method.getDeclaringClass().getName()).lookingAt()
                    && (method.getModifiers() & (Modifier.STATIC | Modifier.PRIVATE)) == 0
                    && method.getReturnType() != void.class
                    && !ReflectionUtils.isObjectMethod(method)) {
                return true;
            }
        }
        return false;
    }

    /** Stock classes such as {@code CompositeCacheManager} pass calls on to parts that only their fields show. */
    private static List<@Nullable Object> delegatesOf(Object stock) {
        List<@Nullable Object> delegates = new ArrayList<>();
        ReflectionUtils.doWithFields(
                stock.getClass(),
                field -> {
                    Object value = field.trySetAccessible() ? field.get(stock) : null;
                    value = value instanceof Map<?, ?> byName ? byName.values() : value;
                    delegates.addAll(value instanceof Collection<?> many ? many : Collections.singleton(value));
                },
                field -> PART.matcher(field.getGenericType().getTypeName()).matches()
                        && !field.getName().equals("valueSerializationPair"));
        return delegates;
    }
}
