package io.stampede.facade;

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
 * Wraps every {@code CacheManager} bean, so that it returns Stampede's cache for a name that Stampede has. Otherwise a
 * {@code @CacheEvict} that is left over from {@code @Cacheable} would empty a cache that nobody reads.
 */
public final class CacheManagerBridge implements BeanPostProcessor {

    private final Supplier<DefaultStampede> stampede;

    public CacheManagerBridge(Supplier<DefaultStampede> stampede) {
        this.stampede = stampede;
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
                DefaultCache cache = stampede.get().find(wanted);
                if (cache != null) {
                    return cache.cache().policy().adopted() ? new AdoptedCache(cache) : new SpringCache(cache);
                }
            }
            Object result = call.proceed();
            if (call.getMethod().getName().equals("resetCaches")) {
                stampede.get().clearAll();
            }
            if (call.getMethod().getName().equals("getCacheNames") && result instanceof Collection<?> own) {
                Set<Object> names = new LinkedHashSet<>(own);
                names.addAll(stampede.get().cacheNames());
                return Collections.unmodifiableSet(names);
            }
            return result;
        });
        return proxy.getProxy(bean.getClass().getClassLoader());
    }
}
