package io.stampede.spring.adopt;

import io.stampede.KeyScope;
import io.stampede.StampedeCache;
import io.stampede.core.cache.NamedCache;
import io.stampede.core.policy.Setting;
import io.stampede.core.warm.Warmer;
import io.stampede.objects.copy.ValueCopier;
import io.stampede.spring.context.ContextPropagator;
import io.stampede.spring.context.LazyBean;
import io.stampede.spring.method.BeanIndex;
import io.stampede.spring.method.CacheLookup;
import io.stampede.spring.method.Operation;
import io.stampede.spring.transaction.Transactions;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.interceptor.CacheAspectSupport;
import org.springframework.cache.interceptor.CacheInterceptor;
import org.springframework.cache.interceptor.CacheableOperation;

/** Knows the application's adopted caches. It adopts each when it first sees the {@code Cache} object, and has no lock. */
public final class Adoption {

    private static final Log log = LogFactory.getLog(Adoption.class);

    /** Names may be made at run time, as for each tenant. Past this many, further ones are left to Spring. */
    private static final int MOST_NAMES = 10_000;

    final Transactions transactions;
    final ContextPropagator propagator;
    final ValueCopier copier;
    final Executor executor;

    private final AdoptionSettings settings;
    private final CacheLookup stampedeCaches;
    private final BiFunction<String, Cache, @Nullable CacheKind> redisKinds;
    private final ConfigurableListableBeanFactory beans;
    private final Warmer warmer;
    private final PutsInProgress puts = new PutsInProgress();
    private final Map<String, Optional<AdoptedName>> names = new ConcurrentHashMap<>();
    private final Supplier<Map<String, List<CacheSurvey.Use>>> uses;

    /**
     * @param redisKinds gives the kind of a cache of Spring Data Redis, and null for any other
     * @param executor where asynchronous calls go on after a wait
     */
    public Adoption(
            AdoptionSettings settings,
            CacheLookup stampedeCaches,
            BiFunction<String, Cache, @Nullable CacheKind> redisKinds,
            ConfigurableListableBeanFactory beans,
            Transactions transactions,
            ContextPropagator propagator,
            ValueCopier copier,
            Warmer warmer,
            Executor executor) {
        this.settings = settings;
        this.stampedeCaches = stampedeCaches;
        this.redisKinds = redisKinds;
        this.beans = beans;
        this.transactions = transactions;
        this.propagator = propagator;
        this.copier = copier;
        this.warmer = warmer;
        this.executor = executor;
        uses = new LazyBean<>(() -> CacheSurvey.of(beans.getBean(BeanIndex.class)));
    }

    boolean isUsed() {
        return settings.adoptsAny();
    }

    boolean isConfigured(String name) {
        return settings.adopts(name);
    }

    /** The uses of each cache that Spring's annotations name. The first call scans the beans. */
    public Map<String, List<CacheSurvey.Use>> uses() {
        return uses.get();
    }

    /** Whether the properties adopt this name, and it is not that of a {@code @StampedeSafe} or programmatic cache. */
    public boolean adopts(String name) {
        return isUsed() && named(name) != null;
    }

    private @Nullable AdoptedName named(String name) {
        Optional<AdoptedName> known = names.get(name);
        if (known == null && names.size() < MOST_NAMES) {
            NamedCache own = settings.adopts(name) ? stampedeCaches.find(name) : null;
            boolean adopted =
                    settings.adopts(name) && (own == null || own.policy().adopted());
            known = names.computeIfAbsent(name, unused -> adopted ? Optional.of(new AdoptedName()) : Optional.empty());
        }
        return known == null ? null : known.orElse(null);
    }

    /** The adopted form of a cache that was asked for by this name, or null if it is left to Spring. */
    @Nullable
    AdoptedCache adopt(String name, Cache cache) {
        AdoptedName named = named(name);
        AdoptedCache first = named == null ? null : named.first();
        if (first != null && first.cache == cache) {
            return first;
        }
        AdoptedCache direct = DirectCache.behind(cache);
        return named == null || direct != null ? direct : named.of(cache, found -> open(name, named, found));
    }

    private @Nullable AdoptedCache open(String name, AdoptedName named, Cache cache) {
        Cache target = AdoptedCache.targetOf(cache);
        if (CacheKind.needsNoProtection(target)) {
            return null;
        }
        CacheKind kind = Objects.requireNonNullElseGet(
                redisKinds.apply(name, target), () -> new CacheKind(name, target, settings.isDeclaredShared(name)));
        Records records = named.records.get(kind.isShared());
        if (records == null) {
            AdoptionSettings.AdoptedDefinition opened = settings.open(name, kind.isShared(), kind.expiry());
            Records made = new Records(opened, kind.isShared() ? null : kind.scope(), puts, warmer);
            Records kept = Objects.requireNonNullElse(named.records.putIfAbsent(kind.isShared(), made), made);
            records = kept;
            opened.cache().holdsValuesIn(change -> named.apply(kept, change));
            opened.cache().backend().confirmEvictionsAfter(() -> puts.ended(address -> true));
            uses().getOrDefault(name, List.of()).stream()
                    .filter(use -> use.operation() instanceof CacheableOperation)
                    .forEach(use -> opened.cache()
                            .add(new NamedCache.CacheMethod(use.methodName(), List.of(Object.class), false)));
        }
        return new AdoptedCache(cache, kind, records, this);
    }

    /** What {@code CacheManager.getCache} returns in place of this cache. */
    public Cache forDirectUse(String name, Cache cache) {
        AdoptedCache adopted = isUsed() ? adopt(name, cache) : null;
        return adopted == null ? cache : adopted.proxy.get();
    }

    /** The view for {@code Stampede.cache}, or null if no cache is adopted under this name. */
    public @Nullable StampedeCache stampedeCache(String name) {
        boolean known = uses().containsKey(name)
                || names.getOrDefault(name, Optional.empty())
                        .map(AdoptedName::first)
                        .isPresent()
                || settings.configuredNames().stream()
                        .anyMatch(each -> Setting.relaxed(each).equals(Setting.relaxed(name)));
        return known && adopts(name) && resolve(name) != null
                ? new AdoptedStampedeCache(() -> new DirectCache(Objects.requireNonNull(resolve(name))))
                : null;
    }

    /** Asks the manager each time, because its answer may depend on the caller's tenant. */
    private @Nullable AdoptedCache resolve(String name) {
        CacheManager manager = managerOf(name);
        Cache cache = manager == null ? null : manager.getCache(name);
        AdoptedName named = named(name);
        return cache != null ? adopt(name, cache) : named == null ? null : named.first();
    }

    /** The manager that the annotations use for this cache, or null if a resolver of the application's own chooses it. */
    private @Nullable CacheManager managerOf(String name) {
        for (CacheSurvey.Use use : uses().getOrDefault(name, List.of())) {
            if (!use.operation().getCacheResolver().isEmpty()) {
                return null;
            }
            if (beans.containsBean(use.operation().getCacheManager())) {
                return beans.getBean(use.operation().getCacheManager(), CacheManager.class);
            }
        }
        CacheAspectSupport aspect =
                beans.getBeanProvider(CacheInterceptor.class).getIfUnique();
        return aspect == null || aspect.getCacheResolver() == null
                ? beans.getBeanProvider(CacheManager.class).getIfUnique()
                : AdoptingInterceptor.managerOf(aspect.getCacheResolver());
    }

    /**
     * Checks the properties, and adopts the caches of stock managers, so that the endpoint lists them from the start. Any other
     * manager may need a request to answer.
     */
    public void start() {
        if (!isUsed()) {
            return;
        }
        List<String> annotated = uses().keySet().stream().filter(this::adopts).toList();
        Set<String> named = annotated.stream().map(Setting::relaxed).collect(Collectors.toSet());
        Set<String> own = stampedeCaches.all().stream()
                .filter(cache -> !cache.policy().adopted())
                .map(cache -> Setting.relaxed(cache.name()))
                .collect(Collectors.toSet());
        for (String name : settings.configuredNames()) {
            if (!own.contains(Setting.relaxed(name))) {
                settings.check(name);
                if (!named.contains(Setting.relaxed(name))) {
                    log.info("Cache '" + name + "' is adopted, and no annotation in this application names it.");
                }
            }
        }
        for (String name : annotated) {
            settings.check(name);
            CacheManager manager = managerOf(name);
            if (manager != null && Operation.isFrameworkClass(AopProxyUtils.ultimateTargetClass(manager))) {
                resolve(name);
            }
        }
        if (!annotated.isEmpty()
                && beans.getBeanProvider(CacheInterceptor.class).stream()
                        .noneMatch(AdoptingInterceptor.class::isInstance)) {
            log.warn("The loads of " + annotated
                    + " are not protected. That needs @EnableCaching in its default proxy mode.");
        }
        if (!annotated.isEmpty() && beans.getBeanNamesForType(KeyScope.class, true, false).length > 0) {
            log.warn("The KeyScope does not apply to the adopted caches " + annotated
                    + ". They keep tenants apart only if" + " their own CacheManager, prefix or keys do.");
        }
    }
}
