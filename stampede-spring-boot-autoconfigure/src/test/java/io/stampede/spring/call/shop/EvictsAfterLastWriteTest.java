package io.stampede.spring.call.shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.stampede.Mode;
import io.stampede.StampedeSafe;
import io.stampede.core.store.Count;
import io.stampede.fixture.Database;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Node;
import io.stampede.spring.call.shop.Shop.Item;
import io.stampede.spring.call.shop.Shop.Items;
import io.stampede.spring.call.shop.Shop.Reader;
import io.stampede.spring.call.shop.Shop.Writer;
import io.stampede.testing.Slow;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The cases share one application, because JPA is slow to start. Each has an item of its own. */
@Slow
class EvictsAfterLastWriteTest extends FleetTest {

    private static final long AUDIT = 999;

    private final RuntimeException failure = new IllegalStateException("The broker is down");
    private Node node;
    private Items items;
    private Reader reader;
    private Writer writer;
    private TransactionTemplate transaction;
    private long id;

    @EnableTransactionManagement(order = 500, proxyTargetClass = true)
    static class TransactionsAt500 {}

    /** Order 600 puts Stampede inside the method's transaction. With 400, or with none, it is outside. */
    @ParameterizedTest
    @CsvSource({"LOCAL, 400", "LOCAL, 600", "LEASE, ''"})
    void anEvictingMethodEvictsAfterItsLastWrite(Mode mode, String order) {
        node = Shop.on(app(mode, TransactionsAt500.class), prefix)
                .properties("stampede.order=" + order)
                .start();
        items = node.bean(Items.class);
        reader = node.bean(Reader.class);
        writer = node.bean(Writer.class);
        transaction = node.bean(TransactionTemplate.class);
        List<Runnable> cases = List.of(
                this::afterAnotherBeansSave,
                this::withAnAutocommittedWriteLast,
                this::whenItThrowsAfterAnAutocommittedWrite,
                this::beforeTheCallbacksOfATemplateInItsBody,
                this::withAKeyThatItsFirstCommitCannotKnow,
                this::onceIfItIsTheTransaction,
                this::notIfItsTransactionRollsBack,
                this::whenAnInnerTransactionCommitsAndItsOwnRollsBack,
                this::whenItsOwnCommitsAndItsCallersRollsBack,
                this::byResultBeforeACallbackThatThrows,
                this::byResultWhenACheckedExceptionCommits,
                this::whenItsFutureOrPublisherFails,
                this::whenItsFutureEndsAndItsCallerRollsBack,
                this::byResultWhenItsSubscriberCancels);
        for (Runnable each : cases) {
            items.save(new Item(++id, "old"));
            assertThat(List.of(read(), reader.tagged(id))).containsOnly("old");
            each.run();
        }
    }

    private void afterAnotherBeansSave() {
        writer.save(id, () -> {
            items.save(new Item(AUDIT, "audit"));
            assertThat(read()).isEqualTo("old");
            write();
        });
        assertThat(read()).isEqualTo("new");
    }

    private void withAnAutocommittedWriteLast() {
        writer.save(id, () -> {
            items.save(new Item(AUDIT, "audit"));
            read();
            writeWithoutTransaction();
        });
        assertThat(read()).isEqualTo("new");
    }

    private void whenItThrowsAfterAnAutocommittedWrite() {
        assertThatThrownBy(() -> writer.save(id, () -> {
                    writeWithoutTransaction();
                    throw failure;
                }))
                .isSameAs(failure);
        assertThat(read()).isEqualTo("new");
    }

    private void beforeTheCallbacksOfATemplateInItsBody() {
        List<String> seen = new ArrayList<>();
        writer.save(
                id,
                () -> transaction.executeWithoutResult(status -> {
                    write();
                    afterCommit(() -> seen.add(read()));
                }));
        assertThat(seen).containsExactly("new");
    }

    private void withAKeyThatItsFirstCommitCannotKnow() {
        Item item = new Item();
        writer.create(item, () -> {
            write();
            item.id = id;
        });
        assertThat(read()).isEqualTo("new");
    }

    private void onceIfItIsTheTransaction() {
        long before = node.count("names", Count.EVICTED_KEY);
        writer.inTransaction(id, this::write);
        assertThat(read()).isEqualTo("new");
        assertThat(node.count("names", Count.EVICTED_KEY)).isEqualTo(before + 1);
    }

    private void notIfItsTransactionRollsBack() {
        assertThatThrownBy(() -> writer.inTransaction(id, this::fail)).isSameAs(failure);
        assertThatThrownBy(() -> writer.byResult(() -> {
                    throw failure;
                }))
                .isSameAs(failure);
        assertThat(node.cache("names").contains(id)).isTrue();
    }

    private void whenAnInnerTransactionCommitsAndItsOwnRollsBack() {
        assertThatThrownBy(() -> writer.inTransaction(id, () -> {
                    writer.inNewTransaction(AUDIT, this::write);
                    assertThat(read()).isEqualTo("new");
                    throw failure;
                }))
                .isSameAs(failure);
        assertThat(read()).isEqualTo("new");
    }

    private void whenItsOwnCommitsAndItsCallersRollsBack() {
        transaction.executeWithoutResult(status -> {
            writer.inNewTransaction(id, this::write);
            status.setRollbackOnly();
        });
        assertThat(read()).isEqualTo("new");
    }

    private void byResultBeforeACallbackThatThrows() {
        long clears = node.count("names", Count.EVICTED_ALL);
        List<String> seen = new ArrayList<>();
        assertThatThrownBy(() -> writer.byResult(() -> {
                    afterCommit(() -> seen.add(read()));
                    afterCommit(this::fail);
                    return write();
                }))
                .isSameAs(failure);
        assertThat(seen).containsExactly("new");
        assertThat(reader.tagged(id)).isEqualTo("new");
        assertThat(node.count("names", Count.EVICTED_ALL)).isEqualTo(clears);
    }

    private void byResultWhenACheckedExceptionCommits() {
        assertThatThrownBy(() -> writer.byResult(() -> {
                    write();
                    throw new IOException();
                }))
                .isInstanceOf(IOException.class);
        assertThat(List.of(read(), reader.tagged(id))).containsOnly("new");
    }

    private void whenItsFutureOrPublisherFails() {
        List<Runnable> calls = List.of(
                () -> writer.future(id, CompletableFuture.failedFuture(failure)).join(),
                () -> writer.mono(id, Mono.error(failure)).block(),
                () -> writer.flux(id, Flux.error(failure)).blockLast());
        for (Runnable each : calls) {
            read();
            assertThatThrownBy(each::run).hasMessageContaining(failure.getMessage());
            assertThat(node.cache("names").contains(id)).isFalse();
        }
    }

    private void whenItsFutureEndsAndItsCallerRollsBack() {
        transaction.executeWithoutResult(status -> {
            writer.future(id, CompletableFuture.runAsync(this::write)).join();
            status.setRollbackOnly();
        });
        assertThat(read()).isEqualTo("new");
    }

    private void byResultWhenItsSubscriberCancels() {
        Mono<Item> another = writer.monoByResult(Mono.just(new Item(AUDIT, "audit")));
        another.flux().next().block();
        assertThat(node.cache("names").contains(id)).isTrue();

        writer.monoByResult(Mono.fromRunnable(this::write).then(Mono.never()))
                .subscribe()
                .dispose();
        await().until(() -> read().equals("new"));
    }

    @Test
    void aLargeTransactionsTagsReachACacheThatOnlyAnotherNodeHas() {
        Node writing = Shop.on(app(Mode.LEASE), prefix).start();
        Node reading = app(Mode.LEASE, Labels.class).start();
        Labels labels = reading.bean(Labels.class);
        assertThat(labels.of(7)).isEqualTo("7:v1");
        database.write(7L);

        writing.bean(TransactionTemplate.class)
                .executeWithoutResult(status -> LongStream.range(0, 10_100).forEach(each -> {
                    writing.stampede().evictTag("label:" + each);
                    writing.cache("names").evict(each);
                }));

        assertThat(labels.of(7)).isEqualTo("7:v2");
    }

    static class Labels {
        @Autowired
        Database database;

        @StampedeSafe(name = "labels", ttl = "10m", tags = "'label:' + #id")
        String of(long id) {
            return database.read(id);
        }
    }

    /** Reads on another thread, which is in no transaction. */
    private String read() {
        return call(() -> reader.name(id)).get();
    }

    private Item write() {
        return items.save(new Item(id, "new"));
    }

    private void writeWithoutTransaction() {
        new JdbcTemplate(node.bean(DataSource.class)).update("update item set name = 'new' where id = ?", id);
    }

    private void fail() {
        throw failure;
    }

    private static void afterCommit(Runnable callback) {
        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
            @Override
            public void afterCommit() {
                callback.run();
            }
        });
    }
}
