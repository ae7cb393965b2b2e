package io.stampede.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.springframework.beans.factory.support.BeanDefinitionBuilder.rootBeanDefinition;

import io.stampede.core.policy.SetupException;
import io.stampede.fixture.App;
import io.stampede.fixture.Node;
import io.stampede.fixture.Products;
import io.stampede.testing.RedisProxy;
import io.stampede.testing.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Jedis and Redisson's connection factory, which both wait for each reply. */
class BlockingClientTest extends FaultTest {

    private static final int CALLERS = 200;
    private static final int KEYS_EACH = 10;
    private static final String REDISSON = """
            singleServerConfig:
              address: redis://${spring.data.redis.host}:${spring.data.redis.port}
              connectionMinimumIdleSize: 1
            """;

    private final RedisServer redis = ownRedis();

    @ParameterizedTest
    @ValueSource(strings = {"jedis", "redisson"})
    void twoHundredCallersOfADistantRedisShareRoundTrips(String client) {
        RedisProxy network = closing(new RedisProxy(redis));
        Node node = on(client, network.properties())
                .properties(NO_COPIES, "stampede.defaults.upstream=none")
                .start();
        network.delay(Duration.ofMillis(10));
        readAll(node);
        redis.cli("CONFIG", "RESETSTAT");

        readAll(node);

        assertThat(database.loads()).isEqualTo(CALLERS * KEYS_EACH);
        assertThat(node.redis().outages()).isZero();
        String scripts = redis.cli("INFO", "commandstats").replaceAll("(?s).*cmdstat_evalsha:calls=(\\d+).*", "$1");
        assertThat(Integer.parseInt(scripts)).as("round trips").isLessThan(CALLERS * KEYS_EACH / 2);
        assertThat(redis.cli("CLIENT", "LIST").lines().count() - 1).isLessThan(8);
    }

    @Test
    void aNodeOnRedissonKeepsCopiesAndSharesWithOneOnLettuce() {
        List<Node> nodes = List.of(
                on("redisson", redis.properties()).start(),
                on("lettuce", redis.properties()).start());

        assertSharing(nodes);
        redis.cli("SCRIPT", "FLUSH");
        assertSharing(List.of(nodes.get(1), nodes.get(0)));
        assertThat(nodes.get(0).redis().outages()).isZero();
    }

    @Test
    void aRefusalIsNamedThroughRedisson() {
        redis.cli("ACL", "SETUSER", "default", "-evalsha");

        assertThatThrownBy(on("redisson", redis.properties())::startAtOnce)
                .rootCause()
                .isInstanceOf(SetupException.class)
                .hasMessageContaining("+evalsha");
    }

    private App on(String client, String... server) {
        if (!client.equals("redisson")) {
            return products(server).properties(client(client));
        }
        return app(Products.class).properties(server).properties(PATIENT).prepared(context -> {
            String yaml = context.getEnvironment().resolveRequiredPlaceholders(REDISSON);
            context.registerBeanDefinition(
                    "redissonConfig",
                    rootBeanDefinition("org.redisson.config.Config", "fromYAML")
                            .addConstructorArgValue(yaml)
                            .getBeanDefinition());
            context.registerBeanDefinition(
                    "redissonConnectionFactory",
                    rootBeanDefinition("org.redisson.spring.data.connection.RedissonConnectionFactory")
                            .addConstructorArgReference("redissonConfig")
                            .getBeanDefinition());
        });
    }

    private static void readAll(Node node) {
        List<Caller<Boolean>> callers = callers(
                CALLERS,
                caller -> IntStream.range(caller * KEYS_EACH, (caller + 1) * KEYS_EACH)
                        .allMatch(id -> find(node, id).equals(id + ":v1")));
        assertThat(results(callers)).containsOnly(true);
    }
}
