package io.stampede.spring.call;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import io.stampede.Mode;
import io.stampede.Stampede;
import io.stampede.core.concurrent.Time;
import io.stampede.core.store.Count;
import io.stampede.fixture.Database;
import io.stampede.fixture.EveryMode;
import io.stampede.fixture.Gate;
import io.stampede.fixture.ManualTime;
import io.stampede.fixture.Node;
import io.stampede.fixture.Products;
import io.stampede.testing.Slow;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.zip.CRC32;
import org.junit.jupiter.api.Test;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceTransactionManagerAutoConfiguration;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

@Slow
class TransactionTest extends PricesTest {

    /** Runs a transaction on its own thread up to its commit, where it waits for the gate. */
    private <T> Caller<T> pausedBeforeCommit(Gate gate, boolean commits, Supplier<T> work) {
        Caller<T> caller = call(() -> transaction.execute(status -> {
            T result = work.get();
            gate.pass();
            if (!commits) {
                status.setRollbackOnly();
            }
            return result;
        }));
        gate.awaitArrival();
        return caller;
    }

    @EveryMode
    void aTransactionSeesItsOwnWriteAndOthersDoOnceItCommits(Mode mode) {
        start(mode);
        here.of(1);
        Gate gate = new Gate();

        var writer = pausedBeforeCommit(gate, true, () -> {
            here.set(1, 11);
            return here.of(1);
        });
        assertThat(List.of(here.of(1), there.of(1))).containsOnly(10);
        gate.open();

        assertThat(List.of(writer.get(), there.of(1), here.of(1))).containsOnly(11);
    }

    @Test
    void evictionsOfATransactionGoAboutAThousandToACommandAndMissNone() {
        start(Mode.LEASE);
        List<Integer> ids = IntStream.range(0, 1234).boxed().toList();
        ids.forEach(there::of);

        transaction.executeWithoutResult(status -> ids.forEach(node.cache("prices")::evict));

        assertThat(sharedRedis().cli("HGET", prefix + ":{0}:nodes", "seq")).isEqualTo("2");
        assertThat(sharedRedis().cli("HKEYS", prefix + ":{0}:stamps").lines())
                .containsAll(ids.stream()
                        .map(id -> {
                            CRC32 crc = new CRC32();
                            crc.update(("prices:" + id).getBytes(StandardCharsets.UTF_8));
                            return Long.toString(crc.getValue() / 16 % 4096);
                        })
                        .toList());
        ids.forEach(there::of);
        assertThat(database.loads()).isEqualTo(2 * ids.size());
    }

    @EveryMode
    void aValueLoadedBeforeTheCommitDoesNotOutliveIt(Mode mode) {
        start(mode);
        Gate gate = new Gate();
        var writer = pausedBeforeCommit(gate, true, () -> here.set(1, 11));

        assertThat(there.of(1)).isEqualTo(10);
        gate.open();
        writer.get();

        assertThat(there.of(1)).isEqualTo(11);
    }

    @EveryMode
    void whatATransactionLoadsAndRollsBackReachesNobody(Mode mode) {
        start(mode);
        Gate gate = new Gate();
        var writer = pausedBeforeCommit(gate, false, () -> {
            node.bean(JdbcTemplate.class).update("insert into price values (3, 30)");
            node.cache("prices").put(2, 99);
            return List.of(here.of(3), here.of(3));
        });
        assertThat(database.loads()).isOne();

        assertThat(there.of(3)).as("after a second's wait for the commit").isNull();
        gate.open();

        assertThat(writer.get()).containsOnly(30);
        assertThat(here.of(3)).isNull();
        assertThat(there.of(2)).isEqualTo(20);
    }

    @EveryMode
    void whatATransactionLoadsOrPutsReachesOthersAtItsCommit(Mode mode) {
        start(mode);
        Gate gate = new Gate();
        var writer = pausedBeforeCommit(gate, true, () -> {
            node.cache("prices").put(2, 99);
            return here.of(1);
        });
        assertThat(List.of(
                        node.cache("prices").contains(1), node.cache("prices").contains(2)))
                .containsOnly(false);

        gate.open();
        writer.get();

        assertThat(List.of(there.of(1), there.of(2))).containsExactly(10, 99);
        assertThat(database.loads()).isOne();
    }

    @EveryMode
    void aTransactionKeepsItsOwnLoadAfterOthersHaveStoppedWaitingForIt(Mode mode) {
        start(mode);

        transaction.executeWithoutResult(status -> {
            here.of(1);
            here.of(2);
            await().until(() -> node.engine("prices").flights() == 0);
            call(() -> there.set(2, 21)).get();
            assertThat(List.of(here.of(1), here.of(2))).containsExactly(10, 21);
        });

        assertThat(there.of(1)).isEqualTo(10);
        assertThat(database.loads()).isEqualTo(3);
    }

    @EveryMode
    void aRefreshGoesByTheAgeOfTheTransactionsOwnLoad(Mode mode) {
        start(mode);
        Stampede stampede = node.bean(Stampede.class);
        Duration age = Duration.ofMillis(50);

        transaction.executeWithoutResult(status -> {
            here.of(1);
            node.bean(JdbcTemplate.class).update("update price set amount = 11");
            Database.pause(age);

            stampede.refresh(Duration.ofMinutes(1), () -> assertThat(here.of(1)).isEqualTo(10));
            stampede.refresh(age, () -> assertThat(here.of(1)).isEqualTo(11));
        });

        assertThat(there.of(1)).isEqualTo(11);
        assertThat(database.loads()).isEqualTo(2);
    }

    @EveryMode
    void aLoadIsAsOldAsItsTransaction(Mode mode) {
        start(mode);
        transaction.setReadOnly(true);
        transaction.setIsolationLevel(TransactionDefinition.ISOLATION_SERIALIZABLE);

        Integer fromSnapshot = transaction.execute(status -> {
            node.bean(JdbcTemplate.class).queryForList("select * from price");
            call(() -> there.set(1, 11)).get();
            return here.of(1);
        });

        assertThat(fromSnapshot).isEqualTo(10);
        assertThat(List.of(here.of(1), there.of(1))).containsOnly(11);
    }

    @EveryMode
    void aPutThatAnotherWriteHasOvertakenOnlyEvicts(Mode mode) {
        start(mode);
        Gate gate = new Gate();
        var slow = pausedBeforeCommit(gate, true, () -> {
            node.cache("prices").put(1, 10);
            return 0;
        });

        there.set(1, 11);
        gate.open();
        slow.get();

        assertThat(there.of(1)).isEqualTo(11);
    }

    @EveryMode
    void aRollbackToASavepointDiscardsWhatWasLoaded(Mode mode) {
        start(mode);

        transaction.executeWithoutResult(status -> {
            Object savepoint = status.createSavepoint();
            node.bean(JdbcTemplate.class).update("update price set amount = 0");
            assertThat(here.of(1)).isZero();
            status.rollbackToSavepoint(savepoint);
        });

        assertThat(there.of(1)).isEqualTo(10);
    }

    @EveryMode
    void anInnerTransactionEvictsAtItsOwnCommitAndAnAfterCommitCallbackAtOnce(Mode mode) {
        start(mode);
        List.of(1, 2).forEach(here::of);
        TransactionTemplate inner = new TransactionTemplate(node.bean(PlatformTransactionManager.class));
        inner.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRES_NEW);

        transaction.executeWithoutResult(status -> {
            inner.executeWithoutResult(own -> here.set(1, 11));
            assertThat(call(() -> there.of(1)).get()).isEqualTo(11);
            TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                @Override
                public void afterCommit() {
                    node.cache("prices").evict(2);
                }
            });
        });

        assertThat(node.cache("prices").contains(2)).isFalse();
    }

    @EveryMode
    void aMethodsOwnCommitEvictsBeforeItsCallbacksAndWhateverBecomesOfTheOuterTransaction(Mode mode) {
        start(mode);
        List.of(1, 2).forEach(here::of);
        List<Integer> seen = new ArrayList<>();

        assertThatIllegalStateException()
                .isThrownBy(() -> here.setAndTell(1, 11, () -> {
                    seen.add(call(() -> there.of(1)).get());
                    throw new IllegalStateException("The broker is down");
                }));
        transaction.executeWithoutResult(status -> {
            here.setAndTell(2, 22, () -> {});
            status.setRollbackOnly();
        });

        assertThat(seen).containsExactly(11);
        assertThat(there.of(2)).isEqualTo(22);
    }

    @EveryMode
    void aJoinerDoesNotGetAValueThatItsTransactionChangedAgain(Mode mode) {
        start(mode);

        var joiner = transaction.execute(status -> {
            node.bean(JdbcTemplate.class).update("update price set amount = 11");
            here.of(1);
            var waiting = call(() -> here.of(1)).awaitWaiting();
            here.set(1, 12);
            return waiting;
        });

        assertThat(joiner.get()).isIn(10, 12);
    }

    @Test
    void transactionsDoNotTakeTurnsAtAFailingLoad() {
        start(Mode.LOCAL);
        database.failsWith(IllegalStateException::new);
        List<Gate> gates = List.of(database.holdNext(), database.holdNext());
        var callers = callers(5, i -> transaction.execute(status -> here.of(1)));

        for (int i = 0; i < 2; i++) {
            int waiting = 4 - i;
            gates.get(i).awaitArrival();
            await().until(() -> callers.stream().filter(Caller::isWaiting).count() == waiting);
            gates.get(i).open();
        }

        assertThat(callers)
                .allSatisfy(caller -> assertThat(caller.failure()).isInstanceOf(IllegalStateException.class));
        assertThat(database.loads()).isLessThan(5);
    }

    @EveryMode
    void aTransactionThatEvictsVeryManyKeysClearsTheCache(Mode mode) {
        start(mode);
        here.of(1);

        transaction.executeWithoutResult(status -> IntStream.range(0, 25_000).forEach(node.cache("prices")::evict));

        assertThat(node.cache("prices").contains(1)).isFalse();
        assertThat(node.count("prices", Count.EVICTED_ALL)).isOne();
    }

    @EveryMode
    void onlyTheLeaderTakesAConnection(Mode mode) {
        start(mode);
        Gate gate = database.holdAll();

        var callers = callers(100, i -> here.transactional(1));
        await().until(() -> callers.stream().filter(Caller::isWaiting).count() == 99 && database.running() == 1);
        assertThat(node.bean(HikariDataSource.class).getHikariPoolMXBean().getActiveConnections())
                .isOne();
        gate.open();

        assertThat(results(callers)).containsOnly(10);
        assertThat(database.loads()).isOne();
    }

    @EveryMode
    void transactionsThatHoldThePoolDoNotWaitForALeaderWhoNeedsIt(Mode mode) {
        start(mode);
        Gate holdsPool = new Gate();
        var holders = callers(
                5,
                i -> transaction.execute(status -> {
                    holdsPool.pass();
                    return here.of(1);
                }));
        var pool = node.bean(HikariDataSource.class).getHikariPoolMXBean();
        await().until(() -> pool.getActiveConnections() == 5);
        var leader = call(() -> here.of(1));
        await().until(() -> pool.getThreadsAwaitingConnection() == 1);

        holdsPool.open();

        await("well before the pool's 30 s").until(leader::isDone);
        assertThat(results(holders)).containsOnly(10);
        assertThat(database.loads()).isEqualTo(2);
    }

    @Test
    void aCallerInAReadWriteTransactionDrawsNoEarlyRefresh() {
        ManualTime time = new ManualTime();
        Node timed = app(Products.class)
                .bean(Time.class, time)
                .autoConfigured(DataSourceAutoConfiguration.class, DataSourceTransactionManagerAutoConfiguration.class)
                .start();
        Products products = timed.bean(Products.class);
        products.find(1);
        time.advance(Duration.ofSeconds(599));

        new TransactionTemplate(timed.bean(PlatformTransactionManager.class)).execute(status -> products.find(1));
        assertThat(database.loads()).isOne();
        products.find(1);
        assertThat(database.loads()).isEqualTo(2);
    }
}
