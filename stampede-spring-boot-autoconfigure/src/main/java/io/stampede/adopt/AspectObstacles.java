package io.stampede.adopt;

import io.stampede.annotation.Operation;
import io.stampede.policy.Setting;
import io.stampede.policy.SetupException;
import java.util.IdentityHashMap;
import java.util.List;
import org.springframework.beans.BeansException;
import org.springframework.beans.factory.annotation.BeanFactoryAnnotationUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.AnnotationCacheOperationSource;
import org.springframework.cache.interceptor.CacheAspectSupport;
import org.springframework.cache.interceptor.CacheInterceptor;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.cache.interceptor.CacheOperationSource;
import org.springframework.cache.interceptor.CacheResolver;
import org.springframework.cache.interceptor.SimpleCacheResolver;
import org.springframework.cache.support.NoOpCacheManager;

/**
 * Checks that Spring's caching is set up in the stock way for one cache, so that Stampede can do what it would have done.
 *
 * @param methods those whose annotations name the cache; there is at least one
 * @param enabled whether the adopted cache would hold anything
 */
record AspectObstacles(
        String cache,
        List<Operation> methods,
        boolean enabled,
        AdoptedCaches adopted,
        ConfigurableListableBeanFactory beans) {

    void check() {
        List<CacheAspectSupport> aspects =
                beans.getBeanProvider(CacheAspectSupport.class).stream().toList();
        if (aspects.isEmpty()) {
            throw refusal(methods.get(0), "without @EnableCaching its annotations do nothing.", "Add @EnableCaching");
        }
        aspects.forEach(this::requireStock);
        IdentityHashMap<CacheManager, Operation> managers = new IdentityHashMap<>();
        for (Operation method : methods) {
            for (CacheOperation operation : method.adopted()) {
                if (operation.getCacheNames().contains(cache)
                        && operation.getCacheResolver().isEmpty()) {
                    managers.putIfAbsent(managerOf(method, operation, aspects.get(0)), method);
                }
            }
        }
        if (managers.size() > 1) {
            List<String> users =
                    managers.values().stream().map(Operation::toString).sorted().toList();
            throw new SetupException(
                    "Cache '" + cache + "' cannot be adopted, because " + String.join(" and ", users)
                            + " use it through different CacheManagers, so they mean different caches.",
                    "Give those caches different names.");
        }
        if (enabled && managers.keySet().stream().anyMatch(NoOpCacheManager.class::isInstance)) {
            throw refusal(
                    methods.get(0),
                    "its NoOpCacheManager, as from spring.cache.type=none, turns caching off.",
                    "Set " + Setting.ENABLED.of(cache) + "=false or stampede.enabled=false there too");
        }
    }

    private void requireStock(CacheAspectSupport aspect) {
        Operation method = methods.get(0);
        if (aspect.getClass().getName().startsWith("org.springframework.cache.aspectj.")) {
            throw refusal(
                    method,
                    "AspectJ weaves Spring's caching into its class, where no proxy can take it over.",
                    "Use @EnableCaching(mode = AdviceMode.PROXY)");
        }
        if (aspect.getClass() != CacheInterceptor.class) {
            throw refusal(method, "Stampede would skip " + aspect.getClass().getName() + ".", "Use Spring's own");
        }
        CacheOperationSource source = aspect.getCacheOperationSource();
        Class<?> expected = adopted.isEmpty() ? AnnotationCacheOperationSource.class : RemainingOperations.class;
        if (source == null || source.getClass() != expected) {
            throw refusal(
                    method,
                    "Spring's aspect does not read it from the CacheOperationSource bean of @EnableCaching.",
                    "Use that bean");
        }
    }

    private CacheManager managerOf(Operation method, CacheOperation operation, CacheAspectSupport aspect) {
        try {
            return findManager(method, operation, aspect);
        } catch (BeansException e) {
            throw refusal(method, "its CacheManager cannot be found (" + e.getMessage() + ").", "Declare that bean");
        }
    }

    private CacheManager findManager(Operation method, CacheOperation operation, CacheAspectSupport aspect) {
        if (!operation.getCacheManager().isEmpty()) {
            return BeanFactoryAnnotationUtils.qualifiedBeanOfType(
                    beans, CacheManager.class, operation.getCacheManager());
        }
        CacheResolver resolver = aspect.getCacheResolver();
        if (resolver == null) {
            // Spring's aspect has not started yet, and will then use this bean.
            return beans.getBean(CacheManager.class);
        }
        if (resolver.getClass() != SimpleCacheResolver.class) {
            throw refusal(
                    method,
                    "the cacheResolver " + resolver.getClass().getName() + " may choose another cache for each call.",
                    "Let the CachingConfigurer return a CacheManager instead");
        }
        return ((SimpleCacheResolver) resolver).getCacheManager();
    }

    private SetupException refusal(Operation method, String reason, String fix) {
        return new SetupException(
                "Cache '" + cache + "' cannot be adopted for " + method + ", because " + reason,
                fix + ", or do not adopt the cache.");
    }
}
