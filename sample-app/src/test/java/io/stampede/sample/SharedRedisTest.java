package io.stampede.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.http.HttpMethod.PUT;

import io.stampede.testing.RedisServer;
import io.stampede.testing.Slow;
import org.junit.jupiter.api.Test;

@Slow
class SharedRedisTest {

    private static final String PRODUCT = "/stampede/products/p7";

    @Test
    void twoInstancesShareOneLoadAndEachOthersEvictions() {
        try (RedisServer redis = RedisServer.start();
                Instance one = start(redis);
                Instance other = start(redis)) {
            assertThat(one.read("/actuator/health", "status")).isEqualTo("UP");

            assertThat(Herd.of(20, i -> (i % 2 == 0 ? one : other).read(PRODUCT, "price")))
                    .containsOnly(7.99);
            assertThat(one.queries("stampede") + other.queries("stampede")).isEqualTo(1);

            assertThat(one.read("/cacheable/products/p7", "price")).isEqualTo(7.99);

            assertThat(one.status(PUT, "/products/p7?price=3.5")).isEqualTo(204);
            assertThat(one.read(PRODUCT, "price")).isEqualTo(3.5);
            assertThat(other.read(PRODUCT, "price")).isEqualTo(3.5);
            assertThat(one.queries("stampede") + other.queries("stampede")).isEqualTo(2);
        }
    }

    private static Instance start(RedisServer redis) {
        return Instance.start(
                "spring.profiles.active=redis",
                "spring.data.redis.url=redis://" + redis.address(),
                "stampede.redis.timeout=5s",
                "catalogue.ttl=1h");
    }
}
