package io.stampede.monitor.endpoint;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.within;

import io.stampede.fixture.Gate;
import io.stampede.fixture.ManualTime;
import io.stampede.fixture.Node;
import io.stampede.monitor.fleet.Tree;
import io.stampede.monitor.stats.Forecast;
import io.stampede.monitor.stats.KeyOrder;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.springframework.boot.actuate.endpoint.SecurityContext;

class FiguresTest extends OperatorTest {

    @Test
    void eachRequestHasOneOutcome() {
        Node node = items(ITEMS + "stale-if-error=1m").start();
        Items items = node.bean(Items.class);
        Gate gate = database.holdNext();
        Caller<String> leader = call(() -> items.find(1));
        gate.awaitArrival();
        List<Caller<String>> joiners = callers(3, i -> items.find(1));
        joiners.forEach(Caller::awaitWaiting);
        gate.open();
        leader.get();
        results(joiners);
        items.find(1);
        items.find(1);
        pass(node, 61);
        database.failsWith(IllegalStateException::new);
        items.find(1);

        CacheReport report = report(node, "items");
        assertThat(List.of(report.misses(), report.coalesced(), report.hits(), report.staleHits()))
                .containsExactly(1L, 3L, 2L, 1L);
        assertThat(List.of(report.loads(), report.failures())).containsExactly(2L, 1L);
        assertThat(report.keys().get(0).expiresInMillis()).isEqualTo(-1000);
    }

    @Test
    void entriesAreThoseThatCouldStillBeServed() {
        Node node = items(ITEMS + "stale-if-error=10s").start();
        readKeys(node, 3, 0);
        node.cache("items").evict(0);
        assertThat(report(node, "items").entries()).isEqualTo(2);
        pass(node, 65);
        assertThat(report(node, "items").entries()).isEqualTo(2);
        pass(node, 10);
        assertThat(report(node, "items").entries()).isZero();
    }

    @Test
    void aHotKeyShowsItsRateAndHerdAndKeepsItsCountsOverARefresh() {
        Node node = items().start();
        readKeys(node, 2, 400);
        readEvenly(node, 1, 300, 75);

        CacheReport report = report(node, "items");
        KeyReport hot = report.keys().get(0);
        assertThat(hot.key()).isEqualTo("1");
        assertThat(List.of(hot.hits(), hot.loads(), hot.earlyRefreshes())).containsExactly(22_500L, 2L, 1L);
        assertThat(hot.deltaMillis()).isCloseTo(400, within(0.1));
        assertThat(hot.readsPerSecond()).isCloseTo(300, within(1.0));
        assertThat(hot.herd()).isCloseTo(120, within(1.0));
        assertThat(report.herd()).isCloseTo(120, within(1.0));

        pass(node, 12);
        assertThat(report(node, "items").keys().get(0).readsPerSecond()).isZero();
    }

    @Test
    void aLoadThatIsSlowerThanMaxDeltaShowsItsTrueTimeAndHerd() {
        Node node = items(ITEMS + "max-delta=1s").start();
        readKeys(node, 1, 2500);
        readEvenly(node, 0, 100, 10);

        Tree cache = node.bean(FleetReporter.class)
                .cache(ReportScope.NODE, "items", "", KeyOrder.HERD, 1, SecurityContext.NONE);

        assertThat(List.of(cache, cache.trees("keys").get(0))).allSatisfy(report -> {
            assertThat(report.number("deltaMillis")).isCloseTo(1000, within(0.1));
            assertThat(report.number("herd")).isCloseTo(250, within(3.0));
            assertThat(report.number("loadMillis")).isCloseTo(2500, within(0.1));
        });
    }

    @Test
    void theHottestKeyIsTheOneBeingReadNow() {
        Node node = items(ITEMS + "ttl=5m").start();
        readEvenly(node, 1, 1000, 10);
        readEvenly(node, 2, 50, 5);

        List<KeyReport> keys =
                report(node, "items", null, "readsPerSecond", null).keys();
        assertThat(keys).extracting(KeyReport::key).containsExactly("2", "1");
        assertThat(keys.get(0).readsPerSecond()).isCloseTo(50, within(1.0));
        assertThat(keys.get(1).readsPerSecond()).isZero();

        readEvenly(node, 1, 400, 5);
        assertThat(report(node, "items").keys().get(0).readsPerSecond()).isCloseTo(400, within(1.0));
    }

    @Test
    void aKeysRateCountsEachCallerOnceWhetherTheyFailOrGetAnOldValue() {
        Node node = items(ITEMS + "stale-if-error=1h").start();
        readKeys(node, 1, 0);
        pass(node, 61);
        database.failsWith(IllegalStateException::new);
        for (int i = 0; i < 250; i++) {
            node.bean(Items.class).find(0);
            assertThatIllegalStateException()
                    .isThrownBy(() -> node.bean(Items.class).find(1));
            node.bean(ManualTime.class).advance(Duration.ofMillis(20));
        }

        assertThat(report(node, "items").keys())
                .hasSize(2)
                .allSatisfy(key -> assertThat(key.readsPerSecond()).isCloseTo(50, within(1.0)));
    }

    @Test
    void aKeysRateCountsCallersWhoAreStillWaiting() {
        Node node = items().start();
        Gate gate = database.holdNext();
        Caller<String> leader = call(() -> node.bean(Items.class).find(1));
        gate.awaitArrival();
        List<Caller<String>> joiners = callers(20, i -> node.bean(Items.class).find(1));
        joiners.forEach(Caller::awaitWaiting);

        double whileWaiting = report(node, "items").keys().get(0).readsPerSecond();
        gate.open();
        leader.get();
        results(joiners);

        assertThat(whileWaiting).isBetween(21 / 4.3, 21 / 2.1);
        assertThat(report(node, "items").keys().get(0).readsPerSecond()).isCloseTo(whileWaiting, within(0.1));
    }

    @Test
    void keysSortByAnyOfTheirFigures() {
        Node node = items().start();
        Items items = node.bean(Items.class);
        for (long id : List.of(2L, 3L, 1L)) {
            items.takeMillis(100 * id);
            items.find(id);
        }
        List.of(1, 1, 3).forEach(items::find);

        assertThat(keys(report(node, "items"))).containsExactly("1", "3", "2");
        assertThat(keys(report(node, "items", null, "deltaMillis", null))).containsExactly("3", "2", "1");
        assertThat(keys(report(node, "items", null, "delta", "2"))).containsExactly("3", "2");
        assertThat(keys(report(node, "items", null, "expiresInMillis", null))).containsExactly("2", "3", "1");
        assertThat(keys(report(node, "items", null, null, "0"))).isEmpty();
    }

    @Test
    void anUpstreamShowsItsComingLoadsAgainstItsCapacity() {
        Node node = items(ITEMS + "upstream=db", ITEMS + "jitter=0", "stampede.upstreams.db.concurrency=8")
                .start();
        readKeys(node, 50, 10);
        pass(node, 20);

        // A key that nobody reads is due a fifth of its ttl early: 48 s after its load.
        Forecast.Due due = overview(node).upstreams().get(0).due();
        assertThat(due.stepSeconds()).isEqualTo(1);
        assertThat(due.loads()).hasSize(60);
        assertThat(due.loads().get(27)).isEqualTo(50);
        assertThat(due.capacity()).isCloseTo(800, within(1.0));
    }

    @Test
    void thePageGetsFiveMinutesOfHistoryWithEachSecondsPeakDemand() {
        Node node = items(ITEMS + "upstream=db", "stampede.upstreams.db.concurrency=8")
                .start();
        node.bean(ManualTime.class).advance(Duration.ofMillis(400_500));
        for (int i = 0; i < 10; i++) {
            node.bean(Items.class).find(1);
        }
        pass(node, 2);

        DashboardData page = dashboard(node);
        DashboardData.TimeSeries history = page.history();
        assertThat(history.secondsAgo()).hasSize(300);
        assertThat(history.hits()).endsWith(0.0, 9.0, 0.0);
        assertThat(page.panels().get(0).demand()).endsWith(0L, 1L, 0L);
    }

    /** With {@code -Dkeys=1000000}, what it prints is the measurement in docs/contributing/internals.md. */
    @Test
    void findsTheHottestAmongManyKeys() {
        int keys = Integer.getInteger("keys", 10_000);
        Node node = items(
                        ITEMS + "maximum-size=" + keys,
                        ITEMS + "ttl=1h",
                        "management.endpoint.stampede.show-keys=never")
                .start();
        Items items = node.bean(Items.class);
        for (int id = 0; id < keys; id++) {
            items.find(id);
            items.find(id);
        }
        items.find(4242);
        pass(node, 2);

        assertThat(timed("overview", () -> overview(node)).caches().get(0).entries())
                .isEqualTo(keys);
        String hottest =
                keys(timed("hottest keys", () -> report(node, "items"))).get(0);
        assertThat(keys(timed("by fingerprint", () -> report(node, "items", hottest, null, null))))
                .containsExactly(hottest);
        assertThat(keys(timed("10,000 keys by age", () -> report(node, "items", null, "age", "10000"))))
                .hasSize(10_000);
        assertThat(timed("delete", () -> delete(node, "items", hottest))).isEqualTo(204);
        assertThat(node.cache("items").contains(4242)).isFalse();
    }

    private static <T> T timed(String what, Supplier<T> request) {
        long began = System.nanoTime();
        T answer = request.get();
        if (System.getProperty("keys") != null) {
            System.out.println(what + ": " + (System.nanoTime() - began) / 1_000_000 + " ms");
        }
        return answer;
    }
}
