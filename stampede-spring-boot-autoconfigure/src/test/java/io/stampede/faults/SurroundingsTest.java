package io.stampede.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.core.concurrent.Time;
import io.stampede.fixture.App;
import io.stampede.fixture.Database;
import io.stampede.fixture.Gate;
import io.stampede.fixture.Node;
import io.stampede.testing.RedisServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Strict ACLs, the application's own use of Redis, and clocks that disagree. */
class SurroundingsTest extends FaultTest {

    /** As docs/compatibility.md lists them. */
    private static final String COMMANDS =
            "+@connection +eval +evalsha +time +get +set +del +pexpire +pttl +hget +hmget +hgetall"
                    + " +hset +hsetnx +hdel +hincrby +zadd +zcard +zscore +zremrangebyscore +pfadd +pfcount +publish +subscribe +unsubscribe";

    @ParameterizedTest
    @CsvSource({"lettuce, false", "jedis, false", "lettuce, true", "jedis, true"})
    void anAclUserWithOnePrefixWorksWithOrWithoutChannels(String client, boolean channels) {
        RedisServer redis = ownRedis("user shop on >secret ~" + prefix + ":* resetchannels "
                + (channels ? "&" + prefix + ":* " : "") + COMMANDS);
        App app = products(redis.properties())
                .properties(budget("rate=1000/1m"))
                .properties(client(client), "spring.data.redis.username=shop", "spring.data.redis.password=secret");
        List<Node> nodes = Stream.generate(channels ? app::start : app::startAtOnce)
                .limit(2)
                .toList();
        Gate load = database.holdNext();
        Caller<String> leader = call(() -> find(nodes.get(0), 1));
        load.awaitArrival();
        Caller<String> waiter = call(() -> find(nodes.get(1), 1)).awaitWaiting();
        load.open();

        assertThat(List.of(leader.get(), waiter.get())).containsOnly("1:v1");
        assertThat(database.loads()).isOne();
        assertSharing(nodes);
        nodes.get(0).cache("products").clear();
        assertThat(nodes.get(1).cache("products").contains(1)).isFalse();
        assertThat(nodes)
                .allMatch(node -> node.redis().outages() == 0 && node.redis().servesNearCopies() == channels);
        assertThat(redis.cli("ACL", "LOG")).doesNotContain("reason\ncommand", "reason\nkey");
        StringRedisTemplate template = new StringRedisTemplate(nodes.get(0).bean(RedisConnectionFactory.class));
        template.opsForValue().set(prefix + ":own", "the application's");
        assertThat(results(callers(16, i -> template.opsForValue().get(prefix + ":own"))))
                .as("replies on the pool that we borrow from")
                .containsOnly("the application's");
    }

    @ParameterizedTest
    @ValueSource(strings = {"lettuce", "jedis"})
    void aTransactionalTemplateQueuesNoneOfOurCommands(String client) {
        List<Node> nodes = products(sharedRedis().properties())
                .properties(client(client), NO_COPIES)
                .start(2);
        StringRedisTemplate template = new StringRedisTemplate(nodes.get(0).bean(RedisConnectionFactory.class));
        template.setEnableTransactionSupport(true);
        find(nodes.get(1), 1);
        List<String> seen = new ArrayList<>();

        new TransactionTemplate(new JdbcTransactionManager(new DriverManagerDataSource("jdbc:h2:mem:")))
                .executeWithoutResult(status -> {
                    assertThat(template.opsForValue().increment(prefix))
                            .as("queued in MULTI")
                            .isNull();
                    seen.add(find(nodes.get(0), 1));
                    update(nodes.get(0), 1);
                });

        assertThat(seen).containsExactly("1:v1");
        assertThat(database.loads()).isOne();
        assertThat(find(nodes.get(1), 1)).isEqualTo("1:v2");
        assertThat(sharedRedis().cli("GET", prefix)).isEqualTo("1");
    }

    @Test
    void clocksFiveMinutesApartMakeNoDifference() {
        List<Node> nodes = Stream.of(5, 0, -5)
                .map(minutes -> products(sharedRedis().properties())
                        .properties(budget("rate=1000/1m"))
                        .properties(
                                "stampede.caches.products.ttl=2s",
                                "stampede.defaults.jitter=0",
                                "stampede.defaults.beta=0",
                                "stampede.defaults.mode=XFETCH")
                        .bean(Time.class, new NodeClock(Duration.ofMinutes(minutes)))
                        .start())
                .toList();
        assertSharing(nodes);
        find(nodes.get(0), 1);
        find(nodes.get(2), 2);
        database.write(1L);
        database.write(2L);
        assertThat(List.of(find(nodes.get(2), 1), find(nodes.get(0), 2))).containsExactly("1:v1", "2:v1");

        Database.pause(Duration.ofSeconds(2));

        assertThat(List.of(find(nodes.get(2), 1), find(nodes.get(0), 2))).containsExactly("1:v2", "2:v2");
    }
}
