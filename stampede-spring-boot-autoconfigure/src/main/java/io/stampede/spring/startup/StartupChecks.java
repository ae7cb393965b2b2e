package io.stampede.spring.startup;

import io.stampede.core.policy.SetupException;
import io.stampede.spring.adopt.Adoption;
import io.stampede.spring.cache.SpringCacheCheck;
import io.stampede.spring.call.CacheDefinitions;
import io.stampede.spring.context.KeyScopes;
import io.stampede.spring.method.BeanIndex;
import io.stampede.spring.method.StartupCheck;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.beans.factory.SmartInitializingSingleton;

/** Binds all annotated methods once the singletons exist, and stops start-up if the set-up cannot work. */
public final class StartupChecks implements SmartInitializingSingleton {

    private final BeanIndex index;
    private final AnnotatedBeans beans;
    private final CachedMethodRegistry registry;
    private final CacheDefinitions definitions;
    private final KeyScopes scopes;
    private final Adoption adoption;

    public StartupChecks(
            BeanIndex index,
            AnnotatedBeans beans,
            CachedMethodRegistry registry,
            CacheDefinitions definitions,
            KeyScopes scopes,
            Adoption adoption) {
        this.index = index;
        this.beans = beans;
        this.registry = registry;
        this.definitions = definitions;
        this.scopes = scopes;
        this.adoption = adoption;
    }

    @Override
    public void afterSingletonsInstantiated() {
        registry.bindAll();
        try {
            requireCacheNamesKnown();
        } catch (SetupException perhapsOfALazyBean) {
            createBeansOfUnknownClass();
            requireCacheNamesKnown();
        }
        scopes.requireUnique();
        List<TenantSource> tenants = Stream.concat(
                        index.factory().getBeanProvider(TenantSource.class).stream(),
                        Stream.of(new TenantCacheManagers()))
                .toList();
        requireNoProblems(List.of(
                replacesBeansForTest() ? unused -> List.of() : new ProxyCheck(beans),
                new TenantCheck(tenants, registry.all()),
                new SpringCacheCheck(registry)));
        registry.checkLaterCaches(caches -> new TenantCheck(tenants, caches));
        adoption.start();
        SelfInvocationCheck selfCalls = new SelfInvocationCheck(registry.all(), index.factory()::resolveEmbeddedValue);
        beans.all().stream().map(AnnotatedBeans.Bean::type).distinct().forEach(selfCalls::check);
    }

    /** Reports all problems at once, so that nobody has to restart for each. */
    private void requireNoProblems(List<StartupCheck> checks) {
        List<SetupException> problems =
                checks.stream().flatMap(check -> check.problems(index).stream()).toList();
        if (!problems.isEmpty()) {
            throw new SetupException(
                    problems.stream().map(SetupException::problem).distinct().collect(Collectors.joining("\n")),
                    problems.stream().map(SetupException::fix).distinct().collect(Collectors.joining("\n")));
        }
    }

    /** Checks the cache names that evictions and properties use. */
    private void requireCacheNamesKnown() {
        registry.checkEvictingMethods(method -> {
            if (replacesBeansForTest()) {
                method.allowMissingCaches();
            }
            method.check();
        });
        if (!replacesBeansForTest()) {
            definitions.requireAllUsed();
        }
    }

    /** A lazy bean that is declared by an interface shows its annotations, and so its caches, only once it exists. */
    private void createBeansOfUnknownClass() {
        index.all().stream()
                .filter(bean -> bean.mayHideAnnotations() && bean.source().isSingleton())
                .forEach(bean -> index.factory().getBean(bean.name()));
    }

    /**
     * Whether a test replaces beans, as {@code @MockitoBean} does. A mock has none of the annotations of the bean that
     * it replaces, so that bean's caches may be missing.
     */
    private boolean replacesBeansForTest() {
        return index.factory()
                .containsBean("org.springframework.test.context.bean.override.internalBeanOverrideRegistry");
    }
}
