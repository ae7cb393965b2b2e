package io.stampede.autoconfigure;

import io.stampede.Stampede;
import io.stampede.core.cache.Caches;
import io.stampede.core.cache.TableWatcher;
import io.stampede.core.cache.Telemetry;
import io.stampede.core.concurrent.SystemTime;
import io.stampede.core.concurrent.Time;
import io.stampede.core.load.ConnectionPools;
import io.stampede.monitor.changes.RefreshChecker;
import io.stampede.objects.copy.CopyRule;
import io.stampede.objects.copy.ValueCopier;
import io.stampede.spring.adopt.Adoption;
import io.stampede.spring.aop.EvictionAdvisor;
import io.stampede.spring.aop.StampedeAdvisor;
import io.stampede.spring.cache.CacheManagerBridge;
import io.stampede.spring.cache.DefaultStampede;
import io.stampede.spring.call.AnswerExceptions;
import io.stampede.spring.call.CacheDefinitions;
import io.stampede.spring.call.CurrentCaller;
import io.stampede.spring.call.InterceptorFactory;
import io.stampede.spring.context.ContextPropagator;
import io.stampede.spring.context.KeyScopes;
import io.stampede.spring.context.LazyBean;
import io.stampede.spring.context.SingletonBeans;
import io.stampede.spring.method.BeanIndex;
import io.stampede.spring.startup.AnnotatedBeans;
import io.stampede.spring.startup.CachedMethodRegistry;
import io.stampede.spring.startup.StartupChecks;
import io.stampede.spring.transaction.HikariPools;
import io.stampede.spring.transaction.PersistenceContexts;
import io.stampede.spring.transaction.TransactionListenerRegistrar;
import io.stampede.spring.transaction.Transactions;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.springframework.aop.config.AopConfigUtils;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.context.annotation.Role;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.type.AnnotationMetadata;
import org.springframework.util.ClassUtils;

/**
 * Declares the beans that do the caching. Spring creates the post-processors and the advisor before ordinary beans, so
 * they fetch their dependencies on first use. Otherwise those would be created too early to be post-processed.
 */
@Configuration(proxyBeanMethods = false)
@Conditional(OnEnabledCondition.class)
@Import(CachingConfiguration.ProxyCreatorRegistrar.class)
@Role(BeanDefinition.ROLE_INFRASTRUCTURE)
class CachingConfiguration {

    private static final String HIKARI = "com.zaxxer.hikari.HikariDataSource";

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static BeanIndex stampedeBeanIndex(ConfigurableListableBeanFactory beans) {
        return new BeanIndex(beans);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static AnnotatedBeans stampedeAnnotatedBeans() {
        return new AnnotatedBeans();
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static StampedeAdvisor stampedeAdvisor(
            ObjectProvider<CachedMethodRegistry> registry, ConfigurableEnvironment environment) {
        return new StampedeAdvisor(
                interceptorsIn(registry),
                new PropertyBinder(environment).bindUnnamed().order());
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static EvictionAdvisor stampedeEvictionAdvisor(ObjectProvider<CachedMethodRegistry> registry) {
        return new EvictionAdvisor(interceptorsIn(registry));
    }

    /** An advisor exists before most beans do, so it fetches the registry only on a method's first call. */
    private static Function<MethodInvocation, MethodInterceptor> interceptorsIn(
            ObjectProvider<CachedMethodRegistry> provider) {
        Supplier<CachedMethodRegistry> registry = new LazyBean<>(provider::getObject);
        return invocation -> registry.get().interceptorFor(invocation);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static CacheManagerBridge stampedeCacheManagerBridge(
            ConfigurableListableBeanFactory beans, ConfigurableEnvironment environment) {
        // The bridge does not use the Stampede bean, because the application may have replaced that with its own.
        Supplier<DefaultStampede> stampede = new LazyBean<>(() -> new DefaultStampede(
                beans.getBean(CachedMethodRegistry.class),
                beans.getBean(Adoption.class),
                beans.getBean(CurrentCaller.class)));
        return new CacheManagerBridge(beans, stampede, new LazyBean<>(() -> beans.getBean(Adoption.class)), () -> {
            StampedeProperties properties = StampedeProperties.of(environment);
            return !properties.caches().isEmpty()
                    || Boolean.TRUE.equals(properties.defaults().adopt())
                    || beans.getBean(AnnotatedBeans.class).mayHaveAny(beans.getBean(BeanIndex.class));
        });
    }

    @Bean
    @ConditionalOnMissingBean
    Time stampedeTime() {
        return new SystemTime();
    }

    /**
     * Holds the properties. As a bean of their own, Spring Boot would bind them a second time. The advisor binds its
     * own copy, because it is created before a test has added its dynamic properties.
     */
    @Bean
    SettingLookup stampedeSettings(ConfigurableEnvironment environment) {
        return new SettingLookup(StampedeProperties.of(environment));
    }

    @Bean
    ValueCopier stampedeValueCopier(ObjectProvider<CopyRule> rules, ConfigurableListableBeanFactory beans) {
        return new ValueCopier(new LazyBean<>(() -> rules.orderedStream().toList()), new SingletonBeans(beans));
    }

    @Bean
    CacheRuntime stampedeRuntime(
            Time time,
            ObjectProvider<Telemetry> telemetry,
            ValueCopier copier,
            SettingLookup settings,
            ObjectProvider<PersistenceContexts> contexts,
            TableWatcher tables,
            BeanIndex beans) {
        BooleanSupplier heldBySession = contexts.getIfAvailable(() -> PersistenceContexts.NONE)::holdConnection;
        ConnectionPools pools = ClassUtils.isPresent(HIKARI, CachingConfiguration.class.getClassLoader())
                ? new HikariPools(beans, heldBySession)
                : heldBySession::getAsBoolean;
        AnswerExceptions answers = new AnswerExceptions(
                settings.properties().answerExceptions(), beans.factory().getBeanClassLoader());
        CacheRuntime runtime = new CacheRuntime(time, allOf(telemetry), copier, answers, pools, settings.properties());
        runtime.caches().watchTablesWith(tables);
        return runtime;
    }

    private static Telemetry allOf(ObjectProvider<Telemetry> beans) {
        return new CompositeTelemetry(beans.orderedStream().toList());
    }

    @Bean
    RefreshChecker stampedeRefreshChecker(Time time, ValueCopier copier) {
        return new RefreshChecker(time, copier::isBean);
    }

    @Bean(destroyMethod = "")
    Caches stampedeCaches(CacheRuntime runtime) {
        return runtime.caches();
    }

    @Bean
    Transactions stampedeTransactions(
            Caches caches, ObjectProvider<PersistenceContexts> contexts, ConfigurableListableBeanFactory beans) {
        return new Transactions(caches, contexts.getIfAvailable(() -> PersistenceContexts.NONE), beans);
    }

    @Bean
    KeyScopes stampedeKeyScopes(ConfigurableListableBeanFactory beans) {
        return new KeyScopes(beans);
    }

    @Bean
    ContextPropagator stampedeContextPropagator(
            ConfigurableListableBeanFactory beans, ObjectProvider<Telemetry> telemetry, Transactions transactions) {
        return new ContextPropagator(beans, allOf(telemetry)::inCallersTrace, transactions.contexts()::ownFilters);
    }

    @Bean
    CurrentCaller stampedeCurrentCaller(KeyScopes scopes, Transactions transactions, ContextPropagator propagator) {
        return new CurrentCaller(scopes, transactions, propagator);
    }

    @Bean
    CacheDefinitions stampedeCacheDefinitions(
            SettingLookup settings, CacheRuntime runtime, ObjectProvider<SharedBackend> redis) {
        SharedBackend shared = redis.getIfAvailable();
        return new DefaultCacheDefinitions(
                settings, runtime.caches(), runtime.local(), shared != null && shared.isAvailable() ? shared : null);
    }

    @Bean
    CachedMethodRegistry stampedeMethodRegistry(
            ConfigurableEnvironment environment,
            BeanIndex index,
            AnnotatedBeans annotated,
            CacheDefinitions definitions,
            CacheRuntime runtime,
            CurrentCaller caller,
            ValueCopier copier) {
        InterceptorFactory factory = new InterceptorFactory(
                index, environment, definitions, caller, runtime.continuations(), runtime.warmer(), copier);
        return new CachedMethodRegistry(annotated, index, factory, definitions, runtime.caches());
    }

    @Bean
    Adoption stampedeAdoption(
            ConfigurableListableBeanFactory beans,
            SettingLookup settings,
            CacheRuntime runtime,
            ObjectProvider<SharedBackend> redis,
            CachedMethodRegistry registry,
            Transactions transactions,
            ContextPropagator propagator,
            ValueCopier copier) {
        SharedBackend shared = redis.getIfAvailable();
        return new Adoption(
                new DefaultAdoptionSettings(
                        settings,
                        runtime.caches(),
                        runtime.local(),
                        shared != null && shared.isAvailable() ? shared : null,
                        settings.isTrueAnywhere(CacheProperties::adopt)),
                registry,
                (name, cache) -> shared == null ? null : RedisCacheKind.of(name, cache),
                beans,
                transactions,
                propagator,
                copier,
                runtime.warmer(),
                runtime.continuations());
    }

    @Bean
    StartupChecks stampedeStartupChecks(
            BeanIndex beans,
            AnnotatedBeans annotated,
            CachedMethodRegistry registry,
            CacheDefinitions definitions,
            KeyScopes scopes,
            Adoption adoption) {
        return new StartupChecks(beans, annotated, registry, definitions, scopes, adoption);
    }

    @Bean
    @ConditionalOnMissingBean
    Stampede stampede(CachedMethodRegistry registry, Adoption adoption, CurrentCaller caller) {
        return new DefaultStampede(registry, adoption, caller);
    }

    /**
     * Registers an auto-proxy creator. Under {@code spring.aop.auto=false} there may be none, and our advisor would
     * then never be applied.
     */
    static final class ProxyCreatorRegistrar implements ImportBeanDefinitionRegistrar {

        @Override
        public void registerBeanDefinitions(AnnotationMetadata metadata, BeanDefinitionRegistry registry) {
            AopConfigUtils.registerAutoProxyCreatorIfNecessary(registry);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.transaction.ConfigurableTransactionManager")
    static class TransactionConfiguration {

        @Bean
        @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
        static TransactionListenerRegistrar stampedeTransactionListenerRegistrar(
                ObjectProvider<Transactions> transactions) {
            return new TransactionListenerRegistrar(new LazyBean<>(transactions::getObject));
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.data.redis.connection.RedisConnectionFactory")
    static class RedisConfiguration {

        @Bean
        RedisNode stampedeRedisNode(
                ConfigurableListableBeanFactory beans,
                ConfigurableEnvironment environment,
                SettingLookup settings,
                ValueCopier copier,
                Time time) {
            return new RedisNode(beans, environment, settings.properties().redis(), copier, time);
        }
    }
}
