package com.example;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.jayway.jsonpath.JsonPath;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.example.catalogue.Catalogue;
import org.example.catalogue.Product;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.SpringApplication;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.web.client.RestClient;

class AdoptionTest {

    private static final Runnable NO_DELAY = () -> {};

    @AutoClose
    private static final ConfigurableApplicationContext first = start();

    @AutoClose
    private static final ConfigurableApplicationContext second = start();

    private final Catalogue one = first.getBean(Catalogue.class);
    private final Catalogue other = second.getBean(Catalogue.class);
    private final StringRedisTemplate redis = first.getBean(StringRedisTemplate.class);

    private static ConfigurableApplicationContext start(String... more) {
        String port = Objects.requireNonNull(System.getenv("REDIS_PORT"), "scripts/test-consumers sets REDIS_PORT");
        Stream<String> arguments = Stream.of(
                "--server.port=0",
                "--spring.data.redis.url=redis://127.0.0.1:" + port,
                "--stampede.redis.timeout=5s",
                "--stampede.defaults.lease.duration=20s");
        return SpringApplication.run(
                Application.class, Stream.concat(arguments, Stream.of(more)).toArray(String[]::new));
    }

    @Test
    void theAnnotationsAreInAJar() {
        assertThat(Catalogue.class.getResource("Catalogue.class")).hasProtocol("jar");
    }

    @Test
    void aHerdOnBothNodesSharesOneLoad() {
        CountDownLatch arrived = new CountDownLatch(50);
        Runnable untilAllHaveArrived = () -> await().until(() -> arrived.getCount() == 0);
        SimpleAsyncTaskExecutor threads = new SimpleAsyncTaskExecutor();

        List<CompletableFuture<Product>> calls = IntStream.range(0, 50)
                .mapToObj(i -> threads.submitCompletable(() -> {
                    arrived.countDown();
                    return (i % 2 == 0 ? one : other).find("hot", untilAllHaveArrived);
                }))
                .toList();

        assertThat(calls.stream().map(CompletableFuture::join).distinct()).hasSize(1);
    }

    @Test
    void anEvictionDuringALoadIsNotLost() {
        Product old = one.find("raced", () -> CompletableFuture.runAsync(() -> other.delete("raced"))
                .join());

        assertThat(one.find("raced", NO_DELAY)).isNotEqualTo(old);
    }

    @Test
    void putsAndTheCacheManagerReachTheOtherNode() {
        Cache cache = second.getBean(CacheManager.class).getCache("products");
        other.find("saved", NO_DELAY);

        Product saved = one.save("saved");
        assertThat(other.find("saved", NO_DELAY)).isEqualTo(saved);
        assertThat(cache.get("saved", Product.class)).isEqualTo(saved);

        cache.evict("saved");
        assertThat(one.find("saved", NO_DELAY)).isNotEqualTo(saved);
    }

    @Test
    void theOtherCacheStaysWithSpring() {
        one.reviews("kettle");
        await().until(() -> redis.hasKey("product:reviews::kettle"));

        other.delete("kettle");
        await().until(() -> !redis.hasKey("product:reviews::kettle"));
    }

    @Test
    void theEndpointsLinesAdoptTheOtherCache(@TempDir Path directory) throws IOException {
        String lines = JsonPath.read(overview(first), "otherCaches[0].yaml");
        Path file = Files.writeString(directory.resolve("pasted.yml"), lines);

        try (ConfigurableApplicationContext next = start("--spring.config.additional-location=" + file.toUri())) {
            Catalogue catalogue = next.getBean(Catalogue.class);

            assertThat(catalogue.reviews("urn")).isEqualTo(catalogue.reviews("urn"));
            assertThat(JsonPath.<List<Integer>>read(overview(next), "caches[?(@.name == 'product:reviews')].hits"))
                    .containsExactly(1);
            assertThat(JsonPath.<List<?>>read(overview(next), "otherCaches")).isEmpty();
        }
    }

    @Test
    void aNodeThatHasNotAdoptedSharesTheEntriesAndTheEvictions() {
        try (ConfigurableApplicationContext next = start("--stampede.caches.products.adopt=false")) {
            Catalogue plain = next.getBean(Catalogue.class);
            Product loaded = one.find("back", NO_DELAY);
            assertThat(plain.find("back", NO_DELAY)).isEqualTo(loaded);

            plain.delete("back");
            await().until(() -> !redis.hasKey("products::back"));
            assertThat(one.find("back", NO_DELAY)).isNotEqualTo(loaded);

            one.delete("back");
            assertThat(redis.hasKey("products::back")).isFalse();
        }
    }

    @Test
    void theValuesStayInSpringsCacheWithItsExpiry() {
        one.find("kept", NO_DELAY);

        assertThat(redis.getExpire("products::kept")).isBetween(500L, 600L);
        assertThat(JsonPath.<String>read(overview(first), "caches[0].mode")).isEqualTo("LEASE");
        assertThat(JsonPath.<Integer>read(overview(first), "caches[0].settings.ttlMillis")).isEqualTo(600_000);
    }

    /** Stampede's own Caffeine has another package name in the jar, so only reflection can read the application's. */
    @Test
    void oneLineAdoptsCaffeinesCachesAndFindsTheirExpiry() {
        try (ConfigurableApplicationContext next = start(
                "--stampede.defaults.adopt=true",
                "--spring.cache.type=caffeine",
                "--spring.cache.caffeine.spec=expireAfterWrite=7m")) {
            Catalogue catalogue = next.getBean(Catalogue.class);

            assertThat(catalogue.reviews("jug")).isEqualTo(catalogue.reviews("jug"));
            assertThat(next.getBean(CacheManager.class).getCache("product:reviews").getNativeCache())
                    .isInstanceOf(com.github.benmanes.caffeine.cache.Cache.class);
            assertThat(JsonPath.<List<Integer>>read(overview(next), "caches[*].settings.ttlMillis"))
                    .containsExactly(420_000, 420_000);
            assertThat(JsonPath.<List<String>>read(overview(next), "caches[*].mode")).containsOnly("LOCAL");
        }
    }

    private static String overview(ConfigurableApplicationContext node) {
        String port = node.getEnvironment().getProperty("local.server.port");
        return RestClient.create()
                .get()
                .uri("http://127.0.0.1:" + port + "/actuator/stampede")
                .retrieve()
                .body(String.class);
    }
}
