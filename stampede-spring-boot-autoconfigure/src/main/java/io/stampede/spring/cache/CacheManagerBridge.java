package io.stampede.spring.cache;

import io.stampede.spring.adopt.AdoptingInterceptor;
import io.stampede.spring.adopt.Adoption;
import io.stampede.spring.adopt.Proxies;
import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.interceptor.CacheInterceptor;
import org.springframework.core.PriorityOrdered;

/**
 * Connects Spring's caching to Stampede. It replaces Spring's interceptor by an {@link AdoptingInterceptor}. If the
 * application uses Stampede, it also wraps each {@code CacheManager} bean, so that code which asks for a cache by name gets
 * Stampede's cache of that name, or an adopted one whose writes are coordinated.
 *
 * <p>Spring creates its interceptor along with the first proxy, so this post-processor must have priority.
 */
public final class CacheManagerBridge implements BeanPostProcessor, PriorityOrdered {

    private final BeanFactory beans;
    private final Supplier<DefaultStampede> stampede;
    private final Supplier<Adoption> adoption;
    private final BooleanSupplier isStampedeUsed;

    /** The singleton managers, by their proxies. The map is replaced and never changed. */
    private volatile IdentityHashMap<Object, CacheManager> targets = new IdentityHashMap<>();

    public CacheManagerBridge(
            BeanFactory beans,
            Supplier<DefaultStampede> stampede,
            Supplier<Adoption> adoption,
            BooleanSupplier isStampedeUsed) {
        this.beans = beans;
        this.stampede = stampede;
        this.adoption = adoption;
        this.isStampedeUsed = isStampedeUsed;
    }

    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean.getClass() == CacheInterceptor.class) {
            return new AdoptingInterceptor((CacheInterceptor) bean, beans, adoption, this::cacheForAnnotation);
        }
        if (!(bean instanceof CacheManager manager) || !isStampedeUsed.getAsBoolean()) {
            return bean;
        }
        Object proxy = Proxies.of(bean, this::intercept);
        if (beans.containsBean(name) && beans.isSingleton(name)) {
            remember(proxy, manager);
        }
        return proxy;
    }

    private synchronized void remember(Object proxy, CacheManager manager) {
        IdentityHashMap<Object, CacheManager> more = new IdentityHashMap<>(targets);
        more.put(proxy, manager);
        targets = more;
    }

    /** Every call of a method with Spring's annotations pays for this, so it goes past the proxy. */
    private @Nullable Cache cacheForAnnotation(CacheManager manager, String name) {
        DefaultCache own = stampede.get().find(name);
        return own != null
                ? new SpringCache(own)
                : targets.getOrDefault(manager, manager).getCache(name);
    }

    private @Nullable Object intercept(MethodInvocation call) throws Throwable {
        String method = call.getMethod().getName();
        if (method.equals("getCache")
                && call.getArguments().length == 1
                && call.getArguments()[0] instanceof String name) {
            DefaultCache own = stampede.get().find(name);
            Object found = own != null ? new SpringCache(own) : call.proceed();
            return own == null && found instanceof Cache cache ? adoption.get().forDirectUse(name, cache) : found;
        }
        if (method.equals("resetCaches")) {
            stampede.get().clearAll();
        }
        Object result = call.proceed();
        if (method.equals("getCacheNames") && result instanceof Collection<?> own) {
            Set<Object> names = new LinkedHashSet<>(own);
            return names.addAll(stampede.get().ownCacheNames()) ? Collections.unmodifiableSet(names) : result;
        }
        return result;
    }
}
