package io.stampede.bootstrap;

import io.stampede.adopt.Adoption;
import io.stampede.annotation.Operation;
import io.stampede.bootstrap.selfcall.SelfInvocationCheck;
import io.stampede.context.KeyScopes;
import io.stampede.facade.SpringCacheCheck;
import io.stampede.intercept.CacheDefinitions;
import io.stampede.policy.SetupException;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/** Binds all annotated methods once the singletons exist, and stops start-up if the set-up cannot work. */
public final class StartupChecks implements SmartInitializingSingleton {

    private final ConfigurableListableBeanFactory beanFactory;
    private final AnnotatedBeans beans;
    private final CachedMethodRegistry registry;
    private final CacheDefinitions definitions;
    private final KeyScopes scopes;
    private final Adoption adoption;

    public StartupChecks(
            ConfigurableListableBeanFactory beanFactory,
            AnnotatedBeans beans,
            CachedMethodRegistry registry,
            CacheDefinitions definitions,
            KeyScopes scopes,
            Adoption adoption) {
        this.beanFactory = beanFactory;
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
        if (!replacesBeansForTest()) {
            new ProxyCheck(beanFactory, beans).run();
        }
        new SpringCacheCheck(beanFactory, registry).run();
        adoption.start();
        SelfInvocationCheck selfCalls = new SelfInvocationCheck(registry.all(), beanFactory::resolveEmbeddedValue);
        beans.all().stream()
                .map(AnnotatedBeans.Bean::type)
                .distinct()
                .forEach(type -> selfCalls.check(type, beans.operations(type)));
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
        for (String name : beanFactory.getBeanDefinitionNames()) {
            BeanDefinition definition = beanFactory.getBeanDefinition(name);
            Class<?> type =
                    definition.isAbstract() || !definition.isSingleton() ? null : beanFactory.getType(name, false);
            if (type != null && type.isInterface() && !Operation.isFrameworkClass(type)) {
                beanFactory.getBean(name);
            }
        }
    }

    /**
     * Whether a test replaces beans, as {@code @MockitoBean} does. A mock has none of the annotations of the bean that
     * it replaces, so that bean's caches may be missing.
     */
    private boolean replacesBeansForTest() {
        return beanFactory.containsBean("org.springframework.test.context.bean.override.internalBeanOverrideRegistry");
    }
}
