package io.stampede.facade;

import io.stampede.annotation.Operation;
import io.stampede.engine.NamedCache;
import io.stampede.intercept.CacheLookup;
import io.stampede.policy.Setting;
import io.stampede.policy.SetupException;
import java.lang.reflect.Method;
import java.util.Collection;
import java.util.List;
import org.springframework.aop.framework.Advised;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.cache.annotation.AnnotationCacheOperationSource;
import org.springframework.cache.interceptor.AbstractCacheResolver;
import org.springframework.cache.interceptor.CacheAspectSupport;
import org.springframework.cache.interceptor.CacheEvictOperation;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.cache.interceptor.CacheOperationSource;
import org.springframework.cache.interceptor.CacheResolver;
import org.springframework.cache.interceptor.CacheableOperation;
import org.springframework.util.ClassUtils;

/**
 * Checks Spring's cache annotations that name a Stampede cache. A {@code @CacheEvict} or {@code @CachePut} must really
 * reach that cache, and a {@code @Cacheable} is refused because its loads would have no protection. {@code
 * CacheSurvey} checks those that name an adopted cache.
 */
public record SpringCacheCheck(ConfigurableListableBeanFactory beans, CacheLookup caches) {

    public void run() {
        if (caches.all().isEmpty()) {
            return;
        }
        TenantCheck.run(beans, caches.all());
        CacheOperationSource source = new AnnotationCacheOperationSource(false);
        for (String bean : beans.getBeanDefinitionNames()) {
            Class<?> declared = beans.getBeanDefinition(bean).isAbstract() ? null : beans.getType(bean, false);
            Object singleton = beans.getSingleton(bean);
            Class<?> type = singleton instanceof Advised proxy ? proxy.getTargetClass() : declared;
            for (Method method : type == null ? List.<Method>of() : Operation.methodsOf(type)) {
                Collection<CacheOperation> operations = source.getCacheOperations(method, type);
                for (CacheOperation operation : operations == null ? List.<CacheOperation>of() : operations) {
                    for (String name : operation.getCacheNames()) {
                        NamedCache cache = caches.find(name);
                        if (cache != null && !cache.policy().adopted()) {
                            check(operation, name, method);
                            cache.expectEvictions();
                        }
                    }
                }
            }
        }
    }

    private void check(CacheOperation operation, String cache, Method annotated) {
        String method = ClassUtils.getQualifiedMethodName(annotated);
        if (operation instanceof CacheableOperation) {
            throw new SetupException(
                    "@Cacheable on " + method + " names '" + cache + "', which is a Stampede cache.",
                    "Use @StampedeSafe there too, set " + Setting.ADOPT.of(cache) + "=true, or give it another name.");
        }
        String problem =
                "The @CacheEvict or @CachePut on " + method + " names the Stampede cache '" + cache + "', but ";
        CacheAspectSupport aspect =
                beans.getBeanProvider(CacheAspectSupport.class).getIfUnique();
        if (aspect == null) {
            throw new SetupException(
                    problem + "without @EnableCaching it does nothing.", "Use @StampedeEvict, or add @EnableCaching.");
        }
        boolean implicitKey = operation.getKey().isEmpty()
                && operation.getKeyGenerator().isEmpty()
                && !(operation instanceof CacheEvictOperation evict && evict.isCacheWide());
        if (implicitKey && annotated.isVarArgs()) {
            throw new SetupException(
                    problem + "Spring spreads varargs out in its key, and Stampede keeps them as one array.",
                    "Use @StampedeEvict, or name the key with key=.");
        }
        if (!operation.getCacheManager().isEmpty()) {
            return;
        }
        CacheResolver resolver = operation.getCacheResolver().isEmpty()
                ? aspect.getCacheResolver()
                : beans.getBean(operation.getCacheResolver(), CacheResolver.class);
        // A null resolver means that Spring's aspect will use the CacheManager bean, which CacheManagerBridge wraps.
        if (resolver != null && !isBridged(resolver, cache)) {
            throw new SetupException(
                    problem + "its CacheResolver or CacheManager does not lead there.",
                    "Use @StampedeEvict, or resolve caches through a CacheManager that is a bean.");
        }
    }

    private static boolean isBridged(CacheResolver resolver, String cache) {
        return resolver instanceof AbstractCacheResolver managed
                && managed.getCacheManager().getCache(cache) instanceof SpringCache;
    }
}
