package io.stampede.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.core.budget.Budget;
import io.stampede.core.budget.Budget.Permit;
import io.stampede.core.budget.Budget.Priority;
import io.stampede.core.store.Backend.ConnectionState;
import io.stampede.fixture.Database;
import io.stampede.fixture.Gate;
import io.stampede.fixture.Node;
import io.stampede.fixture.Products;
import io.stampede.testing.RedisProxy;
import io.stampede.testing.RedisServer;
import io.stampede.testing.Slowest;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A node that was out of touch for a moment keeps its near copies. */
class StallTest extends FaultTest {

    private final RedisServer redis = ownRedis();
    private final RedisProxy network = closing(new RedisProxy(redis));

    @AfterEach
    void mendNetwork() {
        network.mend();
    }

    private static boolean hasCopy(Node node, long id) {
        return node.engine("products").typedCaches().get(0).holdsFresh(id);
    }

    /** The eviction is published while the holder has no subscription, so only the log can tell it. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aNodeCatchesUpFromTheLogOrElseDropsItsCopies(boolean logIsWhole) {
        Node evictor = products(redis.properties()).start();
        Node holder = products(network.properties()).properties(IMPATIENT).start();
        LongStream.of(1, 2).forEach(id -> find(holder, id));
        network.holdAll();
        awaitState(ConnectionState.DOWN, List.of(holder));
        redis.cli("CLIENT", "KILL", "TYPE", "pubsub");

        update(evictor, 1);
        if (!logIsWhole) {
            redis.cli("HINCRBY", key("nodes"), "seq", "1"); // as an eviction that is too large for the log does
        }
        network.mend();
        awaitState(ConnectionState.UP, List.of(holder));
        awaitCopies(List.of(holder));

        assertThat(hasCopy(holder, 2)).isEqualTo(logIsWhole);
        assertThat(find(holder, 1)).isEqualTo("1:v2");
        assertThat(find(holder, 2)).isEqualTo("2:v1");
        assertThat(loadsOf(2)).isOne();
    }

    @Test
    void aCallerWhoQueuedDuringAStallLooksAgain() {
        Node other = products(redis.properties()).start();
        Node node = products(network.properties())
                .properties(IMPATIENT, "stampede.defaults.upstream=db", "stampede.upstreams.db.concurrency=1")
                .start();
        find(other, 2);
        Gate slowLoad = database.holdNext();
        Caller<String> first = call(() -> find(node, 1));
        await().until(() -> database.running() == 1);
        network.holdAll();
        Caller<String> queued = call(() -> find(node, 2));
        await().until(() -> node.engine("products").upstream().budget().queued() == 1);
        awaitState(ConnectionState.DOWN, List.of(node));
        network.mend();
        awaitState(ConnectionState.UP, List.of(node));

        slowLoad.open();

        assertThat(results(List.of(first, queued))).containsExactly("1:v1", "2:v1");
        assertThat(loadsOf(2)).isOne();
    }

    @Test
    void afterATimeoutPermitsComeWithoutWaitingForRedis() {
        Node node = products(network.properties())
                .properties(NO_COPIES, "stampede.defaults.upstream=db", "stampede.upstreams.db.concurrency=4")
                .start();
        find(node, 1);
        network.holdConnectionThatSends(entry(2));
        Budget budget = node.engine("products").upstream().budget();
        Gate load = database.holdNext();

        Caller<String> caller = call(() -> find(node, 2));
        load.awaitArrival();
        CompletableFuture<Optional<Permit>> permit = budget.acquire(Priority.CALLER, System.nanoTime());

        assertThat(permit).as("well within the timeout of 3 s").succeedsWithin(Duration.ofSeconds(1));
        permit.join().orElseThrow().release();
        load.open();
        assertThat(caller.get()).isEqualTo("2:v1");
    }

    @Test
    void aTimeoutOnOneNodeTakesNoPermitThatTheOthersHold() {
        String[] budget = {"stampede.defaults.upstream=db", "stampede.upstreams.db.concurrency=4"};
        Node other = products(redis.properties()).properties(budget).start();
        Node node = products(network.properties())
                .properties(budget)
                .properties("stampede.redis.timeout=1s")
                .start();
        find(node, 100);
        Gate loads = database.holdAll();
        List<Caller<String>> running = callers(4, id -> find(other, id));
        await().until(() -> database.running() == 4);
        Caller<String> queued = call(() -> find(node, 9)).awaitWaiting();
        Database.pause(Duration.ofMillis(300)); // for its turn at the ledger, which finds no permit free

        network.holdConnectionThatSends(entry(10));
        Caller<String> timedOut = call(() -> find(node, 10));
        await("the read has timed out")
                .until(() -> node.engine("products").upstream().budget().queued() == 2 || database.running() > 4);
        Database.pause(Duration.ofMillis(300));

        assertThat(database.running()).isEqualTo(4);
        loads.open();
        assertThat(results(running)).hasSize(4);
        assertThat(results(List.of(queued, timedOut))).containsExactly("9:v1", "10:v1");
    }

    /** It depends on real time, so it runs only where nothing else competes for the cores. */
    @Test
    @Slowest
    void fiveStallsUnderTrafficStartNoStampede() {
        List<Node> nodes = app(Products.class).onRedis(redis.properties()).start(2);
        nodes.forEach(node -> LongStream.range(0, 1000).forEach(id -> find(node, id)));
        database.takes(Duration.ofMillis(50));
        int before = database.loads();
        AtomicBoolean done = new AtomicBoolean();
        List<Caller<Boolean>> traffic = callers(100, i -> {
            while (!done.get()) {
                // The second half of the keys is not read, so a copy of those that is lost stays lost.
                find(nodes.get(i % 2), ThreadLocalRandom.current().nextLong(500));
                Database.pause(Duration.ofMillis(5));
            }
            return true;
        });
        try {
            for (int stall = 0; stall < 5; stall++) {
                redis.freeze();
                Caller<Boolean> eviction = call(() -> {
                    update(nodes.get(0), 0);
                    return true;
                });
                Database.pause(Duration.ofMillis(900));
                redis.thaw();
                eviction.get();
                awaitState(ConnectionState.UP, nodes);
                awaitCopies(nodes);
                Database.pause(Duration.ofMillis(330));
            }
        } finally {
            done.set(true);
        }
        results(traffic);

        System.out.printf("Five stalls of 900 ms: %d loads, %d at once%n", database.loads() - before, database.peak());
        assertThat(database.loads() - before).isLessThan(300);
        nodes.forEach(node -> assertThat(LongStream.range(500, 1000).filter(id -> hasCopy(node, id)))
                .hasSize(500));
    }
}
