package io.stampede.spring.cache;

import io.stampede.StampedeSafe;
import io.stampede.core.cache.NamedCache;
import io.stampede.core.policy.SetupException;
import io.stampede.spring.adopt.CacheSurvey;
import io.stampede.spring.method.BeanIndex;
import io.stampede.spring.method.CacheLookup;
import io.stampede.spring.method.Operation;
import io.stampede.spring.method.StartupCheck;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.cache.annotation.CacheConfig;
import org.springframework.cache.interceptor.AbstractCacheResolver;
import org.springframework.cache.interceptor.CacheAspectSupport;
import org.springframework.cache.interceptor.CacheEvictOperation;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.cache.interceptor.CacheResolver;
import org.springframework.cache.interceptor.CacheableOperation;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.util.ClassUtils;

/**
 * Checks Spring's cache annotations that name a Stampede cache. A {@code @CacheEvict} or {@code @CachePut} must really
 * reach that cache, and a {@code @Cacheable} is refused because its loads would have no protection.
 */
public record SpringCacheCheck(CacheLookup caches) implements StartupCheck {

    @Override
    public List<SetupException> problems(BeanIndex beans) {
        if (caches.all().isEmpty()) {
            return List.of();
        }
        List<SetupException> problems = new ArrayList<>();
        Map<String, List<CacheSurvey.Use>> survey = CacheSurvey.of(beans);
        if (!survey.isEmpty()) {
            beans.all().forEach(bean -> problems.addAll(lostNames(beans.classOf(bean.name()), survey)));
        }
        survey.forEach((name, uses) -> {
            NamedCache cache = caches.find(name);
            if (cache != null && !cache.policy().adopted()) {
                uses.stream()
                        .map(use -> problemOf(use.operation(), name, use.method(), beans.factory()))
                        .filter(Objects::nonNull)
                        .forEach(problems::add);
                cache.expectEvictions();
            }
        });
        return problems;
    }

    /** A ported method without a name leaves the cache of its class's {@code @CacheConfig}, and the writes to that miss it. */
    private static List<SetupException> lostNames(Class<?> type, Map<String, List<CacheSurvey.Use>> survey) {
        List<SetupException> problems = new ArrayList<>();
        for (Operation cached : Operation.allOf(type)) {
            StampedeSafe safe = cached.safe();
            CacheConfig config = safe != null && safe.name().isBlank()
                    ? AnnotatedElementUtils.findMergedAnnotation(type, CacheConfig.class)
                    : null;
            if (config == null) {
                continue;
            }
            for (String name : config.cacheNames()) {
                survey.getOrDefault(name, List.of()).stream()
                        .filter(use -> !(use.operation() instanceof CacheableOperation))
                        .findFirst()
                        .ifPresent(writer -> problems.add(new SetupException(
                                "@StampedeSafe on " + cached + " has no name, and does not take '" + name
                                        + "' from @CacheConfig. So the @CacheEvict or @CachePut on "
                                        + writer.methodName() + " would not reach its entries.",
                                "Set name = \"" + name + "\", or another name if its entries are to be apart.")));
            }
        }
        return problems;
    }

    private static @Nullable SetupException problemOf(
            CacheOperation operation, String cache, Method annotated, BeanFactory beans) {
        String method = ClassUtils.getQualifiedMethodName(annotated);
        if (operation instanceof CacheableOperation) {
            return new SetupException(
                    "@Cacheable on " + method + " names '" + cache + "', which is a Stampede cache.",
                    "Use @StampedeSafe there too, or give it another name. A cache cannot be both Stampede's and adopted.");
        }
        String problem =
                "The @CacheEvict or @CachePut on " + method + " names the Stampede cache '" + cache + "', but ";
        CacheAspectSupport aspect =
                beans.getBeanProvider(CacheAspectSupport.class).getIfUnique();
        if (aspect == null) {
            return new SetupException(
                    problem + "without @EnableCaching it does nothing.", "Use @StampedeEvict, or add @EnableCaching.");
        }
        boolean implicitKey = operation.getKey().isEmpty()
                && operation.getKeyGenerator().isEmpty()
                && !(operation instanceof CacheEvictOperation evict && evict.isCacheWide());
        if (implicitKey && annotated.isVarArgs()) {
            return new SetupException(
                    problem + "Spring spreads varargs out in its key, and Stampede keeps them as one array.",
                    "Use @StampedeEvict, or name the key with key=.");
        }
        if (!operation.getCacheManager().isEmpty()) {
            return null;
        }
        CacheResolver resolver = operation.getCacheResolver().isEmpty()
                ? aspect.getCacheResolver()
                : beans.getBean(operation.getCacheResolver(), CacheResolver.class);
        // A null resolver means that Spring's aspect will use the CacheManager bean, which CacheManagerBridge wraps.
        if (resolver != null && !isBridged(resolver, cache)) {
            return new SetupException(
                    problem + "its CacheResolver or CacheManager does not lead there.",
                    "Use @StampedeEvict, or resolve caches through a CacheManager that is a bean.");
        }
        return null;
    }

    private static boolean isBridged(CacheResolver resolver, String cache) {
        return resolver instanceof AbstractCacheResolver managed
                && managed.getCacheManager().getCache(cache) instanceof SpringCache;
    }
}
