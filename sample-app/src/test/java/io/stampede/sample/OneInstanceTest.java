package io.stampede.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.springframework.http.HttpMethod.GET;
import static org.springframework.http.HttpMethod.PUT;

import io.micrometer.core.instrument.MeterRegistry;
import io.stampede.sample.catalogue.Prices;
import io.stampede.testing.Slow;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.core.io.ClassPathResource;
import org.springframework.data.redis.connection.RedisConnectionFactory;

@Slow
class OneInstanceTest {

    @AutoClose
    private static final Instance sample = Instance.start("catalogue.ttl=1h", "demo.duration=1s");

    @Test
    void isHealthyWithNothingThatCouldConnectToRedis() {
        assertThat(sample.read("/actuator/health", "status")).isEqualTo("UP");
        assertThat(sample.context().getBeanNamesForType(RedisConnectionFactory.class))
                .isEmpty();
    }

    @Test
    void aHerdOnOneProductMakesOneQuery() {
        int before = sample.queries("stampede");

        assertThat(Herd.of(30, i -> sample.read("/stampede/products/p500", "name")))
                .containsOnly("Product 500");
        assertThat(sample.queries("stampede")).isEqualTo(before + 1);
    }

    @ParameterizedTest
    @CsvSource({"cacheable, p601, 601.99", "stampede, p602, 602.99"})
    void aProductIsCachedUntilItIsRepriced(String catalogue, String sku, double price) {
        String path = "/" + catalogue + "/products/" + sku;
        int before = sample.queries(catalogue);
        assertThat(sample.read(path, "price")).isEqualTo(price);
        assertThat(sample.read(path, "price")).isEqualTo(price);
        assertThat(sample.queries(catalogue)).isEqualTo(before + 1);

        assertThat(sample.status(PUT, "/products/" + sku + "?price=5.25")).isEqualTo(204);

        assertThat(sample.read(path, "price")).isEqualTo(5.25);
        assertThat(sample.queries(catalogue)).isEqualTo(before + 2);
    }

    @Test
    void onePropertyCuresTheForgottenEviction() {
        String path = "/stampede/products/p603";
        try (Instance cured = Instance.start("catalogue.ttl=1h", "stampede.caches.products.evict-on-write=true")) {
            for (Instance each : List.of(sample, cured)) {
                each.read(path, "price");
                each.read(path, "price");
                each.context().getBean(Prices.class).addSurcharge("p603");
            }

            assertThat(sample.read(path, "price")).isEqualTo(603.99);
            assertThat(cured.read(path, "price")).isEqualTo(604.99);
            assertThat(cured.queries("stampede")).isEqualTo(2);
        }
    }

    @Test
    void refusesUnknownProductsAndImpossiblePrices() {
        assertThat(sample.status(GET, "/stampede/products/none")).isEqualTo(404);
        assertThat(sample.status(GET, "/cacheable/products/none")).isEqualTo(404);
        assertThat(sample.status(PUT, "/products/none?price=1")).isEqualTo(404);
        assertThat(sample.status(PUT, "/products/p1?price=-1")).isEqualTo(400);
        assertThat(sample.status(PUT, "/products/p1?price=1e12")).isEqualTo(400);
    }

    @Test
    void aColdStartWithAnAutomaticLimitKeepsMostOfTheHerdOutOfThePool() {
        try (Instance cold = Instance.start("catalogue.ttl=1h", "demo.duration=3s")) {
            assertThat(cold.status(PUT, "/demo/COLD_START")).isEqualTo(200);
            await().atMost(Duration.ofSeconds(40))
                    .until(() -> cold.read("/demo", "running").equals(false));

            assertThat(cold.read("/demo", "stampede.failures")).isEqualTo(0);
            assertThat((double) cold.read("/demo", "max($.stampede.demand)"))
                    .isLessThan((double) cold.read("/demo", "max($.cacheable.demand)"));
        }
    }

    @Test
    void theAdoptingLinesWorkAtTheEndOfTheFileAndTheCacheKeepsItsStandardMeters(@TempDir Path directory)
            throws IOException {
        Path file = Files.writeString(
                directory.resolve("application.yml"),
                new ClassPathResource("application.yml").getContentAsString(StandardCharsets.UTF_8)
                        + sample.read("/actuator/stampede", "otherCaches[0].yaml"));

        try (Instance adopting = Instance.start(
                "spring.config.location=" + file.toUri(),
                "spring.cache.cache-names=cacheable-products",
                "spring.cache.caffeine.spec=recordStats")) {
            assertThat(adopting.read("/actuator/stampede/cacheable-products", "settings.adopt"))
                    .isEqualTo(true);
            assertThat(adopting.context()
                            .getBean(MeterRegistry.class)
                            .get("cache.gets")
                            .tag("result", "hit")
                            .meters())
                    .map(meter -> meter.getId().getTags().stream()
                            .map(tag -> tag.getKey() + "=" + tag.getValue())
                            .collect(Collectors.joining(" ")))
                    .containsExactlyInAnyOrder(
                            "cache=cacheable-products cache.manager=cacheManager name=cacheable-products result=hit",
                            "cache=products cache.manager=stampede name=products result=hit");
        }
    }

    @Test
    void theDemoRunsOneStampedeAtATimeAndGivesBothSidesTheSameReads() {
        assertThat(sample.status(PUT, "/demo/NO_SUCH_LOAD")).isEqualTo(400);
        assertThat(sample.status(PUT, "/demo/MANY_KEYS")).isEqualTo(200);
        assertThat(sample.status(PUT, "/demo/HOT_KEY")).isEqualTo(409);

        await().atMost(Duration.ofSeconds(40))
                .until(() -> sample.read("/demo", "running").equals(false));

        for (String side : new String[] {"cacheable", "stampede"}) {
            assertThat(sample.read("/demo", side + ".reads")).isEqualTo(100);
            assertThat(sample.read("/demo", side + ".failures")).isEqualTo(0);
        }
        assertThat((int) sample.read("/demo", "stampede.queries"))
                .isBetween(1, 40)
                .isLessThan((int) sample.read("/demo", "cacheable.queries"));
    }
}
