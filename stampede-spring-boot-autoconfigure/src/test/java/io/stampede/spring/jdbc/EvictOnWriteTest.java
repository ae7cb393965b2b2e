package io.stampede.spring.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.mockito.Mockito.mock;

import com.zaxxer.hikari.HikariDataSource;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.r2dbc.spi.ConnectionFactory;
import io.stampede.Mode;
import io.stampede.StampedeSafe;
import io.stampede.core.cache.TableStats;
import io.stampede.core.store.Backend;
import io.stampede.fixture.App;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Gate;
import io.stampede.fixture.ManualTime;
import io.stampede.fixture.Node;
import io.stampede.fixture.Products;
import io.stampede.spring.jdbc.Depot.Price;
import io.stampede.spring.jdbc.Depot.Ratings;
import io.stampede.testing.RedisProxy;
import io.stampede.testing.Slow;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongSupplier;
import javax.sql.DataSource;
import org.h2.jdbc.JdbcConnection;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.jdbc.autoconfigure.DataSourceTransactionManagerAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.metrics.DataSourcePoolMetricsAutoConfiguration;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.annotation.Primary;
import org.springframework.core.env.Environment;
import org.springframework.dao.EmptyResultDataAccessException;
import org.springframework.data.jpa.repository.config.EnableJpaRepositories;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.repository.ListCrudRepository;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

@Slow
class EvictOnWriteTest extends FleetTest {

    static class Cached {
        @StampedeSafe(name = "rows", key = "#key", evictOnWrite = true)
        public long get(String key, LongSupplier load) {
            return load.getAsLong();
        }

        @StampedeSafe(name = "parallel", key = "0", evictOnWrite = true)
        public long partlyOnAnotherThread(LongSupplier here, LongSupplier there) {
            return here.getAsLong()
                    + CompletableFuture.supplyAsync(there::getAsLong).join();
        }
    }

    private final Depot depot = Depot.onH2();
    private final AtomicInteger loads = new AtomicInteger();

    private App jdbc(App app) {
        return depot.withJdbc(app).autoConfigured(DataSourceTransactionManagerAutoConfiguration.class);
    }

    private Node alone() {
        return jdbc(app(Cached.class)).start();
    }

    private static long query(Node node, String table) {
        return node.bean(JdbcTemplate.class)
                .queryForObject("select version from " + table + " where id = 1", Long.class);
    }

    private static void raise(Node node, String table) {
        node.bean(JdbcTemplate.class).update("update " + table + " set version = version + 1");
    }

    private long get(Node node, String key, LongSupplier load) {
        return node.bean(Cached.class).get(key, () -> {
            loads.incrementAndGet();
            return load.getAsLong();
        });
    }

    private long get(Node node, String table) {
        return get(node, table, () -> query(node, table));
    }

    private boolean isHit(Node node, String table) {
        int before = loads.get();
        get(node, table);
        return loads.get() == before;
    }

    /** In a fleet, the very first load of a table is not stored. */
    private void fill(Node node, String table) {
        await().until(() -> isHit(node, table));
    }

    private static TransactionTemplate transaction(Node node) {
        return new TransactionTemplate(node.bean(PlatformTransactionManager.class));
    }

    private String evictionsInRedis() {
        return sharedRedis().cli("HGET", prefix + ":{0}:nodes", "seq");
    }

    /** Writes until the node has learned that no cache depends on the table. */
    private void writeUntilRedisHearsNothing(Node node, String table) {
        await().until(() -> {
            String before = evictionsInRedis();
            raise(node, table);
            return evictionsInRedis().equals(before);
        });
    }

    @ParameterizedTest
    @EnumSource(names = {"LOCAL", "XFETCH", "LEASE"})
    void aWriteEvictsTheEntriesOfItsTableAndNoOthers(Mode mode) {
        List<Node> nodes = pair(jdbc(app(mode, Cached.class)));
        List.of("price", "offer", "rating").forEach(table -> fill(nodes.get(0), table));

        raise(nodes.get(1), "price");

        assertThat(get(nodes.get(0), "price")).isEqualTo(1);
        assertThat(get(nodes.get(0), "offer")).isEqualTo(1);
        assertThat(isHit(nodes.get(0), "price")).isTrue();
        assertThat(isHit(nodes.get(0), "rating")).isTrue();
    }

    @Test
    void aTransactionSeesItsOwnWritesAndOthersSeeThemAtTheCommit() {
        Node node = alone();
        get(node, "price");

        transaction(node).executeWithoutResult(status -> {
            raise(node, "price");
            assertThat(get(node, "price")).isEqualTo(1);
            status.setRollbackOnly();
        });
        assertThat(isHit(node, "price")).isTrue();

        transaction(node).executeWithoutResult(status -> {
            raise(node, "price");
            assertThat(call(() -> get(node, "price")).get()).isZero();
            assertThat(get(node, "stock")).isZero();
            raise(node, "stock");
            assertThat(get(node, "stock")).isEqualTo(1);
        });
        assertThat(get(node, "price")).isEqualTo(1);
        assertThat(get(node, "stock")).isEqualTo(1);
    }

    @EnableCaching
    static class Adopted {
        @Bean
        static CacheManager cacheManager(Environment environment, RedisConnectionFactory redis) {
            return environment.getProperty("shared", Boolean.class)
                    ? RedisCacheManager.builder(redis)
                            .cacheDefaults(RedisCacheConfiguration.defaultCacheConfig()
                                    .prefixCacheNameWith(environment.getProperty("spring.application.name")))
                            .build()
                    : new ConcurrentMapCacheManager();
        }

        @Cacheable(cacheNames = "adopted", key = "'one'")
        public long get(LongSupplier load) {
            return load.getAsLong();
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anAdoptedCacheIsEvictedByAnotherNodesWrite(boolean shared) {
        List<Node> nodes = pair(jdbc(app(Mode.LEASE, Adopted.class))
                .properties("shared=" + shared)
                .properties("stampede.caches.adopted.adopt=true", "stampede.caches.adopted.evict-on-write=true"));
        Node node = nodes.get(0);
        LongSupplier price = () -> node.bean(Adopted.class).get(() -> {
            loads.incrementAndGet();
            return query(node, "price");
        });
        await().until(() -> {
            int before = loads.get();
            assertThat(price.getAsLong()).isZero();
            return loads.get() == before;
        });

        transaction(node).executeWithoutResult(status -> {
            raise(node, "price");
            assertThat(price.getAsLong()).isEqualTo(1);
            status.setRollbackOnly();
        });
        assertThat(price.getAsLong()).isZero();
        raise(nodes.get(1), "price");

        assertThat(price.getAsLong()).isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"commit", "setAutoCommit", "text", "ddl", "unwrap", "updatable"})
    void everyWayToCommitOnAConnectionEvicts(String way) throws SQLException {
        Node node = alone();
        get(node, "price");

        try (Connection connection = node.bean(DataSource.class).getConnection()) {
            connection.setAutoCommit(false);
            Connection used = way.equals("unwrap") ? connection.unwrap(JdbcConnection.class) : connection;
            if (way.equals("updatable")) {
                ResultSet rows = used.createStatement(ResultSet.TYPE_FORWARD_ONLY, ResultSet.CONCUR_UPDATABLE)
                        .executeQuery("select * from price where id = 1");
                rows.next();
                rows.updateLong("version", 1);
                rows.updateRow();
            } else {
                used.createStatement().execute("update price set version = 1");
            }
            Statement statement = connection.createStatement();
            switch (way) {
                case "setAutoCommit" -> connection.setAutoCommit(true);
                case "text" -> statement.execute("commit");
                case "ddl" -> statement.execute("create table other (id int)");
                default -> statement.getConnection().commit();
            }

            assertThat(call(() -> get(node, "price")).get()).isEqualTo(1);
        }
    }

    @Test
    void aLoadThatReadsUncommittedRowsOutsideSpringsTransactionsIsNotStored() throws SQLException {
        Node node = alone();
        try (Connection connection = node.bean(DataSource.class).getConnection()) {
            connection.setAutoCommit(false);
            JdbcTemplate own = new JdbcTemplate(new SingleConnectionDataSource(connection, true));
            own.update("update price set version = 9");
            assertThat(get(node, "price", () -> own.queryForObject("select max(version) from price", Long.class)))
                    .isEqualTo(9);
            connection.rollback();
        }

        assertThat(get(node, "price")).isZero();
    }

    @Test
    void aLoadThatCatchesAnInnerLoadsFailureDependsOnItsTables() {
        Node node = alone();
        JdbcTemplate jdbc = node.bean(JdbcTemplate.class);
        LongSupplier inner = () -> jdbc.queryForObject("select version from price where id = 9", Long.class);
        LongSupplier outer = () -> {
            try {
                return query(node, "label") + get(node, "inner " + loads.get(), inner);
            } catch (EmptyResultDataAccessException missing) {
                return -1;
            }
        };
        assertThat(get(node, "outer", outer)).isEqualTo(-1);

        jdbc.update("insert into price values (9, 5)");

        assertThat(get(node, "outer", outer)).isEqualTo(5);
    }

    @Test
    void aLoadThatAddsARowToALogIsStillCached() {
        Node node = alone();
        get(node, "stock");

        get(node, "price", () -> {
            raise(node, "tally");
            return query(node, "price");
        });

        assertThat(isHit(node, "price")).isTrue();
    }

    @Test
    void aWriteOfATableThatNoCacheReadsSendsRedisNothing() {
        List<Node> nodes = pair(jdbc(app(Mode.LEASE, Cached.class)));
        fill(nodes.get(0), "price");
        writeUntilRedisHearsNothing(nodes.get(1), "stock");
        RedisProxy proxy = closing(new RedisProxy(sharedRedis()));
        Node writer =
                jdbc(app(Mode.LEASE, Cached.class)).onRedis(proxy.properties()).start();
        writeUntilRedisHearsNothing(writer, "stock");
        String before = evictionsInRedis();

        // Any script that names a table or its mark would be held, and its caller with it.
        proxy.holdConnectionThatSends("table");
        for (int i = 0; i < 100; i++) {
            raise(writer, "stock");
        }

        assertThat(evictionsInRedis()).isEqualTo(before);
        assertThat(writer.redis().awaitingReplay()).isZero();
        proxy.mend();
    }

    @Test
    void aSkippedWriteDuringATablesFirstLoadOnAnotherNodeLeavesNoOldEntry() {
        List<Node> nodes = pair(jdbc(app(Mode.LEASE, Cached.class)));
        writeUntilRedisHearsNothing(nodes.get(1), "stock");
        long before = query(nodes.get(0), "stock");
        Gate gate = database.holdNext();
        Caller<Long> slow = call(() -> get(nodes.get(0), "slow", () -> {
            long version = query(nodes.get(0), "stock");
            database.read("slow");
            return version;
        }));
        await().until(() -> database.running() == 1);

        String evictions = evictionsInRedis();
        raise(nodes.get(1), "stock");
        assertThat(evictionsInRedis()).isEqualTo(evictions);
        fill(nodes.get(0), "stock");
        gate.open();

        assertThat(slow.get()).isEqualTo(before);
        assertThat(get(nodes.get(0), "slow", () -> query(nodes.get(0), "stock")))
                .isEqualTo(before + 1);
        raise(nodes.get(1), "stock");
        assertThat(get(nodes.get(0), "stock")).isEqualTo(before + 2);
    }

    @Test
    void redisMayLoseTheMarksOfWatchedTables() {
        App app = jdbc(app(Mode.LEASE, Cached.class));
        Node reader = app.start();
        fill(reader, "price");
        sharedRedis()
                .cli("KEYS", prefix + ":*:e:stampede.tables:*")
                .lines()
                .forEach(key -> assertThat(sharedRedis().cli("DEL", key)).isEqualTo("1"));
        Node writer = app.start();

        writeUntilRedisHearsNothing(writer, "price");
        assertThat(get(reader, "price")).isEqualTo(query(reader, "price"));
        fill(reader, "price");
        raise(writer, "price");

        assertThat(get(reader, "price")).isEqualTo(query(reader, "price"));
    }

    @Test
    void aTableThatIsFirstReadInAnOutageIsWatchedAfterIt() {
        Node writer = jdbc(app(Mode.LEASE, Cached.class)).start();
        RedisProxy proxy = closing(new RedisProxy(sharedRedis()));
        Node reader = jdbc(app(Mode.LEASE, Cached.class))
                .onRedis(proxy.properties())
                .properties(
                        "stampede.caches.rows.mode=local",
                        "stampede.redis.outage-ttl=1h",
                        "stampede.redis.timeout=300ms")
                .start();
        writeUntilRedisHearsNothing(writer, "stock");
        proxy.holdAll();
        await().until(() -> reader.redis().state() == Backend.ConnectionState.DOWN);
        fill(reader, "stock");

        raise(writer, "stock");
        assertThat(get(reader, "stock")).isLessThan(query(reader, "stock"));
        proxy.mend();

        await().until(() -> get(reader, "stock") == query(reader, "stock"));
    }

    @Test
    void ddlThroughOneNodeChangesWhatAViewDependsOnForAll() {
        List<Node> nodes = pair(jdbc(app(Mode.LEASE, Cached.class)));
        fill(nodes.get(0), "offer");

        nodes.get(1).bean(JdbcTemplate.class).execute("create or replace view offer as select id, version from label");
        fill(nodes.get(0), "offer");
        raise(nodes.get(1), "label");

        assertThat(get(nodes.get(0), "offer")).isEqualTo(1);
    }

    @Test
    void anotherProgramsDdlIsNoticedWithinAMinute() {
        Node node = jdbc(app(Cached.class, ManualTime.class)).start();
        get(node, "offer");
        depot.outside.execute("create or replace view offer as select id, version + 5 as version from label");

        node.bean(ManualTime.class).advance(Duration.ofSeconds(61));
        query(node, "tally");
        assertThat(get(node, "offer")).isEqualTo(5);
        raise(node, "label");

        assertThat(get(node, "offer")).isEqualTo(6);
    }

    @Test
    void aReadThatASessionAnswersFromMemoryStillCounts() {
        Node node = depot.withAllLibraries(app(Cached.class)).start();
        Map<String, LongSupplier> sessions = Map.of(
                "price", () -> Price.find(node.bean(EntityManager.class), 1).version,
                "rating", () -> node.bean(Ratings.class).find(1));
        sessions.forEach((table, read) -> {
            LongSupplier load = () -> read.getAsLong() + query(node, "label");
            transaction(node).executeWithoutResult(status -> {
                assertThat(read.getAsLong()).isZero();
                get(node, table, load);
            });
            raise(node, "tally");
            assertThat(isHit(node, table)).isTrue();

            raise(node, table);
            assertThat(get(node, table, load)).isEqualTo(1);
        });

        // With no transaction, MyBatis keeps its session for the whole scope.
        TransactionTemplate scope = transaction(node);
        scope.setPropagationBehavior(TransactionDefinition.PROPAGATION_SUPPORTS);
        LongSupplier rating = sessions.get("rating");
        scope.executeWithoutResult(status -> {
            assertThat(rating.getAsLong()).isEqualTo(1);
            call(() -> node.bean(JdbcTemplate.class).update("update rating set version = 7"))
                    .get();
            assertThat(get(node, "scoped", rating)).isEqualTo(1);
        });
        assertThat(get(node, "scoped", rating)).isEqualTo(7);
    }

    @ParameterizedTest
    @ValueSource(strings = {"DELAYED_ACQUISITION_AND_HOLD", "DELAYED_ACQUISITION_AND_RELEASE_AFTER_TRANSACTION"})
    void soDoesOneOfASessionThatIsOpenInView(String connections) {
        Node node = depot.withAllLibraries(app(Cached.class))
                .properties("spring.jpa.properties.hibernate.connection.handling_mode=" + connections)
                .start();
        EntityManagerFactory factory = node.bean(EntityManagerFactory.class);
        LongSupplier load = () -> Price.find(node.bean(EntityManager.class), 1).version + query(node, "label");
        try (EntityManager session = factory.createEntityManager()) {
            TransactionSynchronizationManager.bindResource(factory, new EntityManagerHolder(session));
            transaction(node).executeWithoutResult(status -> Price.find(session, 1));
            get(node, "price", load);
        } finally {
            TransactionSynchronizationManager.unbindResource(factory);
        }
        assertThat(isHit(node, "price")).isTrue();

        raise(node, "price");

        assertThat(get(node, "price", load)).isEqualTo(1);
    }

    interface Prices extends ListCrudRepository<Price, Long> {
        @Override
        @StampedeSafe(name = "prices", ttl = "1h", evictOnWrite = true)
        Optional<Price> findById(Long id);
    }

    @EnableJpaRepositories(basePackageClasses = Prices.class, considerNestedRepositories = true)
    static class Repositories {}

    @Test
    void aRepositoryNeedsNoEvictingMethod() {
        Node node = depot.withAllLibraries(app(Repositories.class)).start();
        Prices prices = node.bean(Prices.class);
        prices.findById(1L);
        depot.outside.update("update price set version = 3");
        assertThat(prices.findById(1L).orElseThrow().version).isZero();

        transaction(node).executeWithoutResult(status -> prices.findById(1L).orElseThrow().version++);
        assertThat(prices.findById(1L).orElseThrow().version).isEqualTo(4);

        prices.deleteAll();
        assertThat(prices.findById(1L)).isEmpty();
    }

    @Test
    void aLoadWhoseSqlIsUnseenDependsOnEveryTable() {
        Node node = alone();
        LongSupplier elsewhere = () -> call(() -> query(node, "price")).get();
        LongSupplier partly = () ->
                node.bean(Cached.class).partlyOnAnotherThread(() -> query(node, "label"), () -> query(node, "price"));
        get(node, "price", elsewhere);
        assertThat(partly.getAsLong()).isZero();

        raise(node, "price");

        assertThat(get(node, "price", elsewhere)).isEqualTo(1);
        assertThat(partly.getAsLong()).isEqualTo(1);
        assertThat(node.engine("rows").tables().tables()).containsExactly(new TableStats.Table("(any table)", 1));
        assertThat(node.engine("parallel").tables().doubt()).contains("partlyOnAnotherThread", "another thread");
    }

    interface Hidden {
        long get();
    }

    static class HidingBeans {
        @Bean
        @Lazy
        Hidden hidden() {
            return new Hiding();
        }
    }

    static class Hiding implements Hidden {
        @Override
        @StampedeSafe(name = "hidden", evictOnWrite = true)
        public long get() {
            return 1;
        }
    }

    @Test
    void aSetUpWhoseSqlCannotBeSeenIsRefused() {
        assertThatThrownBy(app(Cached.class).properties("stampede.defaults.ttl=1h")::start)
                .hasStackTraceContaining("has evict-on-write, but the application has no DataSource");
        assertThatThrownBy(jdbc(app(Cached.class)).bean(ConnectionFactory.class, mock(ConnectionFactory.class))::start)
                .hasStackTraceContaining("uses R2DBC");
        assertThatThrownBy(
                        jdbc(app(Cached.class)).bean(DataSource.class, new DriverManagerDataSource(depot.url))::start)
                .hasStackTraceContaining("[dataSource] was made before Stampede could watch it");
        assertThatThrownBy(() ->
                        jdbc(app(HidingBeans.class)).start().bean(Hidden.class).get())
                .hasStackTraceContaining("also set stampede.caches.hidden.evict-on-write=true");
    }

    @Test
    void anApplicationWithNoSuchCacheGetsNoProxy() {
        assertThat(jdbc(app(Products.class)).start().bean(DataSource.class))
                .isExactlyInstanceOf(HikariDataSource.class);
    }

    @Test
    void thePoolKeepsItsClassAndItsMeters() throws SQLException {
        MeterRegistry meters = new SimpleMeterRegistry();
        Node node = jdbc(app(Cached.class))
                .bean(MeterRegistry.class, meters)
                .autoConfigured(DataSourcePoolMetricsAutoConfiguration.class)
                .start();
        query(node, "price");
        node.context().getBeansOfType(MeterBinder.class).values().forEach(binder -> binder.bindTo(meters));
        HikariDataSource pool = node.bean(HikariDataSource.class);

        try (Connection connection = pool.getConnection()) {
            assertThat(connection.isValid(1)).isTrue();
            assertThat(meters.get("jdbc.connections.active").gauge().value()).isEqualTo(1);
            assertThat(meters.get("hikaricp.connections.acquire").timer().count())
                    .isPositive();
        }
        assertThat(pool.unwrap(HikariDataSource.class)).isSameAs(pool);
    }

    static class Wrappers {
        @Bean
        AbstractRoutingDataSource routing(HikariDataSource pool) {
            AbstractRoutingDataSource routing = new AbstractRoutingDataSource() {
                @Override
                protected Object determineCurrentLookupKey() {
                    return "main";
                }
            };
            routing.setTargetDataSources(Map.of("main", pool));
            return routing;
        }

        @Bean
        @Primary
        DataSource lazy(AbstractRoutingDataSource routing) {
            return new LazyConnectionDataSourceProxy(routing);
        }

        @Bean
        HikariDataSource pool(Environment environment) {
            HikariDataSource pool = new HikariDataSource();
            pool.setJdbcUrl(environment.getProperty("spring.datasource.url"));
            pool.setMaximumPoolSize(1);
            return pool;
        }
    }

    @Test
    void wrappersAroundAPoolOfOneEvictOnce() {
        Node node = jdbc(app(Cached.class, Wrappers.class)).start();
        get(node, "price");

        transaction(node).executeWithoutResult(status -> raise(node, "price"));

        assertThat(get(node, "price")).isEqualTo(1);
        assertThat(node.engine("rows").tables().tables()).containsExactly(new TableStats.Table("price", 1));
    }
}
