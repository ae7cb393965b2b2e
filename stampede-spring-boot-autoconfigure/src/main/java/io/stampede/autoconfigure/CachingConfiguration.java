package io.stampede.autoconfigure;

import io.stampede.Stampede;
import io.stampede.engine.Backend;
import io.stampede.engine.Caches;
import io.stampede.engine.Telemetry;
import io.stampede.engine.Time;
import io.stampede.intercept.BeanNames;
import io.stampede.intercept.CacheManagerBridge;
import io.stampede.intercept.Catalog;
import io.stampede.intercept.Contexts;
import io.stampede.intercept.DefaultStampede;
import io.stampede.intercept.Scopes;
import io.stampede.intercept.StampedeAdvisor;
import io.stampede.intercept.Wiring;
import io.stampede.intercept.transaction.TransactionStarts;
import io.stampede.intercept.transaction.Transactions;
import io.stampede.local.SystemTime;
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
    static BeanNames stampedeBeanNames() {
        return new BeanNames();
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static StampedeAdvisor stampedeAdvisor(
            BeanNames names, ObjectProvider<Catalog> catalog, ConfigurableEnvironment environment) {
        return new StampedeAdvisor(
                names, once(catalog), StampedeProperties.of(environment).order());
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static CacheManagerBridge stampedeCacheManagerBridge(ObjectProvider<Catalog> catalog) {
        return new CacheManagerBridge(once(catalog));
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
    Housekeeping stampedeHousekeeping(Time time, ObjectProvider<Telemetry> telemetry, Bound bound) {
        return new Housekeeping(
                time, telemetry.getIfAvailable(() -> Telemetry.NONE), UpstreamLimits.of(bound.properties()));
    }

    @Bean(destroyMethod = "")
    Caches stampedeCaches(Housekeeping housekeeping) {
        return housekeeping.caches();
    }

    @Bean
    Transactions stampedeTransactions(Caches caches) {
        return new Transactions(caches);
    }

    @Bean
    Catalog stampedeCatalog(
            ConfigurableListableBeanFactory beans,
            ConfigurableEnvironment environment,
            Bound bound,
            BeanNames names,
            Housekeeping housekeeping,
            Transactions transactions,
            ObjectProvider<Telemetry> telemetry,
            ObjectProvider<SharedBackend> redis) {
        Caches caches = housekeeping.caches();
        Contexts contexts = new Contexts(beans, telemetry.getIfAvailable(() -> Telemetry.NONE)::inCallersTrace);
        Wiring wiring = new Wiring(
                beans, environment, caches, new Scopes(beans), transactions, contexts, housekeeping.continuations());
        SharedBackend shared = redis.getIfAvailable();
        Supplier<Backend> join = shared == null || !shared.isAvailable() ? null : shared::join;
        return new Catalog(
                wiring, names, new PropertyDefinitions(bound.properties(), caches, housekeeping.local(), join));
    }

    @Bean
    @ConditionalOnMissingBean
    Stampede stampede(Catalog catalog) {
        return new DefaultStampede(catalog);
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.transaction.ConfigurableTransactionManager")
    static class TransactionConfiguration {

        @Bean
        @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
        static TransactionStarts stampedeTransactionStarts(ObjectProvider<Transactions> transactions) {
            return new TransactionStarts(once(transactions));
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
