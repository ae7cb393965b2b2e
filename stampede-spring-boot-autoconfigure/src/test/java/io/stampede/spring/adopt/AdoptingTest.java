package io.stampede.spring.adopt;

import io.stampede.Mode;
import io.stampede.fixture.App;
import io.stampede.fixture.Database;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Node;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CacheConfig;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.annotation.Bean;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** A test of applications that have a {@code CacheManager} of their own, and adopt its caches with one line. */
abstract class AdoptingTest extends FleetTest {

    @EnableCaching
    static class Caching {
        @Bean
        PlatformTransactionManager transactionManager() {
            return new DataSourceTransactionManager(new DriverManagerDataSource("jdbc:h2:mem:"));
        }
    }

    @CacheConfig(cacheNames = "items")
    static class Items {

        private final Database database;

        Items(Database database) {
            this.database = database;
        }

        @Cacheable
        public String find(Object id) {
            return database.read(id);
        }

        @Cacheable(key = "#id")
        public <T> T load(Object id, Supplier<T> load) {
            return load.get();
        }

        @Cacheable(key = "#id")
        public CompletableFuture<String> future(Object id, CompletableFuture<String> result) {
            return result;
        }

        @Cacheable(key = "#id", sync = true)
        public CompletableFuture<String> syncedFuture(Object id, CompletableFuture<String> result) {
            return result;
        }

        @Cacheable(key = "#id")
        public Mono<String> mono(Object id, Mono<String> result) {
            return result;
        }

        @Cacheable(key = "#id", sync = true)
        public Mono<String> syncedMono(Object id, Mono<String> result) {
            return result;
        }

        @Cacheable(key = "#id")
        public <T> Flux<T> flux(Object id, Flux<T> result) {
            return result;
        }

        @CachePut(key = "#id")
        public <T> T put(Object id, T value) {
            return value;
        }

        @CacheEvict
        public void update(Object id) {
            database.write(id);
        }

        @CacheEvict
        public Mono<String> evictLater(Object id) {
            return Mono.just("evicted");
        }

        @CacheEvict(key = "#result[0]", condition = "#result.size() > 1")
        public Flux<String> evictFirstOfSeveral(String... ids) {
            return Flux.just(ids);
        }
    }

    static App adopting(App app, Function<BeanFactory, CacheManager> manager) {
        return app.with(Caching.class, Items.class)
                .properties("stampede.defaults.adopt=true")
                .prepared(context ->
                        context.registerBean("cacheManager", CacheManager.class, () -> manager.apply(context)));
    }

    App adopting(OwnCache kind) {
        return adopting(
                app(kind == OwnCache.REDIS ? Mode.LEASE : Mode.LOCAL),
                beans -> kind.manager(beans, prefix, Duration.ofMinutes(10)));
    }

    App adoptingRedis(UnaryOperator<RedisCacheConfiguration> settings) {
        return adopting(
                app(Mode.LEASE),
                beans -> RedisCacheManager.builder(beans.getBean(RedisConnectionFactory.class))
                        .cacheDefaults(settings.apply(
                                RedisCacheConfiguration.defaultCacheConfig().prefixCacheNameWith(prefix + "-own:")))
                        .build());
    }

    String keyInRedis(Object id) {
        return prefix + "-own:items::" + id;
    }

    static Items items(Node node) {
        return node.bean(Items.class);
    }

    static Cache own(Node node) {
        return node.bean(CacheManager.class).getCache("items");
    }

    static void inTransaction(Node node, Runnable work) {
        new TransactionTemplate(node.bean(PlatformTransactionManager.class)).executeWithoutResult(status -> work.run());
    }
}
