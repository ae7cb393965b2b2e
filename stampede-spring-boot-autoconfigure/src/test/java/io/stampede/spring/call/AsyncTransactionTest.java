package io.stampede.spring.call;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.Mode;
import io.stampede.fixture.EveryMode;
import io.stampede.fixture.Gate;
import io.stampede.fixture.Tenant;
import io.stampede.testing.Slow;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.TransactionDefinition;
import reactor.core.publisher.Mono;

/** Futures and publishers whose bodies run in a transaction, and whose results may come after it has changed or ended. */
@Slow
class AsyncTransactionTest extends PricesTest {

    @EveryMode
    void aRollbackToASavepointDiscardsALoadThatIsStillRunning(Mode mode) {
        start(mode);
        CompletableFuture<Void> reply = new CompletableFuture<>();

        Integer afterRollback = transaction.execute(status -> {
            Object savepoint = status.createSavepoint();
            node.bean(JdbcTemplate.class).update("update price set amount = 0");
            CompletableFuture<Integer> running = here.after(1, reply);
            status.rollbackToSavepoint(savepoint);
            reply.complete(null);
            assertThat(running.join()).isZero();
            return here.after(1, reply).join();
        });

        assertThat(List.of(afterRollback, there.after(1, reply).join())).containsExactly(10, 10);
    }

    @Test
    void aRollbackToASavepointDiscardsAResultThatIsOnItsWayToTheStore() {
        start(Mode.LOCAL);
        CompletableFuture<Void> reply = new CompletableFuture<>();
        Gate gate = new Gate();

        transaction.executeWithoutResult(status -> {
            Object savepoint = status.createSavepoint();
            node.bean(JdbcTemplate.class).update("update price set amount = 0");
            here.checked(1, reply, gate::pass);
            Caller<Boolean> replying = call(() -> reply.complete(null));
            gate.awaitArrival();
            status.rollbackToSavepoint(savepoint);
            gate.open();
            replying.get();
            assertThat(here.checked(1, reply, () -> {}).join()).isEqualTo(10);
        });

        assertThat(here.checked(1, reply, () -> {}).join()).isEqualTo(10);
    }

    @EveryMode
    void aPublisherThatWasBuiltFromUncommittedDataIsStoredOnlyAfterTheCommit(Mode mode) {
        start(mode);
        Mono<Integer> rolledBack = transaction.execute(status -> {
            node.bean(JdbcTemplate.class).update("update price set amount = 0");
            status.setRollbackOnly();
            return here.eager(1);
        });
        assertThat(rolledBack.block()).isZero();
        assertThat(there.eager(1).block()).isEqualTo(10);

        transaction.executeWithoutResult(status -> {
            node.bean(JdbcTemplate.class).update("update price set amount = 0");
            Mono<Integer> uncommitted = here.eager(2);
            assertThat(call(uncommitted::block).get()).isZero();
            status.setRollbackOnly();
        });
        assertThat(there.eager(2).block()).isEqualTo(20);

        int before = database.loads();
        transaction.execute(status -> here.eager(3)).block();
        transaction.execute(status -> here.eager(4).block());
        transaction.execute(status -> call(here.eager(5)::block).get());
        await().until(() -> node.engine("eager").flights() == 0);
        List.of(3, 4, 5).forEach(id -> here.eager(id).block());
        assertThat(database.loads() - before).isEqualTo(3);
    }

    @Test
    void aPublisherIsNotStoredIfASavepointIsRolledBackWhileItRuns() {
        start(Mode.LOCAL);
        Gate gate = new Gate();

        transaction.executeWithoutResult(status -> {
            Object savepoint = status.createSavepoint();
            node.bean(JdbcTemplate.class).update("update price set amount = 0");
            Caller<Integer> subscriber = call(here.eagerThen(1, gate::pass)::block);
            gate.awaitArrival();
            status.rollbackToSavepoint(savepoint);
            gate.open();
            subscriber.get();
        });

        assertThat(here.eagerThen(1, () -> {}).block()).isEqualTo(10);
    }

    @Test
    void aBackgroundRefreshDoesNotStoreAPublisherThatWasBuiltFromUncommittedData() {
        start(
                Mode.LOCAL,
                app -> app.with(Tenant.class)
                        .properties(
                                "stampede.defaults.refresh=background", "stampede.defaults.stale-while-revalidate=1h"));

        Tenant.run("acme", () -> {
            here.eager(1).block();
            node.cache("eager").expire(1);
            transaction.executeWithoutResult(status -> {
                node.bean(JdbcTemplate.class).update("update price set amount = 0");
                here.eager(1).block();
                await().until(() -> node.engine("eager").flights() == 0);
                status.setRollbackOnly();
            });

            assertThat(here.eager(1).block()).isEqualTo(10);
        });
    }

    @Test
    void aPublisherFromOneReadOnlyTransactionIsStoredInAnother() {
        start(Mode.LOCAL);
        transaction.setReadOnly(true);

        Mono<Integer> built = transaction.execute(status -> here.eager(1));
        transaction.execute(status -> built.block());

        assertThat(node.cache("eager").contains(1)).isTrue();
    }

    @Test
    void aRollbackInsideALoadDoesNotKeepItsResultFromBeingStored() {
        start(Mode.LOCAL);

        node.cache("prices")
                .get(
                        7,
                        () -> transaction.execute(status -> {
                            Integer amount = here.eager(1).block();
                            status.setRollbackOnly();
                            return amount;
                        }));

        assertThat(node.cache("prices").contains(7)).isTrue();
    }

    @Test
    void aPublisherIsNotStoredIfItsDataIsRolledBackToASavepoint() {
        start(Mode.LOCAL);

        Mono<Integer> subscribedLater = transaction.execute(status -> {
            Object savepoint = status.createSavepoint();
            node.bean(JdbcTemplate.class).update("update price set amount = 0");
            List<Mono<Integer>> built = List.of(here.eager(1), here.eager(2));
            status.rollbackToSavepoint(savepoint);
            assertThat(built.get(0).block()).isZero();
            return built.get(1);
        });
        assertThat(subscribedLater.block()).isZero();

        assertThat(List.of(here.eager(1).block(), here.eager(2).block())).containsExactly(10, 20);
    }

    @EveryMode
    void aPublisherThatWasBuiltFromAnOldSnapshotIsNotStored(Mode mode) {
        start(mode);
        transaction.setReadOnly(true);
        transaction.setIsolationLevel(TransactionDefinition.ISOLATION_REPEATABLE_READ);

        Mono<Integer> old = transaction.execute(status -> {
            node.bean(JdbcTemplate.class).queryForList("select * from price");
            call(() -> {
                        node.bean(JdbcTemplate.class).update("update price set amount = 11");
                        node.cache("eager").evict(1);
                        return true;
                    })
                    .get();
            return here.eager(1);
        });

        assertThat(List.of(old.block(), there.eager(1).block())).containsExactly(10, 11);
    }
}
