package io.stampede.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.testing.RedisProxy;
import io.stampede.testing.RedisServer;
import io.stampede.testing.Slow;
import io.stampede.testing.Slowest;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.URI;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

@Slow
class FleetInBrowserTest {

    private static final String PAGE = "/actuator/stampededashboard";
    private static final String LONG_HOST = "catalogue7f9c6d5b8dx2x9zproductioneuwest1bluecanary0123456789abc";
    private static final String LOADS = "#caches tbody td[data-label=Loads]";

    @Test
    void thePageShowsTheFleetAndThenOneNodeAndThenAnOutage() throws IOException {
        try (RedisServer redis = RedisServer.start();
                Instance one = start(redis.properties());
                Instance other = start(redis.properties());
                Browser browser = new Browser()) {
            one.read("/stampede/products/p1", "price");
            other.read("/stampede/products/p2", "price");
            other.read("/stampede/products/p3", "price");

            browser.open(one.url(PAGE));
            browser.awaitText("#node", "2 of 2 nodes");
            browser.awaitText(LOADS, "3");
            assertThat(browser.findAll("#nodes tbody tr")).hasSize(2);
            browser.photograph("fleet");

            browser.find("#node-picker option[value='" + id(other) + "']").click();
            browser.awaitText(LOADS, "2");

            redis.kill();
            browser.awaitText("#fleet-gaps", "Redis is out");
            browser.awaitText("#node", "1 of 2 nodes");
            browser.awaitText(LOADS, "1");
            assertThat(browser.complaints()).isEmpty();
        }
    }

    @Test
    void behindABalancerItSaysWhichNodesHaveAdoptedAndKeepsThePickedNode() throws IOException {
        String host = ManagementFactory.getRuntimeMXBean().getName().replaceFirst(".*@", "");
        try (RedisServer redis = RedisServer.start();
                Instance adopting = start(redis.properties(), "stampede.caches.cacheable-products.adopt=true");
                Instance two = start(redis.properties());
                Instance three = start(redis.properties());
                Balancer balancer = new Balancer(
                        List.of(adopting, two, three), body -> body.replace('"' + host + ":", '"' + LONG_HOST + ":"));
                Browser browser = new Browser()) {
            Herd.of(5, i -> two.read("/stampede/products/p1", "price"));

            browser.open(balancer.url(PAGE));
            browser.awaitText("#node", "3 of 3 nodes");
            browser.awaitText("#advice", "PARTLY_ADOPTED");
            assertThat(browser.find("#caches td[data-label=Nodes]").getText())
                    .startsWith("only " + name(adopting))
                    .doesNotContain(name(two));
            assertThat(browser.find("#other-caches .where").getText())
                    .contains("not adopted on", name(two), name(three))
                    .doesNotContain(name(adopting));
            assertThat(browser.findAll("#nodes td.name"))
                    .map(cell -> cell.getText().replaceFirst("\\(.*", ""))
                    .containsExactlyElementsOf(Stream.of(adopting, two, three)
                            .sorted(Comparator.comparing(FleetInBrowserTest::port))
                            .map(FleetInBrowserTest::name)
                            .toList());
            assertThat(Stream.of("Hits", "Stale hits", "Coalesced", "Misses")
                            .flatMap(column -> browser.findAll("#nodes td[data-label='" + column + "']").stream())
                            .mapToInt(cell -> Integer.parseInt(cell.getText()))
                            .sum())
                    .isEqualTo(5);

            browser.find("#other-caches summary").click();
            assertThat(browser.find("#fleet .scrolls").getDomProperty("tabIndex"))
                    .isEqualTo("0");
            browser.resize(390, 3600);
            browser.awaitFitting(390);
            browser.photograph("fleet-390");

            browser.find("#node-picker option[value='" + id(adopting) + "']").click();
            browser.reload();
            browser.awaitText("#node", "node " + name(adopting));
            assertThat(browser.find("#node-picker").getDomProperty("value")).isEqualTo(id(adopting));
            assertThat(browser.find("#other-caches").isDisplayed()).isFalse();
            assertThat(browser.complaints()).isEmpty();
        }
    }

    @Test
    @Slowest
    void aNodeThatIsCutOffStaysMissingUntilItIsBackAndGoesWhenItLeaves() throws IOException {
        try (RedisServer redis = RedisServer.start();
                RedisProxy network = new RedisProxy(redis);
                Instance one = start(redis.properties());
                Instance two = start(redis.properties());
                Instance cutOff = start(network.properties());
                Balancer balancer = new Balancer(List.of(one, two, cutOff), UnaryOperator.identity());
                Browser browser = new Browser()) {
            String id = id(cutOff);
            browser.open(balancer.url(PAGE));
            browser.awaitText("#node", "3 of 3 nodes");

            network.holdAll();
            await("the others give up on the node")
                    .atMost(Duration.ofSeconds(40))
                    .until(() -> redis.cli("HEXISTS", "catalogue:{0}:nodes", "w:" + id)
                            .equals("0"));
            assertThat(cutOff.read("/stampede/products/p1", "name")).isEqualTo("Product 1");

            browser.awaitText("#node", "2 of 3 nodes");
            browser.run("""
                    window.changes = 0;
                    new MutationObserver(() => changes++)
                      .observe(document.getElementById('node'), {childList: true});""");
            int requests = balancer.requests();
            await().atMost(Duration.ofSeconds(20)).until(() -> balancer.requests() > requests + 6);
            assertThat(browser.run("return changes")).isEqualTo(0L);
            assertThat(browser.find("#fleet-gaps").getText()).contains(":" + port(cutOff), "cut off");
            assertThat(browser.find("#advice").getText()).contains("NODE_SILENT");
            assertThat(one.read("/actuator/stampede?scope=fleet", "fleet.complete"))
                    .isEqualTo(false);

            network.mend();
            browser.awaitText("#node", "3 of 3 nodes");
            assertThat(browser.find("#advice").getText()).doesNotContain("NODE_SILENT");

            balancer.remove(cutOff);
            cutOff.context().close();
            browser.awaitText("#node", "2 of 2 nodes");
        }
    }

    private static String id(Instance instance) {
        return (String) instance.read("/actuator/stampede", "node.id");
    }

    private static int port(Instance instance) {
        return URI.create(instance.url("")).getPort();
    }

    private static String name(Instance instance) {
        return LONG_HOST + ":" + port(instance) + " ";
    }

    private static Instance start(String[] connection, String... more) {
        String[] usual = {"spring.profiles.active=redis", "stampede.redis.timeout=1s", "catalogue.ttl=1h"};
        return Instance.start(
                Stream.of(usual, connection, more).flatMap(Stream::of).toArray(String[]::new));
    }
}
