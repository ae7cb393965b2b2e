package io.stampede.monitor.endpoint;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.awaitility.Awaitility.await;

import io.stampede.Mode;
import io.stampede.fixture.App;
import io.stampede.fixture.Node;
import io.stampede.fixture.Products;
import io.stampede.monitor.fleet.Tree;
import io.stampede.monitor.stats.KeyOrder;
import io.stampede.testing.Slow;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.springframework.boot.actuate.endpoint.SecurityContext;

/** What the fleet's reports say when its nodes differ. */
@Slow
class FleetPageTest extends OperatorTest {

    private static Tree page(Node node, String picked) {
        return node.bean(FleetReporter.class).page(picked, SecurityContext.NONE);
    }

    private static Tree fleet(Node node) {
        return node.bean(FleetReporter.class).overview(ReportScope.FLEET, SecurityContext.NONE);
    }

    private static String id(Node node) {
        return node.redis().node();
    }

    private static Tree named(List<Tree> items, String field, String name) {
        List<Tree> found =
                items.stream().filter(item -> item.text(field).equals(name)).toList();
        assertThat(found).as(name).hasSize(1);
        return found.get(0);
    }

    private static String secondsAgo(long seconds) {
        long now = Long.parseLong(sharedRedis().cli("TIME").lines().findFirst().orElseThrow());
        return String.valueOf((now - seconds) * 1_000_000);
    }

    @Test
    void aNodeThatTheOthersHaveGivenUpOnIsMissingForAnHour() {
        App app = watched(app(Mode.LEASE, Products.class));
        String roster = prefix + ":{0}:nodes";
        sharedRedis().cli("HSET", roster, "w:dead", secondsAgo(600) + " " + secondsAgo(600), "g:abc", secondsAgo(3700));
        Node node = app.startAtOnce();

        await().atMost(Duration.ofSeconds(20))
                .until(() -> sharedRedis().cli("HEXISTS", roster, "w:dead").equals("0"));

        await().untilAsserted(() -> assertThat(fleet(node).trees("nodes"))
                .map(row -> row.text("status"))
                .containsExactly("ANSWERED", "SILENT"));
        Tree all = fleet(node);
        assertThat(all.tree("fleet").flag("complete")).isFalse();
        assertThat(named(all.trees("nodes"), "id", "dead").number("silentSeconds"))
                .isBetween(600.0, 700.0);
        assertThat(named(all.tree("fleet").trees("advice"), "code", "NODE_SILENT")
                        .list("nodes"))
                .isEqualTo(List.of("dead"));
        assertThat(sharedRedis().cli("HGET", roster, "g:dead")).matches("\\d{16}");
        assertThat(sharedRedis().cli("HEXISTS", roster, "g:abc")).isEqualTo("0");
    }

    @Test
    void aCacheThatOnlySomeNodesHaveAdoptedSaysOnWhich() {
        App app =
                watched(app(Mode.LEASE, Products.class, AdoptedReportTest.OnRedis.class, AdoptedReportTest.Rows.class));
        Node plain = app.start();
        Node adopting = app.properties("stampede.caches.rows.adopt=true").start();

        for (Node node : List.of(plain, adopting)) {
            await().until(() -> fleet(node).tree("fleet").number("answered") == 2);
            Tree all = fleet(node);
            assertThat(named(all.trees("caches"), "name", "rows").list("nodes")).isEqualTo(List.of(id(adopting)));
            assertThat(named(all.trees("otherCaches"), "name", "rows").list("nodes"))
                    .isEqualTo(List.of(id(plain)));
            assertThat(named(all.trees("caches"), "name", "products").has("nodes"))
                    .isFalse();

            Tree one = node.bean(FleetReporter.class)
                    .cache(ReportScope.FLEET, "rows", "", KeyOrder.HITS, 0, SecurityContext.NONE);
            for (Tree report : List.of(all, one)) {
                Tree advice = named(report.tree("fleet").trees("advice"), "code", "PARTLY_ADOPTED");
                assertThat(advice.list("nodes")).isEqualTo(List.of(id(plain)));
                assertThat(advice.text("property")).isEqualTo("stampede.caches.rows.adopt");
            }

            assertThat(page(node, id(plain)).tree("overview").list("otherCaches"))
                    .hasSize(1);
            assertThat(page(node, id(adopting)).tree("overview").list("otherCaches"))
                    .isEmpty();
        }
    }

    @Test
    void everyNodeChartsTheCachesThatAreBusiestInTheFleet() {
        App app = watched(app(Mode.LEASE));
        for (int i = 1; i <= 6; i++) {
            app = app.properties("stampede.caches.c" + i + ".ttl=1m", "stampede.caches.c" + i + ".programmatic=true");
        }
        List<Node> nodes = app.start(2);
        for (String cache : List.of("c4", "c5", "c6")) {
            nodes.get(1).cache(cache).get(1, () -> database.read(1));
        }

        await().atMost(Duration.ofSeconds(15))
                .untilAsserted(() -> assertThat(nodes)
                        .allSatisfy(node -> assertThat(page(node, null).trees("panels"))
                                .map(panel -> panel.text("title"))
                                .containsExactly(
                                        "Demand of cache c4",
                                        "Demand of cache c5",
                                        "Demand of cache c6",
                                        "Demand of the other caches")));
        assertThat(page(nodes.get(0), null).tree("fleet").list("advice")).isEmpty();
    }

    @Test
    void theFleetsHerdUsesTheLoadTimeThatOnlyTheLoadingNodeKnows() {
        List<Node> nodes = watched(app(Mode.LEASE, Products.class))
                .properties("stampede.caches.products.max-delta=10ms")
                .start(2);
        database.takes(Duration.ofMillis(200));
        nodes.get(0).bean(Products.class).find(1);
        IntStream.range(0, 1000).forEach(i -> nodes.get(1).bean(Products.class).find(1));

        Tree cache = nodes.get(1)
                .bean(FleetReporter.class)
                .cache(ReportScope.FLEET, "products", "", KeyOrder.HITS, 1, SecurityContext.NONE);

        assertThat(List.of(cache, cache.trees("keys").get(0))).allSatisfy(report -> {
            assertThat(report.number("deltaMillis")).isCloseTo(10, within(0.1));
            assertThat(report.number("loadMillis")).isGreaterThanOrEqualTo(200);
            assertThat(report.number("herd")).isGreaterThan(0.19 * report.number("readsPerSecond"));
        });
    }
}
