package io.stampede.sample;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.testing.RedisServer;
import io.stampede.testing.Slow;
import java.io.IOException;
import org.junit.jupiter.api.Test;

@Slow
class FleetInBrowserTest {

    private static final String LOADS = "#caches tbody td[data-label=Loads]";

    @Test
    void thePageShowsTheFleetAndThenOneNodeAndThenAnOutage() throws IOException {
        try (RedisServer redis = RedisServer.start();
                Instance one = start(redis);
                Instance other = start(redis);
                Browser browser = new Browser()) {
            one.read("/stampede/products/p1", "price");
            other.read("/stampede/products/p2", "price");
            other.read("/stampede/products/p3", "price");

            browser.open(one.url("/actuator/stampededashboard"));
            browser.awaitText("#node", "2 of 2 nodes");
            browser.awaitText(LOADS, "3");
            assertThat(browser.findAll("#nodes tbody tr")).hasSize(2);
            browser.photograph("fleet");

            browser.find("#node-picker option[value='" + other.read("/actuator/stampede", "node.id") + "']")
                    .click();
            browser.awaitText(LOADS, "2");

            redis.kill();
            browser.awaitText("#fleet-gaps", "Redis is out");
            browser.awaitText("#node", "1 of 2 nodes");
            browser.awaitText(LOADS, "1");
            assertThat(browser.complaints()).isEmpty();
        }
    }

    private static Instance start(RedisServer redis) {
        return Instance.start(
                "spring.profiles.active=redis",
                "spring.data.redis.url=redis://" + redis.address(),
                "stampede.redis.timeout=1s",
                "catalogue.ttl=1h");
    }
}
