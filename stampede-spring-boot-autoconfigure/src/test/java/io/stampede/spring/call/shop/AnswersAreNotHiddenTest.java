package io.stampede.spring.call.shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.stampede.Mode;
import io.stampede.core.store.Count;
import io.stampede.fixture.App;
import io.stampede.fixture.EveryMode;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Gate;
import io.stampede.fixture.Node;
import io.stampede.spring.call.shop.Shop.Item;
import io.stampede.spring.call.shop.Shop.Items;
import io.stampede.spring.call.shop.Shop.Reader;
import io.stampede.testing.Slow;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.concurrent.CompletionException;
import java.util.function.LongFunction;
import org.springframework.transaction.support.TransactionTemplate;

/** The cases share two nodes, because JPA is slow to start. Each has an item of its own. */
@Slow
class AnswersAreNotHiddenTest extends FleetTest {

    private Node node;
    private Node other;
    private Items items;
    private Reader here;
    private Reader there;
    private long id;

    static class Withdrawn extends RuntimeException {
        private static final long serialVersionUID = 1L;
    }

    @EveryMode
    void anOldValueHidesOnlyOutages(Mode mode) {
        App app = Shop.on(app(Mode.LEASE), prefix)
                .properties(
                        "stampede.defaults.mode=" + mode, "stampede.answer-exceptions=" + Withdrawn.class.getName());
        node = app.start();
        other = app.start();
        items = node.bean(Items.class);
        here = node.bean(Reader.class);
        there = other.bean(Reader.class);

        aDeletedRowReachesTheCaller("names", here::name, there::name);
        aDeletedRowReachesTheCaller("names", each -> here.mono(each).block(), there::name);
        aDeletedRowReachesTheCaller("names", this::joinFuture, there::name);
        aDeletedRowReachesTheCaller("names", each -> here.batch(List.of(each)), there::name);
        aDeletedRowReachesTheCaller("inCaller", here::refreshedByCaller, there::refreshedByCaller);
        aBackgroundRefreshRemovesTheOldValue();
        joinersGetTheApplicationsOwnAnswer();
        anOutageIsHidden();
        anOutageThatMarksTheTransactionIsNot("names", here::transactional);
        anOutageThatMarksTheTransactionIsNot(
                "transactionalFuture", each -> here.transactionalFuture(each).join());
    }

    private void aDeletedRowReachesTheCaller(String cache, LongFunction<?> read, LongFunction<?> readThere) {
        makeStale(cache, read);
        readThereIfLocal(readThere, cache);
        items.deleteById(id);
        int loads = database.loads();

        assertThatThrownBy(() -> read.apply(id)).isInstanceOf(NoSuchElementException.class);
        assertThat(database.loads()).isEqualTo(loads + 1);
        assertThat(node.count(cache, Count.FAILURE)).isZero();

        database.failsWith(IllegalStateException::new);
        assertThatThrownBy(() -> readThere.apply(id))
                .as("no old value is left")
                .isInstanceOf(IllegalStateException.class);
        database.failsWith(null);
        items.save(new Item(id, "back"));
        assertThat(read.apply(id)).asString().contains("back");
    }

    /** In LOCAL the other node has a value of its own, which is still fresh. */
    private void readThereIfLocal(LongFunction<?> readThere, String cache) {
        if (node.engine(cache).backend().relay() != null) {
            assertThat(readThere.apply(id)).asString().contains("old");
        }
    }

    private void aBackgroundRefreshRemovesTheOldValue() {
        makeStale("inBackground", here::refreshedInBackground);
        items.deleteById(id);

        assertThat(here.refreshedInBackground(id)).isEqualTo("old");
        await().until(() -> node.engine("inBackground").flights() == 0);

        assertThatThrownBy(() -> here.refreshedInBackground(id)).isInstanceOf(NoSuchElementException.class);
    }

    private void joinersGetTheApplicationsOwnAnswer() {
        makeStale("names", here::name);
        database.failsWith(Withdrawn::new);
        int loads = database.loads();
        Gate gate = database.holdNext();
        var leader = call(() -> here.name(id));
        gate.awaitArrival();
        var joiner = call(() -> here.name(id)).awaitWaiting();

        gate.open();

        assertThat(List.of(leader.failure(), joiner.failure())).hasOnlyElementsOfType(Withdrawn.class);
        assertThat(database.loads()).isEqualTo(loads + 1);
        database.failsWith(null);
    }

    private void anOutageIsHidden() {
        makeStale("names", here::name);
        database.failsWith(IllegalStateException::new);

        String inTransaction = node.bean(TransactionTemplate.class).execute(status -> here.name(id));

        assertThat(List.of(inTransaction, here.transactional(id))).containsOnly("old");
        database.failsWith(null);
    }

    private void anOutageThatMarksTheTransactionIsNot(String cache, LongFunction<?> read) {
        makeStale(cache, read);
        database.failsWith(() -> new IllegalStateException("timed out"));

        assertThatThrownBy(() -> node.bean(TransactionTemplate.class).execute(status -> read.apply(id)))
                .hasMessageContaining("timed out");

        assertThat(read.apply(id)).as("outside the transaction").isEqualTo("old");
        database.failsWith(null);
    }

    private void makeStale(String cache, LongFunction<?> read) {
        items.save(new Item(++id, "old"));
        assertThat(read.apply(id)).asString().contains("old");
        node.cache(cache).expire(id);
    }

    private String joinFuture(long each) {
        try {
            return here.future(each).join();
        } catch (CompletionException e) {
            throw (RuntimeException) e.getCause();
        }
    }
}
