package io.stampede.spring.transaction;

import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.transaction.TransactionDefinition.PROPAGATION_NESTED;
import static org.springframework.transaction.TransactionDefinition.PROPAGATION_NOT_SUPPORTED;
import static org.springframework.transaction.TransactionDefinition.PROPAGATION_REQUIRED;
import static org.springframework.transaction.TransactionDefinition.PROPAGATION_REQUIRES_NEW;

import io.stampede.Mode;
import io.stampede.StampedeEvict;
import io.stampede.StampedeSafe;
import io.stampede.fixture.EveryMode;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Node;
import io.stampede.testing.Slow;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import javax.sql.DataSource;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.cache.transaction.TransactionAwareCacheManagerProxy;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.TransactionTemplate;

/** The prices are in the database of the manager {@code shop}. Each case has a row of its own, whose price is 10. */
@Slow
class SeveralManagersTest extends FleetTest {

    private final SoftAssertions cases = new SoftAssertions();
    private Node node;
    private Prices prices;
    private IntFunction<Integer> reader;
    private int id;

    @EveryMode
    void anEvictionFollowsEachCommitThatMayHoldItsWrite(Mode mode) {
        start(app(mode, Managers.class, Prices.class).start());
        reader = prices::of;

        followsEachCommit("annotation", () -> prices.set(id, 11));
        followsEachCommit("future", () -> prices.setLater(id, 11).join());
        followsEachCommit("evict", () -> {
            prices.write(id, 11);
            node.cache("prices").evict(id);
        });
        followsEachCommit("put", () -> {
            prices.write(id, 11);
            node.cache("prices").put(id, 11);
        });
        cases.assertAll();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void soDoesOneFromAnAdoptedCache(boolean transactionAware) {
        CacheManager own = new ConcurrentMapCacheManager();
        start(app(Mode.LOCAL, Managers.class, Prices.class, Caching.class)
                .bean(CacheManager.class, transactionAware ? new TransactionAwareCacheManagerProxy(own) : own)
                .properties("stampede.caches.adopted.adopt=true")
                .start());
        reader = prices::adopted;

        followsEachCommit("annotation", () -> prices.setAdopted(id, 11));
        followsEachCommit("clear", () -> {
            prices.write(id, 11);
            node.cache("adopted").clear();
        });
        if (transactionAware) {
            check("a load waits for the outer commit", () -> {
                rolledBack("shop", () -> {
                    prices.write(id, 11);
                    in("audit", () -> prices.adopted(id));
                });
                assertThat(read()).isEqualTo(10);
            });
        }
        cases.assertAll();
    }

    private void followsEachCommit(String name, Runnable change) {
        beforeOuterCommit(name + ", in a second manager's transaction", () -> in("audit", change));
        beforeOuterCommit(name + ", in one that rolls back", () -> rolledBack("audit", change));
        beforeOuterCommit(name + ", in one without synchronization", () -> in("broker", change));
        beforeOuterCommit(name + ", having joined the first again", () -> in("audit", () -> in("shop", change)));
        beforeOuterCommit(
                name + ", with only the second suspended",
                () -> in("audit", () -> in("audit", PROPAGATION_NOT_SUPPORTED, status -> change.run())));
        check(name + ", where the inner transaction holds the write", () -> {
            read();
            rolledBack("audit", () -> {
                in("shop", change);
                assertThat(read()).isEqualTo(11);
            });
        });
        check(name + ", autocommitted while the broker's transaction rolls back", () -> {
            read();
            rolledBack("broker", change);
            assertThat(read()).isEqualTo(11);
        });
        check(name + ", in a transaction without synchronization alone", () -> {
            in("quietShop", () -> {
                change.run();
                read();
            });
            assertThat(read()).isEqualTo(11);
        });
    }

    private void beforeOuterCommit(String name, Runnable change) {
        check(name, () -> {
            read();
            in("shop", () -> {
                change.run();
                read();
            });
            assertThat(read()).isEqualTo(11);
        });
    }

    @EveryMode
    void nothingIsStoredBeforeEveryTransactionThatItMayHaveReadHasCommitted(Mode mode) {
        start(app(mode, Managers.class, Prices.class).start());
        reader = prices::of;

        waitsForOuterCommit("second manager", work -> in("audit", work));
        waitsForOuterCommit("without synchronization", work -> in("broker", work));
        waitsForOuterCommit("read-only", work -> {
            TransactionTemplate readOnly = template("audit");
            readOnly.setReadOnly(true);
            readOnly.executeWithoutResult(status -> work.run());
        });
        waitsForOuterCommit(
                "second suspended",
                work -> in("audit", () -> in("audit", PROPAGATION_NOT_SUPPORTED, status -> work.run())));
        check("the first manager's savepoint", () -> {
            in(
                    "shop",
                    () -> in(
                            "audit",
                            () -> in("shop", PROPAGATION_NESTED, status -> {
                                prices.write(id, 11);
                                prices.of(id);
                                status.setRollbackOnly();
                            })));
            assertThat(read()).isEqualTo(10);
        });
        check("the outer transaction's own eviction", () -> {
            read();
            in("shop", () -> {
                prices.set(id, 11);
                in("audit", () -> assertThat(prices.of(id)).isEqualTo(11));
            });
        });
        cases.assertAll();
    }

    private void waitsForOuterCommit(String name, Consumer<Runnable> inner) {
        check(name + ": a load that is rolled back", () -> {
            rolledBack("shop", () -> {
                prices.write(id, 11);
                inner.accept(() -> assertThat(prices.of(id)).isEqualTo(11));
            });
            assertThat(read()).isEqualTo(10);
        });
        check(name + ": a put that is rolled back", () -> {
            rolledBack("shop", () -> inner.accept(() -> node.cache("prices").put(id, 11)));
            assertThat(read()).isEqualTo(10);
        });
        check(name + ": a load that is committed", () -> {
            in("shop", () -> {
                inner.accept(() -> prices.of(id));
                assertThat(isCached()).isFalse();
            });
            assertThat(isCached()).isTrue();
        });
    }

    @EveryMode
    void aSuspendedTransactionHoldsNothingBackButEvictsAgain(Mode mode) {
        start(app(mode, Managers.class, Prices.class).start());
        reader = prices::of;

        for (int propagation : List.of(PROPAGATION_REQUIRES_NEW, PROPAGATION_NOT_SUPPORTED)) {
            check(
                    propagation + ": a load",
                    () -> rolledBack("shop", () -> {
                        in("shop", propagation, status -> prices.of(id));
                        assertThat(isCached()).isTrue();
                    }));
            check(propagation + ": a put", () -> {
                in(
                        "shop",
                        () -> in(
                                "shop",
                                propagation,
                                status -> node.cache("prices").put(id, 12)));
                assertThat(read()).isEqualTo(12);
            });
            beforeOuterCommit(propagation + ": an eviction of the suspended transaction's write", () -> {
                prices.write(id, 11);
                in("shop", propagation, status -> node.cache("prices").evict(id));
            });
        }
        check("a put in a transaction without synchronization", () -> {
            in("broker", () -> node.cache("prices").put(id, 12));
            assertThat(read()).isEqualTo(12);
        });
        cases.assertAll();
    }

    private void start(Node started) {
        node = started;
        prices = node.bean(Prices.class);
        node.bean(JdbcTemplate.class).execute("create table price (id int primary key, amount int)");
    }

    private void check(String name, Runnable body) {
        node.bean(JdbcTemplate.class).update("insert into price values (?, 10)", ++id);
        cases.assertThatCode(body::run).as(name).doesNotThrowAnyException();
    }

    /** Reads on another thread, which is in no transaction. */
    private Integer read() {
        return call(() -> reader.apply(id)).get();
    }

    private boolean isCached() {
        return call(() -> node.cache("prices").contains(id)).get();
    }

    private void in(String manager, Runnable work) {
        in(manager, PROPAGATION_REQUIRED, status -> work.run());
    }

    private void rolledBack(String manager, Runnable work) {
        in(manager, PROPAGATION_REQUIRED, status -> {
            work.run();
            status.setRollbackOnly();
        });
    }

    private void in(String manager, int propagation, Consumer<TransactionStatus> work) {
        TransactionTemplate template = template(manager);
        template.setPropagationBehavior(propagation);
        template.executeWithoutResult(work);
    }

    private TransactionTemplate template(String manager) {
        return new TransactionTemplate(node.context().getBean(manager, PlatformTransactionManager.class));
    }

    @EnableCaching
    static class Caching {}

    static class Managers {

        private final DataSource shop =
                new DriverManagerDataSource("jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1");

        @Bean
        JdbcTemplate jdbc() {
            return new JdbcTemplate(shop);
        }

        @Bean
        DataSourceTransactionManager shop() {
            return new DataSourceTransactionManager(shop);
        }

        @Bean
        DataSourceTransactionManager audit() {
            return new DataSourceTransactionManager(new DriverManagerDataSource("jdbc:h2:mem:"));
        }

        /** The managers for JMS and Kafka have no synchronization by default. */
        @Bean
        DataSourceTransactionManager broker() {
            return withoutSynchronization(audit());
        }

        @Bean
        DataSourceTransactionManager quietShop() {
            return withoutSynchronization(shop());
        }

        private static DataSourceTransactionManager withoutSynchronization(DataSourceTransactionManager manager) {
            manager.setTransactionSynchronization(DataSourceTransactionManager.SYNCHRONIZATION_NEVER);
            return manager;
        }
    }

    static class Prices {
        @Autowired
        JdbcTemplate jdbc;

        @StampedeSafe(name = "prices", ttl = "10m")
        public Integer of(int id) {
            return jdbc.queryForObject("select amount from price where id = ?", Integer.class, id);
        }

        @Cacheable("adopted")
        public Integer adopted(int id) {
            return of(id);
        }

        public void write(int id, int amount) {
            jdbc.update("update price set amount = ? where id = ?", amount, id);
        }

        @StampedeEvict(name = "prices", key = "#id")
        public void set(int id, int amount) {
            write(id, amount);
        }

        @StampedeEvict(name = "prices", key = "#id")
        public CompletableFuture<Integer> setLater(int id, int amount) {
            write(id, amount);
            return CompletableFuture.completedFuture(amount);
        }

        @CacheEvict(cacheNames = "adopted", key = "#id")
        public void setAdopted(int id, int amount) {
            write(id, amount);
        }
    }
}
