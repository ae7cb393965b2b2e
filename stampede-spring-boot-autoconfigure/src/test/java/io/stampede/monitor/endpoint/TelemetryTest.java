package io.stampede.monitor.endpoint;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.awaitility.Awaitility.await;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.binder.cache.CaffeineCacheMetrics;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.stampede.autoconfigure.StampedeEndpointAutoConfiguration;
import io.stampede.autoconfigure.StampedeTelemetryAutoConfiguration;
import io.stampede.core.store.Count;
import io.stampede.fixture.App;
import io.stampede.fixture.Database;
import io.stampede.fixture.Gate;
import io.stampede.fixture.ManualTime;
import io.stampede.fixture.Node;
import io.stampede.monitor.endpoint.WebApp.Shop;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class TelemetryTest extends OperatorTest {

    private static final Pattern METRIC = Pattern.compile("stampede_[a-z_]+");

    private static List<String> metrics(String text) {
        return METRIC.matcher(text).results().map(MatchResult::group).distinct().toList();
    }

    @Test
    void aScrapeHasTheCountsAndEveryMetricThatTheDocsNameButNoKey() throws IOException {
        try (WebApp app = new WebApp(WebApp.builder()
                .properties(sharedRedis().properties())
                .properties(
                        "management.endpoints.web.exposure.include=prometheus",
                        "management.metrics.tags.region=north",
                        "stampede.redis.key-prefix=" + prefix,
                        "stampede.redis.timeout=3s")
                .run())) {
            Shop shop = app.bean(Shop.class);
            Gate gate = app.bean(Database.class).holdNext();
            Caller<String> leader = call(() -> shop.user("ada@example.com"));
            gate.awaitArrival();
            Caller<String> joiner = call(() -> shop.user("ada@example.com")).awaitWaiting();
            gate.open();
            results(List.of(leader, joiner));
            shop.user("ada@example.com");
            shop.user("ada@example.com");

            String scrape = app.send("GET", "/actuator/prometheus").body();

            assertThat(scrape.lines())
                    .contains(
                            "stampede_requests_total{cache=\"users\",outcome=\"hit\",region=\"north\"} 2.0",
                            "stampede_requests_total{cache=\"users\",outcome=\"miss\",region=\"north\"} 1.0",
                            "stampede_requests_total{cache=\"users\",outcome=\"coalesced\",region=\"north\"} 1.0",
                            "stampede_load_seconds_count{cache=\"users\",error=\"none\",kind=\"miss\",region=\"north\"} 1",
                            "stampede_waits_seconds_count{cache=\"users\",region=\"north\"} 1",
                            "stampede_upstream_concurrency{region=\"north\",upstream=\"db\"} 8.0",
                            "stampede_upstream_automatic{region=\"north\",upstream=\"db\"} 0.0",
                            "stampede_redis_up{region=\"north\"} 1.0");
            assertThat(scrape).doesNotContain("example.com", "upstream=\"users\"");
            String docs = Files.readString(Path.of("../docs/monitoring.md"));
            assertThat(docs.lines().filter(line -> line.contains("- alert:"))).hasSize(3);
            assertThat(metrics(scrape)).containsAll(metrics(docs));
            assertThat(app.bean(MeterRegistry.class).getMeters())
                    .map(meter -> meter.getId().getName())
                    .filteredOn(name -> name.startsWith("stampede."))
                    .allSatisfy(name -> assertThat(docs).contains("`" + name + "`"));
        }
    }

    @Test
    void theStandardMetersShareAScrapeWithThoseOfOtherCachesAndLeaveOutAdoptedOnes() {
        Node node = items(ITEMS + "maximum-size=10", "stampede.caches.rows.adopt=true")
                .with(AdoptedReportTest.OnCaffeine.class, AdoptedReportTest.Rows.class)
                .autoConfigured(StampedeTelemetryAutoConfiguration.class)
                .start();
        PrometheusMeterRegistry registry =
                new PrometheusMeterRegistry(PrometheusConfig.DEFAULT).throwExceptionOnRegistrationFailure();
        Cache<Object, Object> other = Caffeine.newBuilder().recordStats().build();
        // These are the tags that Spring Boot gives.
        CaffeineCacheMetrics.monitor(registry, other, "other", "cache.manager", "cacheManager", "name", "other");
        node.bean(MeterBinder.class).bindTo(registry);

        List.of(1, 1, 1, 2).forEach(node.bean(Items.class)::find);
        node.cache("items").put(3, "put");
        node.cache("items").evict(2);
        node.bean(AdoptedReportTest.Rows.class).find(1);

        String tags = "{cache=\"items\",cache_manager=\"stampede\",name=\"items\"";
        assertThat(registry.scrape().lines().filter(line -> line.startsWith("cache_")))
                .contains(
                        "cache_gets_total" + tags + ",result=\"hit\"} 2.0",
                        "cache_gets_total" + tags + ",result=\"miss\"} 2.0",
                        "cache_puts_total" + tags + "} 3.0",
                        "cache_evictions_total" + tags + "} 0.0",
                        "cache_size" + tags + "} 2.0",
                        "cache_size{cache=\"other\",cache_manager=\"cacheManager\",name=\"other\"} 0.0")
                .noneMatch(line -> line.contains("rows"));

        readKeys(node, 50, 0);
        await().untilAsserted(() -> assertThat(registry.get("cache.evictions")
                        .tag("cache", "items")
                        .functionCounter()
                        .count())
                .isGreaterThan(30));
    }

    private Node refreshing(App app, Consumer<Node> afterStart) {
        Node node = app.autoConfigured(
                        StampedeTelemetryAutoConfiguration.class, StampedeEndpointAutoConfiguration.class)
                .start();
        afterStart.accept(node);
        for (int load = 0; load < 2; load++) {
            node.bean(Items.class).find(1);
            pass(node, 60);
        }
        assertThat(node.count("items", Count.LOAD)).isEqualTo(2);
        return node;
    }

    @Test
    void refreshesAreComparedOnlyIfAnEndpointOrMetersShowTheResult() {
        Node unwatched = refreshing(app(Items.class, ManualTime.class), node -> {});
        Node exposed = refreshing(items(), node -> {});
        Node metered = refreshing(
                app(Items.class, ManualTime.class),
                node -> node.bean(MeterBinder.class).bindTo(new SimpleMeterRegistry()));

        await().until(() -> exposed.count("items", Count.REFRESH_UNCHANGED) == 1);
        await().until(() -> metered.count("items", Count.REFRESH_UNCHANGED) == 1);
        assertThat(unwatched.count("items", Count.REFRESH_UNCHANGED)).isZero();
    }

    private final List<Observation.Context> loads = new CopyOnWriteArrayList<>();
    private final ObservationRegistry observations = ObservationRegistry.create();

    private Node observed(String... properties) {
        observations.observationConfig().observationHandler(new ObservationHandler<>() {
            @Override
            public boolean supportsContext(Observation.Context context) {
                return context.getName().equals("stampede.load");
            }

            @Override
            public void onStop(Observation.Context context) {
                loads.add(context);
            }
        });
        return items(properties)
                .autoConfigured(StampedeTelemetryAutoConfiguration.class)
                .bean(ObservationRegistry.class, observations)
                .start();
    }

    @Test
    void aLoadIsObservedWithItsFailureAndAHitIsNot() {
        Items items = observed().bean(Items.class);
        items.find(1);
        items.find(1);
        IllegalStateException failure = new IllegalStateException();
        database.failsWith(() -> {
            assertThat(observations.getCurrentObservation().getContext().getContextualName())
                    .isEqualTo("load items");
            return failure;
        });
        assertThatIllegalStateException().isThrownBy(() -> items.find(2));

        assertThat(loads).map(Observation.Context::getError).containsExactly(null, failure);
        assertThat(observations.getCurrentObservation()).isNull();
    }

    @Test
    void aBackgroundRefreshBelongsToTheTraceOfTheCallerWhoDrewIt() {
        Node node = observed(ITEMS + "stale-while-revalidate=1m");
        node.bean(Items.class).find(1);
        pass(node, 61);

        Observation request = Observation.createNotStarted("request", observations);
        assertThat(request.observe(() -> node.bean(Items.class).find(1))).isEqualTo("1:v1");

        await().until(() -> loads.size() == 2);
        assertThat(loads.get(1).getParentObservation()).isSameAs(request);
        assertThat(loads.get(1).getLowCardinalityKeyValue("kind").getValue()).isEqualTo("refresh");
    }
}
