package io.stampede.promises;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.Mode;
import io.stampede.StampedeCache;
import io.stampede.core.concurrent.Time;
import io.stampede.core.store.Count;
import io.stampede.fixture.EveryMode;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Gate;
import io.stampede.fixture.ManualTime;
import io.stampede.fixture.Node;
import io.stampede.fixture.Products;
import io.stampede.testing.Slow;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

@Slow
class ServedTest extends FleetTest {

    private final ManualTime time = new ManualTime();

    @Test
    void onlyTheCallerWhoDrawsARefreshWaitsForIt() {
        Node node = app(Products.class).bean(Time.class, time).start();
        Products products = node.bean(Products.class);
        products.find(1);
        database.write(1L);
        time.advance(Duration.ofSeconds(599));
        Gate gate = database.holdNext();

        var refresher = call(() -> products.find(1));
        gate.awaitArrival();
        assertThat(results(callers(20, i -> products.find(1)))).containsOnly("1:v1");
        gate.open();

        assertThat(List.of(refresher.get(), products.find(1))).containsOnly("1:v2");
        assertThat(database.loads()).isEqualTo(2);
        assertThat(node.count("products", Count.EARLY_REFRESH)).isOne();
    }

    @EveryMode
    void nobodyWaitsWhileAStaleValueIsRevalidated(Mode mode) {
        List<Node> nodes = pair(app(mode, Products.class).properties("stampede.defaults.stale-while-revalidate=1m"));
        nodes.get(0).bean(Products.class).find(1);
        database.write(1L);
        nodes.get(0).cache("products").expire(1);
        Gate gate = database.holdAll();

        assertThat(results(
                        callers(20, i -> nodes.get(i % 2).bean(Products.class).find(1))))
                .containsOnly("1:v1");
        await().until(() -> database.running() == (mode == Mode.XFETCH ? 2 : 1));
        gate.open();

        await().until(() -> nodes.get(1).bean(Products.class).find(1).equals("1:v2"));
        assertThat(database.loads()).isEqualTo(mode == Mode.XFETCH ? 3 : 2);
    }

    @Test
    void aFailedRefreshServesTheOldValueAndALaterOneSucceeds() {
        Node node = app(Products.class).bean(Time.class, time).start();
        Products products = node.bean(Products.class);
        products.find(1);
        database.write(1L);
        time.advance(Duration.ofSeconds(597));

        database.failsWith(IllegalStateException::new);
        assertThat(List.of(products.find(1), products.find(1))).containsOnly("1:v1");
        assertThat(node.count("products", Count.FAILURE)).isOne();
        database.failsWith(null);
        time.advance(Duration.ofSeconds(1));

        assertThat(products.find(1)).isEqualTo("1:v2");
    }

    @EveryMode
    void aRefreshWhoseResultIsNotKeptEndsTheOldValueToo(Mode mode) {
        StampedeCache cache = app(mode, Products.class)
                .properties("stampede.defaults.stale-while-revalidate=1h", "stampede.defaults.null-ttl=0")
                .start()
                .cache("products");
        cache.put(1, "deleted since");
        cache.expire(1);

        assertThat(cache.<String>get(1, () -> null)).isEqualTo("deleted since");

        await().until(() -> !cache.contains(1));
    }

    @EveryMode
    void aThrowingUpstreamFailsNoCallerAndIsLeftAlone(Mode mode) {
        List<Node> nodes = app(mode, Products.class)
                .properties("stampede.defaults.stale-if-error=1h")
                .start(mode == Mode.LOCAL ? 1 : 4);
        nodes.get(0).bean(Products.class).find(1);
        nodes.get(0).cache("products").expire(1);
        database.failsWith(IllegalStateException::new);

        OpenLoop run = OpenLoop.run(
                300,
                Duration.ofSeconds(3),
                i -> nodes.get(i % nodes.size()).bean(Products.class).find(1));

        assertThat(run.values()).hasSize(900).containsOnly("1:v1");
        assertThat((database.loads() - 1) / run.seconds()).isPositive().isLessThan(3);
    }

    @EveryMode
    void afterTheSoftTimeoutACallerTakesTheStaleValueAndTheLoadGoesOn(Mode mode) {
        Node node = app(mode, Products.class)
                .properties(
                        "stampede.defaults.stale-if-error=1h",
                        "stampede.defaults.refresh=background",
                        "stampede.caches.products.soft-timeout=100ms")
                .start();
        Products products = node.bean(Products.class);
        products.find(1);
        database.write(1L);
        node.cache("products").expire(1);
        Gate gate = database.holdNext();

        assertThat(List.of(products.find(1), products.find(1))).containsOnly("1:v1");
        gate.open();

        await().until(() -> products.find(1).equals("1:v2"));
        assertThat(database.loads()).isEqualTo(2);
    }
}
