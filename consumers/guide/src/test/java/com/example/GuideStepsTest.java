package com.example;

import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.DocumentContext;
import com.jayway.jsonpath.JsonPath;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.web.client.RestClient;

/** Makes the requests that the guide makes with curl, and expects what the guide says of them. */
@ExtendWith(OutputCaptureExtension.class)
class GuideStepsTest {

    /** Spring Boot 3 and 4 have different names for this class, and each ignores the other's. */
    private static final String WITHOUT_REDIS = "--spring.autoconfigure.exclude="
            + "org.springframework.boot.autoconfigure.data.redis.RedisAutoConfiguration,"
            + "org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration";

    @Test
    void oneNodeCachesEvictsAndShowsItsFigures(CapturedOutput output) {
        try (ConfigurableApplicationContext node = start(WITHOUT_REDIS)) {
            assertThat(price(node)).isEqualTo(30);
            assertThat(price(node)).isEqualTo(30);
            assertThat(loads(output)).isEqualTo(1);

            reprice(node, 25);
            assertThat(price(node)).isEqualTo(25);
            assertThat(loads(output)).isEqualTo(2);

            DocumentContext cache = JsonPath.parse(get(node, "/actuator/stampede/products"));
            assertThat(cache.read("mode", String.class)).isEqualTo("LOCAL");
            assertThat(cache.read("hits", Integer.class)).isEqualTo(1);
            assertThat(cache.read("keys[0].key", String.class)).startsWith("fp-");
            assertThat(get(node, "/actuator/stampededashboard")).contains("<html");
        }
    }

    @Test
    void twoNodesShareLoadsEvictionsAndTheBudget(CapturedOutput output) {
        try (ConfigurableApplicationContext first = start();
                ConfigurableApplicationContext second = start()) {
            assertThat(price(first)).isEqualTo(30);
            assertThat(price(second)).isEqualTo(30);
            assertThat(loads(output)).isEqualTo(1);

            reprice(first, 20);
            assertThat(price(second)).isEqualTo(20);

            DocumentContext overview = JsonPath.parse(get(second, "/actuator/stampede"));
            assertThat(overview.read("caches[0].mode", String.class)).isEqualTo("LEASE");
            assertThat(overview.read("upstreams[0].concurrency", Integer.class)).isEqualTo(8);
            assertThat(overview.read("upstreams[0].shared", Boolean.class)).isTrue();
        }
    }

    /** The long timeout keeps a busy machine from causing an outage. */
    private static ConfigurableApplicationContext start(String... more) {
        Stream<String> arguments = Stream.of("--server.port=0", "--stampede.redis.timeout=5s");
        return SpringApplication.run(
                Application.class, Stream.concat(arguments, Stream.of(more)).toArray(String[]::new));
    }

    private static long loads(CapturedOutput output) {
        return output.getOut().lines().filter("Loading product 1"::equals).count();
    }

    private static int price(ConfigurableApplicationContext node) {
        return JsonPath.read(get(node, "/products/1"), "price");
    }

    private static void reprice(ConfigurableApplicationContext node, int price) {
        client(node).put().uri("/products/1?price=" + price).retrieve().toBodilessEntity();
    }

    private static String get(ConfigurableApplicationContext node, String path) {
        return client(node).get().uri(path).retrieve().body(String.class);
    }

    private static RestClient client(ConfigurableApplicationContext node) {
        return RestClient.create("http://127.0.0.1:" + node.getEnvironment().getProperty("local.server.port"));
    }
}
