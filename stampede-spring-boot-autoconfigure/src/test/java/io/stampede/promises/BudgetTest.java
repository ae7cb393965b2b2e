package io.stampede.promises;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.withinPercentage;
import static org.awaitility.Awaitility.await;

import io.stampede.Mode;
import io.stampede.UpstreamBusyException;
import io.stampede.core.store.Count;
import io.stampede.fixture.App;
import io.stampede.fixture.Database;
import io.stampede.fixture.EveryMode;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Gate;
import io.stampede.fixture.Node;
import io.stampede.fixture.Products;
import io.stampede.testing.Slow;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** Bounded: a declared budget is kept. */
@Slow
class BudgetTest extends FleetTest {

    private App budgeted(Mode mode, int concurrency, Class<?>... more) {
        return app(mode, Products.class)
                .with(more)
                .properties("stampede.defaults.upstream=db", "stampede.upstreams.db.concurrency=" + concurrency);
    }

    private static int queued(Node node) {
        return node.caches().upstreams().iterator().next().budget().queued();
    }

    @EveryMode
    void aColdStartNeverExceedsTheConcurrency(Mode mode) {
        List<Node> nodes = budgeted(mode, 8).start(mode == Mode.LOCAL ? 1 : 4);
        database.takes(Duration.ofMillis(40));

        var callers = callers(
                400, i -> nodes.get(i % nodes.size()).bean(Products.class).find(i / 2));

        assertThat(results(callers))
                .isEqualTo(IntStream.range(0, 400).mapToObj(i -> i / 2 + ":v1").toList());
        assertThat(database.peak()).isEqualTo(8);
        assertThat(database.loads()).isBetween(200, mode == Mode.XFETCH ? 400 : 200);
    }

    @EveryMode
    void theQuotaHoldsInEveryWindow(Mode mode) {
        List<Node> nodes = pair(budgeted(mode, 100).properties("stampede.upstreams.db.rate=5/1s"));

        results(callers(14, i -> nodes.get(i % 2).bean(Products.class).find(i)));

        long[] starts =
                database.calls().stream().mapToLong(Database.Call::at).sorted().toArray();
        assertThat(IntStream.range(5, 14).mapToObj(i -> Duration.ofNanos(starts[i] - starts[i - 5])))
                .allMatch(gap -> gap.compareTo(Duration.ofSeconds(1)) >= 0);
    }

    @EveryMode
    void callersAreServedInOrderOfArrivalAcrossNodes(Mode mode) {
        List<Node> nodes = pair(budgeted(mode, 1));
        Gate gate = database.holdNext();
        List<Caller<String>> callers = new ArrayList<>(
                List.of(call(() -> nodes.get(0).bean(Products.class).find(0))));
        gate.awaitArrival();
        for (long id = 1; id < 8; id++) {
            long key = id;
            callers.add(call(() ->
                            nodes.get(key % 3 == 0 ? 0 : 1).bean(Products.class).find(key))
                    .awaitWaiting());
            if (mode != Mode.LOCAL) {
                // Each node dates its callers by its own estimate of Redis's clock, which can be out by a round trip.
                // Arrivals on two nodes have an order only if more time than that lies between them.
                Database.pause(Duration.ofMillis(30));
            }
        }

        gate.open();
        results(callers);

        assertThat(database.calls()).extracting(Database.Call::key).containsExactly(0L, 1L, 2L, 3L, 4L, 5L, 6L, 7L);
    }

    @EveryMode
    void aFullQueueRefusesAtOnceAndNamesTheProperty(Mode mode) {
        Node node =
                budgeted(mode, 1).properties("stampede.upstreams.db.queue=1").start();
        Products products = node.bean(Products.class);
        Gate gate = database.holdNext();
        call(() -> products.find(1));
        gate.awaitArrival();
        var queued = call(() -> products.find(2)).awaitWaiting();

        assertThatExceptionOfType(UpstreamBusyException.class)
                .isThrownBy(() -> products.find(3))
                .withMessageContainingAll("'db'", "stampede.upstreams.db.queue");

        gate.open();
        assertThat(List.of(queued.get(), products.find(3))).containsExactly("2:v1", "3:v1");
        assertThat(node.caches().upstreams().iterator().next().rejected()).isOne();
    }

    @EveryMode
    void withoutAPermitAStaleValueIsServedAndARefreshIsSkipped(Mode mode) {
        Node node = budgeted(mode, 1)
                .properties("stampede.defaults.stale-if-error=1h", "stampede.defaults.max-wait=300ms")
                .start();
        Products products = node.bean(Products.class);
        products.find(1);
        database.write(1L);
        node.cache("products").expire(1);
        Gate gate = database.holdNext();
        var hog = call(() -> products.find(2));
        gate.awaitArrival();

        assertThat(products.find(1)).isEqualTo("1:v1");
        assertThatExceptionOfType(UpstreamBusyException.class)
                .isThrownBy(() -> products.find(3))
                .withMessageContainingAll(
                        "'db'", "stampede.caches.products.max-wait", "stampede.upstreams.db.concurrency");
        assertThat(node.count("products", Count.SKIPPED_REFRESH)).isOne();
        assertThat(queued(node)).isZero();

        gate.open();
        hog.get();
        await().until(() -> products.find(1).equals("1:v2"));
    }

    @Test
    void localAndRedisCachesOfOneUpstreamHaveOneBudget() {
        List<Node> nodes = budgeted(Mode.LEASE, 2)
                .properties(
                        "stampede.caches.own.programmatic=true",
                        "stampede.caches.own.mode=local",
                        "stampede.caches.own.ttl=1m")
                .start(2);
        database.takes(Duration.ofMillis(30));

        results(callers(
                40, i -> nodes.get(i % 2).cache(i % 4 < 2 ? "own" : "products").get(i, () -> database.read(i))));

        assertThat(database.peak()).isEqualTo(2);
    }

    @EveryMode
    void aNestedCallIsNotStuckBehindAFlightThatQueuesForItsParentsPermit(Mode mode) {
        List<Node> nodes = pair(budgeted(mode, 1));
        for (int elsewhere = 0; elsewhere < 2; elsewhere++) {
            long inner = 10L + elsewhere;
            Node rival = nodes.get(elsewhere);
            Gate gate = database.holdNext();
            var outer = call(() -> nodes.get(0)
                    .cache("products")
                    .get(
                            -inner,
                            () -> database.read("outer") + " "
                                    + nodes.get(0).bean(Products.class).find(inner)));
            gate.awaitArrival();
            var queued = call(() -> rival.bean(Products.class).find(inner)).awaitWaiting();

            gate.open();

            assertThat(List.of(outer.get(), queued.get())).containsExactly("outer:v1 " + inner + ":v1", inner + ":v1");
        }
        assertThat(database.loads()).isEqualTo(4);
        assertThat(database.peak()).isOne();
    }

    @EveryMode
    void aPermitIsLentThroughACacheThatHasNoBudget(Mode mode) {
        Node node = app(mode, Products.class)
                .properties("stampede.caches.products.upstream=db", "stampede.upstreams.db.concurrency=1")
                .properties("stampede.caches.free.programmatic=true", "stampede.caches.free.ttl=1m")
                .start();
        Supplier<String> middle =
                () -> node.cache("free").get(1, () -> node.bean(Products.class).find(2));
        Gate gate = database.holdNext();
        var holder = call(() -> node.cache("products").get(1, () -> database.read("outer") + " " + middle.get()));
        gate.awaitArrival();
        var outsider = call(middle::get).awaitWaiting();

        gate.open();

        await().until(holder::isDone);
        assertThat(List.of(holder.get(), outsider.get())).containsExactly("outer:v1 2:v1", "2:v1");
    }

    @EveryMode
    void anEvictionDuringTheWaitForAPermitWastesNoLoad(Mode mode) {
        Products products = budgeted(mode, 1).start().bean(Products.class);
        Gate gate = database.holdNext();
        call(() -> products.find(1));
        gate.awaitArrival();
        var queued = call(() -> products.find(2)).awaitWaiting();

        products.update(2);
        gate.open();

        assertThat(List.of(queued.get(), products.find(2))).containsOnly("2:v2");
        assertThat(database.loads()).isEqualTo(2);
    }

    @Test
    void autoJitterIsSizedFromTheKeysOfTheWholeFleet() {
        List<Node> nodes = budgeted(Mode.LEASE, 2).start(2);
        LongStream.range(0, 400).forEach(nodes.get(0).bean(Products.class)::find);

        await().untilAsserted(() -> assertThat(nodes.get(1).engine("products").window(600_000_000_000L, 1e9))
                .isCloseTo(200e9, withinPercentage(5)));
    }
}
