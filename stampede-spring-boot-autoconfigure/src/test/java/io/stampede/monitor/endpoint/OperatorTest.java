package io.stampede.monitor.endpoint;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.KeyScope;
import io.stampede.StampedeSafe;
import io.stampede.autoconfigure.StampedeEndpointAutoConfiguration;
import io.stampede.fixture.App;
import io.stampede.fixture.Database;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.ManualTime;
import io.stampede.fixture.Node;
import io.stampede.monitor.changes.RefreshChecker;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import tools.jackson.databind.json.JsonMapper;

/** A test that calls the endpoint's bean, with no server. */
abstract class OperatorTest extends FleetTest {

    static final String ITEMS = "stampede.caches.items.";

    /** Its loads take virtual time. */
    static class Items {

        private final Database database;
        private final ManualTime time;
        private Duration latency = Duration.ZERO;

        Items(Database database, ManualTime time) {
            this.database = database;
            this.time = time;
        }

        public void takeMillis(long millis) {
            latency = Duration.ofMillis(millis);
        }

        @StampedeSafe(name = "items", ttl = "60s")
        public String find(long id) {
            time.advance(latency);
            return database.read(id);
        }
    }

    static class Tenants implements KeyScope {

        private static final ThreadLocal<String> CURRENT = new ThreadLocal<>();

        static <T> T as(String tenant, Supplier<T> call) {
            CURRENT.set(tenant);
            try {
                return call.get();
            } finally {
                CURRENT.remove();
            }
        }

        @Override
        public String current() {
            return CURRENT.get();
        }
    }

    static App watched(App app) {
        return app.autoConfigured(StampedeEndpointAutoConfiguration.class)
                .properties(
                        "management.endpoints.web.exposure.include=stampede,stampededashboard",
                        "management.endpoint.stampede.show-keys=always");
    }

    App items(String... properties) {
        return watched(app(Items.class, ManualTime.class)).properties(properties);
    }

    /** Reads keys 0 and up, once each. */
    static void readKeys(Node node, int keys, long loadMillis) {
        Items items = node.bean(Items.class);
        items.takeMillis(loadMillis);
        for (int id = 0; id < keys; id++) {
            items.find(id);
        }
    }

    static void readEvenly(Node node, long id, int perSecond, int seconds) {
        Items items = node.bean(Items.class);
        ManualTime time = node.bean(ManualTime.class);
        for (int i = 0; i < perSecond * seconds; i++) {
            items.find(id);
            time.advance(Duration.ofSeconds(1).dividedBy(perSecond));
        }
    }

    static void pass(Node node, int seconds) {
        node.bean(ManualTime.class).advance(Duration.ofSeconds(seconds));
    }

    static int suspects(Node node, String cache) {
        return node.bean(RefreshChecker.class).historyOf(node.engine(cache)).suspects();
    }

    static Overview overview(Node node) {
        return read(node.bean(StampedeEndpoint.class).overview(SecurityContext.NONE, null), Overview.class);
    }

    static DashboardData dashboard(Node node) {
        try {
            return read(
                    node.bean(DashboardEndpoint.class).page(SecurityContext.NONE, "data", null), DashboardData.class);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static CacheReport report(Node node, String cache, String key, String sort, String limit) {
        StampedeEndpoint endpoint = node.bean(StampedeEndpoint.class);
        return read(endpoint.cache(SecurityContext.NONE, cache, key, sort, limit, null), CacheReport.class);
    }

    private static <T> T read(WebEndpointResponse<Object> response, Class<T> type) {
        assertThat(response.getStatus()).as("%s", response.getBody()).isEqualTo(200);
        return JsonMapper.shared().convertValue(response.getBody(), type);
    }

    static CacheReport report(Node node, String cache) {
        return report(node, cache, null, null, null);
    }

    static List<String> keys(CacheReport report) {
        return report.keys().stream().map(KeyReport::key).toList();
    }

    static int delete(Node node, String cache, String key) {
        return node.bean(StampedeEndpoint.class).evict(cache, key, null).getStatus();
    }
}
