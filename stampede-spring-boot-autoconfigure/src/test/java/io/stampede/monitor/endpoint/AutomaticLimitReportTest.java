package io.stampede.monitor.endpoint;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.stampede.core.budget.Budget;
import io.stampede.core.budget.Budget.Ending;
import io.stampede.core.budget.Budget.Permit;
import io.stampede.core.budget.Budget.Priority;
import io.stampede.core.cache.Caches;
import io.stampede.core.cache.Upstream;
import io.stampede.fixture.App;
import io.stampede.fixture.Gate;
import io.stampede.fixture.ManualTime;
import io.stampede.fixture.Node;
import io.stampede.monitor.advice.Recommendation;
import io.stampede.monitor.advice.Recommendation.Code;
import io.stampede.monitor.changes.RefreshChecker;
import io.stampede.monitor.endpoint.Overview.UpstreamReport;
import io.stampede.monitor.metrics.MeteredTelemetry;
import io.stampede.monitor.stats.DemandRecorder;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A limit that was found shows in the endpoint, the meters and the page, and advice relies on it only when it may. */
class AutomaticLimitReportTest extends OperatorTest {

    private static final String[] NAMED = {ITEMS + "upstream=db", "stampede.upstreams.db.concurrency=auto"};
    private static final int HAS_ROOM = Integer.MAX_VALUE;

    private static Upstream upstream(Node node, String cache) {
        return node.bean(Caches.class).all().stream()
                .filter(each -> each.name().equals(cache))
                .findFirst()
                .orElseThrow()
                .upstream();
    }

    /** Runs as many loads at once as the limit allows, so many times. They queue if they exceed the slots. */
    private static void saturate(Node node, String cache, int rounds, int slots) {
        Upstream upstream = upstream(node, cache);
        Budget budget = upstream.budget();
        for (int round = 0; round < rounds; round++) {
            List<Permit> permits = Stream.generate(
                            () -> budget.acquire(Priority.SPARE, 0).join())
                    .takeWhile(Optional::isPresent)
                    .map(Optional::orElseThrow)
                    .toList();
            node.bean(DemandRecorder.class).permitRequested(upstream);
            permits.forEach(Permit::loadBegins);
            node.bean(ManualTime.class).advance(Duration.ofMillis(Math.max(400, 400 * permits.size() / slots)));
            permits.forEach(permit -> permit.loadEnded(Ending.RETURNED));
            permits.forEach(Permit::release);
        }
    }

    private static MeterRegistry meters(Node node) {
        MeterRegistry registry = new SimpleMeterRegistry();
        MeteredTelemetry telemetry = new MeteredTelemetry(node.bean(RefreshChecker.class));
        node.bean(Caches.class).all().forEach(telemetry::opened);
        telemetry.bindTo(registry);
        return registry;
    }

    private static List<DemandPanel> panels(Node node) {
        return dashboard(node).panels();
    }

    @Test
    void aNamedUpstreamSaysThatItsConcurrencyWasFound() {
        Node node = items(NAMED).start();
        MeterRegistry meters = meters(node);
        readKeys(node, 1, 400);
        saturate(node, "items", 3, HAS_ROOM);

        UpstreamReport db = overview(node).upstreams().get(0);
        assertThat(db.concurrency())
                .isGreaterThan(4)
                .isEqualTo(upstream(node, "items").budget().limit());
        assertThat(db.automatic()).isTrue();
        assertThat(db.congested()).isFalse();
        assertThat(db.due().capacity()).isNull();
        assertThat(meters.get("stampede.upstream.concurrency").gauge().value()).isEqualTo(db.concurrency());
        assertThat(meters.get("stampede.upstream.automatic").gauge().value()).isEqualTo(1);
        pass(node, 2);
        assertThat(panels(node)).singleElement().satisfies(panel -> {
            assertThat(panel.automatic()).isTrue();
            assertThat(panel.limit()).endsWith(upstream(node, "items").budget().limit());
        });
    }

    @Test
    void aCacheWithNoLimitShowsNoneAndGetsNoAdviceFromAGuess() {
        Node node = items(ITEMS + "jitter=0").start();
        readKeys(node, 100, 400);

        assertThat(report(node, "items").advice()).isEmpty();
        assertThat(meters(node).find("stampede.upstream.concurrency").gauge()).isNull();
        assertThat(panels(node))
                .singleElement()
                .satisfies(panel -> assertThat(panel.limit()).isEmpty());
    }

    @Test
    void adviceReliesOnAnAutomaticLimitOnlyOnceTheUpstreamIsCongested() {
        Node node =
                items(NAMED).properties(ITEMS + "ttl=1h", ITEMS + "jitter=0").start();
        readKeys(node, 100, 400);
        assertThat(report(node, "items").advice()).isEmpty();

        saturate(node, "items", 20, 8);

        CacheReport report = report(node, "items");
        UpstreamReport db = overview(node).upstreams().get(0);
        assertThat(db.congested()).isTrue();
        assertThat(report.advice()).singleElement().satisfies(advice -> {
            assertThat(advice.code()).isEqualTo(Code.JITTER_TOO_NARROW);
            assertThat(advice.property()).isEqualTo(ITEMS + "jitter");
            assertThat(advice.message()).contains("at the automatic limit of " + db.concurrency());
        });
    }

    @Test
    void aDeclaredRateBesideAnAutomaticConcurrencyStillRaisesAdvice() {
        Node node = items(NAMED)
                .properties("stampede.upstreams.db.rate=5/1s", ITEMS + "jitter=0")
                .start();
        readKeys(node, 50, 220);

        assertThat(report(node, "items").advice())
                .extracting(Recommendation::code)
                .containsExactly(Code.JITTER_TOO_NARROW);
    }

    @Test
    void ofThirtyCachesOnlyTheThreeBusiestGetChartsOfTheirOwn() {
        App app = items();
        for (int i = 10; i < 39; i++) {
            app = app.properties("stampede.caches.c" + i + ".ttl=1m", "stampede.caches.c" + i + ".programmatic=true");
        }
        Node node = app.start();
        List.of("c35", "c20", "c30").forEach(cache -> {
            Gate gate = database.holdAll();
            var callers = callers(4, i -> node.cache(cache).get(i, () -> database.read(i)));
            await().until(() -> database.running() == 4);
            gate.open();
            results(callers);
        });
        readKeys(node, 1, 400);
        pass(node, 2);

        List<DemandPanel> panels = panels(node);
        assertThat(overview(node).caches()).hasSize(30);
        assertThat(panels)
                .extracting(DemandPanel::title)
                .containsExactly(
                        "Demand of cache c20",
                        "Demand of cache c30",
                        "Demand of cache c35",
                        "Demand of the other caches");
        assertThat(panels.get(0).demand()).contains(4L);
        assertThat(panels.get(3).demand()).contains(1L).doesNotContain(4L);
    }
}
