package io.stampede.bootstrap;

import io.stampede.KeyScope;
import io.stampede.annotation.BeanIndex;
import io.stampede.engine.NamedCache;
import io.stampede.policy.Setting;
import io.stampede.policy.SetupException;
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
import org.springframework.cache.CacheManager;
import org.springframework.cache.interceptor.CacheAspectSupport;
import org.springframework.cache.interceptor.CacheResolver;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Stops start-up if Spring's caching may be keeping tenants apart and Stampede would not. An application's own {@code
 * CacheManager} or {@code CacheResolver} can choose a cache by the current tenant, and Stampede never asks either.
 */
final class TenantCheck {

    /** The makers of stock managers. Any other library may be a company's own, and may know its tenants. */
    private static final Pattern STOCK = Pattern.compile("(java|jdk|org\\.springframework(?!\\.samples)|org\\.redisson"
            + "|com\\.hazelcast|org\\.infinispan|org\\.cache2k|org\\.ehcache|org\\.apache\\.ignite"
            + "|com\\.oracle\\.coherence|io\\.sentry)\\.");

    /** The scopes that give all callers the same instance at any one time, or that nothing resolves for each call. */
    private static final Set<String> SHARED_SCOPES = Set.of("", "singleton", "prototype", "refresh", "application");

    private final BeanIndex beans;
    private final Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());

    private TenantCheck(BeanIndex beans) {
        this.beans = beans;
    }

    /** Passes if there is a {@code KeyScope}, or if each of these caches is off, is adopted or has {@code scoped: false}. */
    static List<SetupException> problems(BeanIndex beans, Collection<NamedCache> caches) {
        List<String> undecided = caches.stream()
                .filter(cache -> cache.policy().enabled()
                        && cache.policy().scoped()
                        && !cache.policy().adopted())
                .map(NamedCache::name)
                .toList();
        if (undecided.isEmpty() || !beans.namesOf(KeyScope.class).isEmpty()) {
            return List.of();
        }
        String chooser = new TenantCheck(beans).findChooser();
        if (chooser != null) {
            return List.of(new SetupException(
                    chooser + " could be choosing caches by tenant. Stampede does not use it and there is no KeyScope,"
                            + " so all tenants would share the entries of " + undecided + ".",
                    "Declare a KeyScope bean that returns the current tenant. If all callers may share the entries, set "
                            + Setting.SCOPED.of(undecided.get(0)) + "=false, and likewise for each cache, or set"
                            + " stampede.defaults.scoped=false for all."));
        }
        return List.of();
    }

    private @Nullable String findChooser() {
        List<@Nullable Object> candidates = new ArrayList<>();
        for (Class<?> kind : List.of(CacheManager.class, CacheResolver.class)) {
            for (String name : beans.factory().getBeanNamesForType(kind)) {
                String scope = beans.scopeOf(name);
                if (!SHARED_SCOPES.contains(scope)) {
                    return "The " + kind.getSimpleName() + " '" + name + "', whose scope is '" + scope + "',";
                }
                candidates.add(beans.factory().getBean(name));
            }
        }
        // What a CachingConfigurer returns need not be a bean.
        beans.factory().getBeanProvider(CacheAspectSupport.class).forEach(aspect -> candidates.add(aspect.getCacheResolver()));
        return findAmong(candidates);
    }

    private @Nullable String findAmong(Collection<? extends @Nullable Object> candidates) {
        for (Object candidate : candidates) {
            if (!(candidate instanceof CacheManager || candidate instanceof CacheResolver) || !seen.add(candidate)) {
                continue;
            }
            Object target = AopProxyUtils.getSingletonTarget(candidate);
            Class<?> type = ClassUtils.getUserClass(candidate);
            if (target == null && hasOwnCode(type)) {
                return "The " + (candidate instanceof CacheManager ? "CacheManager " : "CacheResolver ")
                        + type.getName();
            }
            String chooser = findAmong(target == null ? delegatesOf(candidate) : List.of(target));
            if (chooser != null) {
                return chooser;
            }
        }
        return null;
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
