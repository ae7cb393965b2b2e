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

/** Finds each {@code CacheManager} or {@code CacheResolver} that could choose a cache by the current tenant. */
final class TenantCacheManagers implements TenantSource {

    /** The makers of stock managers. Any other library may be a company's own, and may know its tenants. */
    private static final Pattern STOCK = Pattern.compile("(java|jdk|org\\.springframework(?!\\.samples)|org\\.redisson"
            + "|com\\.hazelcast|org\\.infinispan|org\\.cache2k|org\\.ehcache|org\\.apache\\.ignite"
            + "|com\\.oracle\\.coherence|io\\.sentry)\\.");

    /** The scopes that give all callers the same instance at any one time, or that nothing resolves for each call. */
    private static final Set<String> SHARED_SCOPES = Set.of("", "singleton", "prototype", "refresh", "application");

    @Override
    public @Nullable UnknownTenant find(BeanIndex beans) {
        List<String> choosers = new ArrayList<>();
        Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
        for (Class<?> kind : List.of(CacheManager.class, CacheResolver.class)) {
            for (String name : beans.factory().getBeanNamesForType(kind)) {
                String bean = kind.getSimpleName() + " '" + name + "'";
                String scope = beans.scopeOf(name);
                if (SHARED_SCOPES.contains(scope)) {
                    ownClassesIn(beans.factory().getBean(name), seen)
                            .forEach(type -> choosers.add(bean + " (" + type + ")"));
                } else if (!ScopedProxyUtils.isScopedTarget(name)) {
                    choosers.add(bean + " (whose scope is '" + scope + "')");
                }
            }
        }
        // What a CachingConfigurer returns need not be a bean.
        beans.factory().getBeanProvider(CacheAspectSupport.class).stream()
                .flatMap(aspect -> ownClassesIn(aspect.getCacheResolver(), seen).stream())
                .forEach(type -> choosers.add("CachingConfigurer's " + type));
        return choosers.isEmpty()
                ? null
                : new UnknownTenant(
                        "The " + String.join(" and the ", choosers) + " could be choosing caches by tenant.", null);
    }

    /** The classes with code of the application's own, of this manager or resolver or of those that it calls. */
    private static List<String> ownClassesIn(@Nullable Object candidate, Set<Object> seen) {
        if (!(candidate instanceof CacheManager || candidate instanceof CacheResolver) || !seen.add(candidate)) {
            return List.of();
        }
        Object target = AopProxyUtils.getSingletonTarget(candidate);
        if (target != null) {
            return ownClassesIn(target, seen);
        }
        Class<?> type = ClassUtils.getUserClass(candidate);
        return hasOwnCode(type)
                ? List.of(type.getName())
                : delegatesOf(candidate).stream()
                        .flatMap(delegate -> ownClassesIn(delegate, seen).stream())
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

    /** Stock classes such as {@code CompositeCacheManager} pass calls on to managers that only their fields show. */
    private static List<@Nullable Object> delegatesOf(Object stock) {
        List<@Nullable Object> delegates = new ArrayList<>();
        ReflectionUtils.doWithFields(
                stock.getClass(),
                field -> {
                    Object value = field.trySetAccessible() ? field.get(stock) : null;
                    delegates.addAll(value instanceof Collection<?> many ? many : Collections.singleton(value));
                },
                field -> field.getGenericType().getTypeName().matches(".*Cache(Manager|Resolver)>?"));
        return delegates;
    }
}
