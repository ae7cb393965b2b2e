package io.stampede.pools;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.metrics.IMetricsTracker;
import com.zaxxer.hikari.pool.HikariPool;
import io.stampede.Mode;
import io.stampede.core.budget.Budget;
import io.stampede.fixture.App;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Gate;
import io.stampede.fixture.Node;
import io.stampede.testing.Slow;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;
import java.util.stream.LongStream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.hibernate.autoconfigure.HibernateJpaAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.JdbcTemplateAutoConfiguration;
import org.springframework.boot.transaction.autoconfigure.TransactionAutoConfiguration;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Callers who hold every connection of a real pool, beside loads that need one. A deadlock ends in its timeout. */
@Slow
class PoolTest extends FleetTest {

    private static final int POOL = 4;
    private static final int CROWD = 100;
    private static final String[] BUDGET = {"stampede.defaults.upstream=db", "stampede.upstreams.db.concurrency=3"};
    private static final String[] AUTOMATIC = {"stampede.defaults.upstream=db", "stampede.upstreams.db.concurrency=auto"
    };
    private static final List<BiFunction<Stock, Long, String>> LOADS =
            List.of(Stock::byJdbc, Stock::byRepository, Stock::inTransaction);

    private enum Holder {
        TRANSACTION {
            @Override
            String holding(Node node, Supplier<String> work) {
                return node.bean(TransactionTemplate.class).execute(status -> work.get());
            }
        },
        /** Does what the open-in-view interceptor does, around a request whose first transaction is over. */
        OPEN_IN_VIEW {
            @Override
            String holding(Node node, Supplier<String> work) {
                EntityManagerFactory factory = node.bean(EntityManagerFactory.class);
                try (EntityManager manager = factory.createEntityManager()) {
                    TransactionSynchronizationManager.bindResource(factory, new EntityManagerHolder(manager));
                    TRANSACTION.holding(node, () -> "");
                    return work.get();
                } finally {
                    TransactionSynchronizationManager.unbindResource(factory);
                }
            }
        };

        abstract String holding(Node node, Supplier<String> work);
    }

    private final AtomicLong ids = new AtomicLong();

    private App shop(Mode mode) {
        database.takes(Duration.ofMillis(5));
        return app(mode, Stock.class)
                .autoConfigured(
                        DataSourceAutoConfiguration.class,
                        JdbcTemplateAutoConfiguration.class,
                        HibernateJpaAutoConfiguration.class,
                        TransactionAutoConfiguration.class)
                .properties(
                        "spring.datasource.url=jdbc:h2:mem:" + prefix,
                        "spring.datasource.hikari.maximum-pool-size=" + POOL,
                        "spring.datasource.hikari.connection-timeout=10000",
                        "spring.datasource.tomcat.initial-size=" + POOL,
                        "spring.datasource.tomcat.max-active=" + POOL,
                        "spring.datasource.tomcat.max-wait=10000");
    }

    private static HikariPool pool(Node node) {
        return (HikariPool) ((HikariDataSource) node.bean(DataSource.class)).getHikariPoolMXBean();
    }

    /** Takes all of a node's connections. Once the gate opens, each holder asks for one id, counting from the first. */
    private List<Caller<String>> fillPool(
            Node node, Holder holder, Gate gate, BiFunction<Stock, Long, String> load, long first) {
        AtomicInteger holding = new AtomicInteger();
        List<Caller<String>> holders = callers(
                POOL,
                i -> holder.holding(node, () -> {
                    holding.incrementAndGet();
                    gate.pass();
                    return load.apply(node.bean(Stock.class), first + i);
                }));
        await().until(() -> holding.get() == POOL);
        return holders;
    }

    private static List<String> rows(long first, int count) {
        return LongStream.range(first, first + count).mapToObj(id -> id + ":v1").toList();
    }

    @ParameterizedTest
    @CsvSource({"LOCAL, true", "LEASE, true", "LEASE, false"})
    void everyCallCompletesWithOneLoadAndTheBudgetIsKept(Mode mode, boolean declared) {
        List<Node> nodes = pair(declared ? shop(mode).properties(BUDGET) : shop(mode));
        for (Holder holder : Holder.values()) {
            // With open-in-view a JdbcTemplate takes a second connection, which deadlocks without a cache too.
            for (BiFunction<Stock, Long, String> load : LOADS.subList(holder == Holder.OPEN_IN_VIEW ? 1 : 0, 3)) {
                beginInDeadlock(nodes.get(0), holder, load);
                mix(nodes, holder, load);
            }
        }
        assertThat((long) database.loads()).isEqualTo(ids.get());
        if (declared) {
            assertThat(database.peak()).isEqualTo(3);
        }
    }

    private void beginInDeadlock(Node node, Holder holder, BiFunction<Stock, Long, String> load) {
        Gate gate = new Gate();
        long first = ids.getAndAdd(POOL + 20);
        List<Caller<String>> all = new ArrayList<>(fillPool(node, holder, gate, load, first));
        all.addAll(callers(20, i -> load.apply(node.bean(Stock.class), first + POOL + i)));
        await().until(() -> pool(node).getThreadsAwaitingConnection() >= 3);
        gate.open();
        assertThat(results(all)).isEqualTo(rows(first, POOL + 20));
    }

    private void mix(List<Node> nodes, Holder holder, BiFunction<Stock, Long, String> load) {
        long first = ids.getAndAdd(48);
        List<Caller<String>> all = callers(48, i -> {
            Node node = nodes.get(i % 2);
            Supplier<String> work = () -> load.apply(node.bean(Stock.class), first + i);
            return i % 4 < 2 ? holder.holding(node, work) : work.get();
        });
        assertThat(results(all)).isEqualTo(rows(first, 48));
    }

    @ParameterizedTest
    @CsvSource({
        "com.zaxxer.hikari.HikariDataSource, TRANSACTION",
        "com.zaxxer.hikari.HikariDataSource, OPEN_IN_VIEW",
        "org.apache.tomcat.jdbc.pool.DataSource, TRANSACTION",
        "org.apache.tomcat.jdbc.pool.DataSource, OPEN_IN_VIEW"
    })
    void holdersPassAnAutomaticLimitForWhichOthersQueue(Class<?> pool, Holder holder) {
        Node node = shop(Mode.LEASE)
                .properties(AUTOMATIC)
                .properties("spring.datasource.type=" + pool.getName())
                .start();
        assertThat(node.bean(DataSource.class)).isInstanceOf(pool);
        Gate gate = new Gate();
        List<Caller<String>> all = new ArrayList<>(fillPool(node, holder, gate, Stock::byRepository, 0));
        all.addAll(callers(CROWD, i -> node.bean(Stock.class).byRepository(POOL + i)));
        await().until(() -> sum(node, Budget::running) + sum(node, Budget::queued) == CROWD);
        Gate queries = database.holdAll();

        gate.open();
        await().until(() -> database.running() == POOL);

        // The holders came last. Had they queued, everybody else would have left the queue before them.
        assertThat(sum(node, Budget::queued)).isPositive();
        queries.open();
        assertThat(results(all)).isEqualTo(rows(0, POOL + CROWD));
        assertThat(database.loads()).isEqualTo(POOL + CROWD);
    }

    private static int sum(Node node, ToIntFunction<Budget> figure) {
        return node.caches().upstreams().stream()
                .mapToInt(upstream -> figure.applyAsInt(upstream.budget()))
                .sum();
    }

    /** Such a transaction borrows a permit although it has no connection yet, and is then blocked like its lender. */
    @Test
    void transactionsThatFetchTheirConnectionLazilyCompleteToo() throws SQLException {
        Node node = shop(Mode.LOCAL).properties(BUDGET).start();
        HikariDataSource pool = (HikariDataSource) node.bean(DataSource.class);
        TransactionTemplate lazy =
                new TransactionTemplate(new JdbcTransactionManager(new LazyConnectionDataSourceProxy(pool)));

        // With two connections taken, the pool is smaller than the budget.
        try (Connection first = pool.getConnection();
                Connection second = pool.getConnection()) {
            assertThat(first).isNotSameAs(second);
            List<Caller<String>> all = callers(
                    60, i -> lazy.execute(status -> node.bean(Stock.class).byJdbc(i)));
            assertThat(results(all)).isEqualTo(rows(0, 60));
        }
        assertThat(database.loads()).isEqualTo(60);
    }

    /** With no limit every plain load is blocked. Under the automatic one, some still queue, and a holder may do those. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void holdersOnTwoNodesDoNotWaitForEachOthersBlockedLoads(boolean limited) {
        App shop = shop(Mode.LEASE);
        List<Node> nodes = (limited ? shop.properties(AUTOMATIC) : shop).start(2);
        for (Holder holder : Holder.values()) {
            Gate gate = new Gate();
            long first = ids.getAndAdd(2 * POOL);
            List<Caller<String>> holders = new ArrayList<>();
            List<Caller<String>> plain = new ArrayList<>();
            for (int n = 0; n < 2; n++) {
                Node node = nodes.get(n);
                long own = first + (long) n * POOL;
                holders.addAll(fillPool(node, holder, gate, Stock::byRepository, first + (1L - n) * POOL));
                plain.addAll(callers(POOL, i -> node.bean(Stock.class).byRepository(own + i)));
                await().until(() -> pool(node).getThreadsAwaitingConnection() >= (limited ? 1 : POOL));
            }
            gate.open();
            assertThat(results(holders)).containsExactlyInAnyOrderElementsOf(rows(first, 2 * POOL));
            assertThat(results(plain)).isEqualTo(rows(first, 2 * POOL));
        }
        // A blocked load cannot be called back, so its key may be loaded by it and by one holder.
        assertThat((long) database.loads()).isBetween(ids.get() + (limited ? 0 : 2), 2 * ids.get());
    }

    @Test
    void holdersDoNotWaitForLoadsThatQueueBehindBlockedOnesAndThePoolKeepsItsTracker() {
        Node node = shop(Mode.LEASE).properties(BUDGET).start();
        AtomicInteger tracked = new AtomicInteger();
        pool(node).setMetricsTrackerFactory((name, stats) -> new IMetricsTracker() {
            @Override
            public void recordConnectionAcquiredNanos(long nanos) {
                tracked.incrementAndGet();
            }
        });
        Gate gate = new Gate();
        List<Caller<String>> holders = fillPool(node, Holder.TRANSACTION, gate, (stock, id) -> stock.byJdbc(id % 3), 0);
        List<Caller<String>> blocked = callers(3, i -> node.bean(Stock.class).byJdbc(100 + i));
        await().until(() -> pool(node).getThreadsAwaitingConnection() == 3);
        List<Caller<String>> queued = callers(3, i -> node.bean(Stock.class).byJdbc(i));
        queued.forEach(Caller::awaitWaiting);
        Gate queries = database.holdAll();

        gate.open();
        await().until(() -> database.running() == 3);
        queries.open();

        assertThat(results(holders)).containsExactly("0:v1", "1:v1", "2:v1", "0:v1");
        assertThat(results(queued)).isEqualTo(rows(0, 3));
        assertThat(results(blocked)).isEqualTo(rows(100, 3));
        assertThat(database.loads()).isEqualTo(6);
        assertThat(database.peak()).isEqualTo(3);
        assertThat(tracked).hasValue(POOL + 3);
    }

    @Test
    void aLoanCountsAgainstTheRate() {
        Node node = shop(Mode.LOCAL)
                .properties(BUDGET)
                .properties("stampede.upstreams.db.rate=5/1h", "stampede.defaults.max-wait=1s")
                .start();
        Gate gate = new Gate();
        List<Caller<String>> holders = fillPool(node, Holder.TRANSACTION, gate, Stock::byJdbc, 0);
        List<Caller<String>> blocked = callers(3, i -> node.bean(Stock.class).byJdbc(100 + i));
        await().until(() -> pool(node).getThreadsAwaitingConnection() == 3);

        gate.open();

        assertThat(results(blocked)).isEqualTo(rows(100, 3));
        assertThat(holders).filteredOn(holder -> holder.failure() == null).hasSize(2);
        assertThat(database.loads()).isEqualTo(5);
    }
}
