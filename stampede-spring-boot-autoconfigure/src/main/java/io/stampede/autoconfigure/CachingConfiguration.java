package io.stampede.autoconfigure;

import io.stampede.Stampede;
import io.stampede.bootstrap.AnnotatedBeans;
import io.stampede.bootstrap.CachedMethodRegistry;
import io.stampede.bootstrap.StampedeAdvisor;
import io.stampede.concurrent.SystemTime;
import io.stampede.concurrent.Time;
import io.stampede.context.ContextPropagator;
import io.stampede.context.KeyScopes;
import io.stampede.engine.Caches;
import io.stampede.engine.Telemetry;
import io.stampede.facade.CacheManagerBridge;
import io.stampede.facade.DefaultStampede;
import io.stampede.intercept.InterceptorContext;
import io.stampede.store.Backend;
import io.stampede.transaction.TransactionListenerRegistrar;
import io.stampede.transaction.Transactions;
import java.util.function.Supplier;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Role;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.util.function.SingletonSupplier;

/** The beans that cache. Post-processors and the advisor come early, so they fetch all else only when they need it. */
@Configuration(proxyBeanMethods = false)
@Conditional(OnEnabled.class)
@Import(ProxyCreatorRegistrar.class)
@Role(BeanDefinition.ROLE_INFRASTRUCTURE)
class CachingConfiguration {

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static AnnotatedBeans stampedeAnnotatedBeans() {
        return new AnnotatedBeans();
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static StampedeAdvisor stampedeAdvisor(
            AnnotatedBeans names, ObjectProvider<CachedMethodRegistry> registry, ConfigurableEnvironment environment) {
        return new StampedeAdvisor(
                names, once(registry), StampedeProperties.of(environment).order());
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static CacheManagerBridge stampedeCacheManagerBridge(ObjectProvider<CachedMethodRegistry> registry) {
        return new CacheManagerBridge(once(registry));
    }

    private static <T> Supplier<T> once(ObjectProvider<T> provider) {
        return SingletonSupplier.of(provider::getObject)::obtain;
    }

    @Bean
    @ConditionalOnMissingBean
    Time stampedeTime() {
        return new SystemTime();
    }

    /** Wrapped, or Spring Boot would bind the bean again. The advisor cannot use it: tests add properties after that is made. */
    record Bound(StampedeProperties properties) {}

    @Bean
    Bound stampedeBoundProperties(ConfigurableEnvironment environment) {
        return new Bound(StampedeProperties.of(environment));
    }

    @Bean
    CacheRuntime stampedeRuntime(Time time, ObjectProvider<Telemetry> telemetry, Bound bound) {
        return new CacheRuntime(
                time, telemetry.getIfAvailable(() -> Telemetry.NONE), UpstreamLimits.of(bound.properties()));
    }

    @Bean(destroyMethod = "")
    Caches stampedeCaches(CacheRuntime runtime) {
        return runtime.caches();
    }

    @Bean
    Transactions stampedeTransactions(Caches caches) {
        return new Transactions(caches);
    }

    @Bean
    CachedMethodRegistry stampedeMethodRegistry(
            ConfigurableListableBeanFactory beans,
            ConfigurableEnvironment environment,
            Bound bound,
            AnnotatedBeans names,
            CacheRuntime runtime,
            Transactions transactions,
            ObjectProvider<Telemetry> telemetry,
            ObjectProvider<SharedBackend> redis) {
        Caches caches = runtime.caches();
        ContextPropagator contextPropagator =
                new ContextPropagator(beans, telemetry.getIfAvailable(() -> Telemetry.NONE)::inCallersTrace);
        InterceptorContext interceptorContext = new InterceptorContext(
                beans,
                environment,
                caches,
                new KeyScopes(beans),
                transactions,
                contextPropagator,
                runtime.continuations());
        SharedBackend shared = redis.getIfAvailable();
        Supplier<Backend> join = shared == null || !shared.isAvailable() ? null : shared::join;
        return new CachedMethodRegistry(
                interceptorContext, names, new PropertyDefinitions(bound.properties(), caches, runtime.local(), join));
    }

    @Bean
    @ConditionalOnMissingBean
    Stampede stampede(CachedMethodRegistry registry) {
        return new DefaultStampede(registry);
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.transaction.ConfigurableTransactionManager")
    static class TransactionConfiguration {

        @Bean
        @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
        static TransactionListenerRegistrar stampedeTransactionListenerRegistrar(
                ObjectProvider<Transactions> transactions) {
            return new TransactionListenerRegistrar(once(transactions));
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.data.redis.connection.RedisConnectionFactory")
    static class RedisConfiguration {

        @Bean
        RedisNode stampedeRedisNode(
                ConfigurableListableBeanFactory beans, ConfigurableEnvironment environment, Bound bound, Time time) {
            return new RedisNode(beans, environment, bound.properties().redis(), time);
        }
    }
}
