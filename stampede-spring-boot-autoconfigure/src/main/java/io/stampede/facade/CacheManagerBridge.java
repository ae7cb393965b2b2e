package io.stampede.facade;

import io.stampede.bootstrap.CachedMethodRegistry;
import io.stampede.engine.NamedCache;
import java.lang.reflect.Modifier;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.cache.CacheManager;

/**
 * Has every {@code CacheManager} answer with our cache for one of our names. Otherwise a leftover {@code @CacheEvict}
 * would empty a cache that nobody reads.
 */
public final class CacheManagerBridge implements BeanPostProcessor {

    private final Supplier<CachedMethodRegistry> registry;

    public CacheManagerBridge(Supplier<CachedMethodRegistry> registry) {
        this.registry = registry;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (!(bean instanceof CacheManager)) {
            return bean;
        }
        ProxyFactory proxy = new ProxyFactory(bean);
        proxy.setProxyTargetClass(!Modifier.isFinal(bean.getClass().getModifiers()));
        proxy.addAdvice((MethodInterceptor) call -> {
            if (call.getMethod().getName().equals("getCache")
                    && call.getArguments().length == 1
                    && call.getArguments()[0] instanceof String wanted) {
                NamedCache cache = registry.get().find(wanted);
                if (cache != null) {
                    return new SpringCache(
                            new DefaultCache(cache, registry.get().interceptorContext()));
                }
            }
            Object result = call.proceed();
            if (call.getMethod().getName().equals("getCacheNames") && result instanceof Collection<?> own) {
                Set<Object> names = new LinkedHashSet<>(own);
                registry.get().caches().forEach(cache -> names.add(cache.name()));
                return Collections.unmodifiableSet(names);
            }
            return result;
        });
        return proxy.getProxy(bean.getClass().getClassLoader());
    }
}
