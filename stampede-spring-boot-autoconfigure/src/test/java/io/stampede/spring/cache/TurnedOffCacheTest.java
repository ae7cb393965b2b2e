package io.stampede.spring.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.stampede.Mode;
import io.stampede.StampedeCache;
import io.stampede.StampedeEvict;
import io.stampede.StampedeSafe;
import io.stampede.autoconfigure.StampedeEndpointAutoConfiguration;
import io.stampede.core.policy.SetupException;
import io.stampede.fixture.App;
import io.stampede.fixture.Database;
import io.stampede.fixture.EveryMode;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Node;
import io.stampede.fixture.Products;
import io.stampede.monitor.endpoint.FleetReporter;
import io.stampede.monitor.endpoint.NodeReporter;
import io.stampede.monitor.endpoint.StampedeEndpoint;
import io.stampede.testing.Slow;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Profile;

/** One cache with {@code enabled: false}. */
@Slow
class TurnedOffCacheTest extends FleetTest {

    private static final String OFF = "stampede.caches.productPrices.enabled=false";

    @Profile("!lean")
    static class Prices {
        @Autowired
        Database database;

        @StampedeSafe(name = "productPrices", ttl = "10m", tags = "'all'")
        public String find(long id) {
            return database.read(id);
        }
    }

    static class Editor {
        @Autowired
        Database database;

        @StampedeEvict(name = "productPrices")
        public void update(long id) {
            database.write(id);
        }

        @Bean
        static CacheManager cacheManager() {
            return new ConcurrentMapCacheManager();
        }
    }

    @Test
    void callsPassThroughAndOtherCachesGoOn() {
        Node node = app(Prices.class, Editor.class, Products.class)
                .properties(
                        OFF,
                        "stampede.caches.productPrices.mode=lease",
                        "stampede.caches.productPrices.upstream=absent")
                .start();
        node.bean(Prices.class).find(1);
        node.bean(Prices.class).find(1);
        node.bean(Products.class).find(1);
        node.bean(Products.class).find(1);
        assertThat(database.loads()).isEqualTo(3);

        StampedeCache cache = node.cache("productPrices");
        cache.put(1, "put");
        assertThat(cache.get(1, () -> "first")).isEqualTo("first");
        assertThat(cache.get(1, () -> "second")).isEqualTo("second");
        assertThat(cache.contains(1)).isFalse();

        Cache bridged = node.bean(CacheManager.class).getCache("productPrices");
        bridged.put(1, "put");
        assertThat(bridged.get(1)).isNull();
    }

    @Test
    void theFixThatStartUpSuggestsWorksInAnySpelling() {
        App lean = app(Prices.class, Editor.class).properties("spring.profiles.active=lean");
        assertThatExceptionOfType(SetupException.class).isThrownBy(lean::start).withMessageContaining(OFF);

        Node node =
                lean.properties("stampede.caches.productprices.enabled=false").start();
        node.bean(Editor.class).update(1);

        assertThat(node.stampede().cacheNames()).containsExactly("productPrices");
    }

    @EveryMode
    void aNodeThatHasItOffStillEvictsForTheOthers(Mode mode) {
        App app = app(Mode.LEASE, Prices.class, Editor.class).properties("stampede.defaults.mode=" + mode);
        Prices prices = app.start().bean(Prices.class);
        Node off = app.properties(OFF).start();
        Node lean = app.properties(
                        "spring.profiles.active=lean",
                        "stampede.defaults.mode=auto",
                        "management.endpoints.web.exposure.include=stampede")
                .autoConfigured(StampedeEndpointAutoConfiguration.class)
                .start();
        StampedeEndpoint endpoint = new StampedeEndpoint(lean.bean(NodeReporter.class), lean.bean(FleetReporter.class));
        assertThat(endpoint.overview(SecurityContext.NONE, null).getStatus()).isEqualTo(200);
        List<Runnable> evictions = List.of(
                () -> off.cache("productPrices").put(1, "put"),
                () -> off.cache("productPrices").clear(),
                () -> off.stampede().evictTag("all"),
                () -> lean.stampede().evictTag("all"),
                () -> endpoint.evict("productPrices", "1", null));

        assertThat(prices.find(1)).isEqualTo("1:v1");
        off.bean(Editor.class).update(1);
        assertThat(prices.find(1)).isEqualTo("1:v2");
        lean.bean(Editor.class).update(1);
        assertThat(prices.find(1)).isEqualTo("1:v3");
        for (int i = 0; i < evictions.size(); i++) {
            database.write(1L);
            evictions.get(i).run();
            assertThat(prices.find(1)).isEqualTo("1:v" + (4 + i));
        }
    }
}
