package io.stampede.spring.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.Mode;
import io.stampede.StampedeSafe;
import io.stampede.fixture.App;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Node;
import io.stampede.testing.PostgresServer;
import io.stampede.testing.Slow;
import io.stampede.testing.Slowest;
import java.sql.ResultSet;
import java.util.function.LongSupplier;
import org.junit.jupiter.api.Test;
import org.springframework.boot.jdbc.autoconfigure.DataSourceTransactionManagerAutoConfiguration;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.core.StatementCallback;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** The less usual ways in which a value enters or leaves a cache with {@code evict-on-write}. None may outlive a write. */
@Slow
class OldValueRoutesTest extends FleetTest {

    static class Rows {
        @StampedeSafe(name = "rows", key = "#key", evictOnWrite = true)
        public long get(String key, LongSupplier load) {
            return load.getAsLong();
        }
    }

    @EnableCaching
    static class SpringRows {
        @Bean
        static CacheManager cacheManager(Environment environment, RedisConnectionFactory redis) {
            return environment.getProperty("shared", Boolean.class, false)
                    ? RedisCacheManager.builder(redis)
                            .cacheDefaults(RedisCacheConfiguration.defaultCacheConfig()
                                    .prefixCacheNameWith(environment.getProperty("spring.application.name")))
                            .build()
                    : new ConcurrentMapCacheManager();
        }

        @Cacheable(cacheNames = "watched", key = "'one'")
        public long get(LongSupplier load) {
            return load.getAsLong();
        }

        @Cacheable(
                cacheNames = {"plain", "watched"},
                key = "'one'")
        public long getIntoBoth(LongSupplier load) {
            return load.getAsLong();
        }

        @CachePut(cacheNames = "watched", key = "'one'")
        public long put(long value) {
            return value;
        }
    }

    private Node node;
    private JdbcTemplate jdbc;

    private void start(Depot depot, App app) {
        node = depot.withJdbc(app)
                .autoConfigured(DataSourceTransactionManagerAutoConfiguration.class)
                .start();
        jdbc = node.bean(JdbcTemplate.class);
    }

    private SpringRows startAdopted(String... properties) {
        start(
                Depot.onH2(),
                app(Mode.LEASE, SpringRows.class)
                        .properties(
                                "stampede.caches.plain.adopt=true",
                                "stampede.caches.watched.adopt=true",
                                "stampede.caches.watched.evict-on-write=true")
                        .properties(properties));
        return node.bean(SpringRows.class);
    }

    private long price() {
        return jdbc.queryForObject("select version from price where id = 1", Long.class);
    }

    private long cachedPrice() {
        return node.bean(Rows.class).get("price", this::price);
    }

    private void raise() {
        jdbc.update("update price set version = version + 1");
    }

    private void inTransaction(Runnable work) {
        new TransactionTemplate(node.bean(PlatformTransactionManager.class)).executeWithoutResult(status -> work.run());
    }

    @Test
    void aValueThatWasPut() {
        start(Depot.onH2(), app(Rows.class));
        node.cache("rows").put("price", price());

        raise();

        assertThat(cachedPrice()).isEqualTo(1);
    }

    @Test
    void aValueThatWasPutIntoAnAdoptedCache() {
        SpringRows rows = startAdopted();
        rows.put(price());

        raise();

        assertThat(rows.get(this::price)).isEqualTo(1);
    }

    @Test
    void aValueThatWasLoadedForAnotherAdoptedCache() {
        SpringRows rows = startAdopted();
        rows.getIntoBoth(this::price);

        raise();

        assertThat(rows.get(this::price)).isEqualTo(1);
    }

    @Test
    void anAdoptedCachesNearCopyInTheWritingTransaction() {
        SpringRows rows = startAdopted("shared=true", "stampede.caches.watched.near-cache=true");
        await().until(() -> {
            rows.get(this::price);
            return node.engine("watched").backend().status().servesNearCopies()
                    && node.bean(CacheManager.class).getCache("watched").get("one") != null;
        });
        rows.get(this::price);

        inTransaction(() -> {
            raise();
            assertThat(rows.get(this::price)).isEqualTo(1);
        });
    }

    @Test
    void aLookUpInTheWritingTransaction() {
        start(Depot.onH2(), app(Rows.class));
        cachedPrice();

        inTransaction(() -> {
            assertThat(node.cache("rows").getIfPresent("price")).isNotNull();
            raise();
            assertThat(node.cache("rows").getIfPresent("price")).isNull();
        });
    }

    @Test
    void aWriteDuringAnotherManagersTransaction() {
        start(Depot.onH2(), app(Rows.class));
        TransactionTemplate other =
                new TransactionTemplate(new DataSourceTransactionManager(new DriverManagerDataSource("jdbc:h2:mem:")));

        inTransaction(() -> {
            other.executeWithoutResult(status -> raise());
            assertThat(call(this::cachedPrice).get()).isZero();
        });

        assertThat(cachedPrice()).isEqualTo(1);
    }

    @Test
    @Slowest
    void rowsThatAreAStatementsSecondResult() {
        start(new Depot(closing(PostgresServer.start()).jdbcUrl()), app(Rows.class));
        StatementCallback<Long> second = statement -> {
            statement.execute("set time zone 'UTC'; select version from price where id = 1");
            statement.getMoreResults();
            try (ResultSet rows = statement.getResultSet()) {
                rows.next();
                return rows.getLong(1);
            }
        };
        LongSupplier load =
                () -> jdbc.execute(second) + jdbc.queryForObject("select max(version) from label", Long.class);
        node.bean(Rows.class).get("sum", load);

        raise();

        assertThat(node.bean(Rows.class).get("sum", load)).isEqualTo(1);
    }
}
