package io.stampede.autoconfigure;

import io.stampede.Mode;
import io.stampede.core.cache.Caches;
import io.stampede.core.cache.NamedCache;
import io.stampede.core.policy.Policy;
import io.stampede.core.store.Backend;
import io.stampede.spring.adopt.Adoption;
import io.stampede.spring.context.LazyBean;
import io.stampede.spring.jdbc.DataSourceWatcher;
import io.stampede.spring.jdbc.TableEvictions;
import io.stampede.spring.jdbc.TableReads;
import io.stampede.spring.method.BeanIndex;
import io.stampede.spring.startup.AnnotatedBeans;
import io.stampede.spring.startup.OffThreadMethods;
import io.stampede.spring.transaction.Transactions;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Role;

/** Declares the beans behind {@code evict-on-write}. They do nothing unless a cache has that setting. */
@Configuration(proxyBeanMethods = false)
@Conditional(OnEnabledCondition.class)
@Role(BeanDefinition.ROLE_INFRASTRUCTURE)
class JdbcConfiguration {

    private static final String WATCHER = "stampedeDataSourceWatcher";

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static TableEvictions stampedeTableEvictions(BeanIndex index, AnnotatedBeans annotated) {
        BeanFactory beans = index.factory();
        Supplier<Boolean> wanted =
                new LazyBean<>(() -> beans.getBean(SettingLookup.class).isTrueAnywhere(CacheProperties::evictOnWrite)
                        || annotated.anyEvictsOnWrite(index));
        return new TableEvictions(wanted::get, () -> {
            Caches caches = beans.getBean(Caches.class);
            return new TableEvictions.Engine(caches, beans.getBean(Transactions.class), fleet(beans, caches));
        });
    }

    /** A node that has opened no such cache may still write the tables that other nodes depend on. */
    private static @Nullable Backend fleet(BeanFactory beans, Caches caches) {
        SharedBackend shared = beans.getBeanProvider(SharedBackend.class).getIfAvailable();
        List<Policy> policies = caches.all().stream()
                .map(NamedCache::policy)
                .filter(Policy::evictOnWrite)
                .toList();
        boolean staysHere = caches.redis() == null
                && !policies.isEmpty()
                && policies.stream().allMatch(policy -> policy.mode() == Mode.LOCAL && !policy.fleetEvictions());
        if (shared == null || !shared.isAvailable() || staysHere) {
            return null;
        }
        Backend redis = shared.join();
        caches.add(redis);
        return redis;
    }

    @Bean
    TableReads stampedeTableReads(TableEvictions evictions, AnnotatedBeans annotated, BeanFactory beans) {
        return new TableReads(
                evictions,
                beans.containsBean(WATCHER) ? beans.getBean(WATCHER, DataSourceWatcher.class) : null,
                cache -> OffThreadMethods.find(cache, annotated, beans.getBean(Adoption.class)));
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.jdbc.datasource.DelegatingDataSource")
    static class WithSpringJdbc {
        @Bean(WATCHER)
        @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
        static DataSourceWatcher stampedeDataSourceWatcher(BeanIndex index, TableEvictions evictions) {
            return new DataSourceWatcher(index, evictions);
        }
    }
}
