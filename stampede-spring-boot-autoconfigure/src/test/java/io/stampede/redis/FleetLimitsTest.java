package io.stampede.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.Mode;
import io.stampede.core.budget.Budget;
import io.stampede.core.store.Backend;
import io.stampede.fixture.App;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Gate;
import io.stampede.fixture.Node;
import io.stampede.fixture.Products;
import io.stampede.testing.RedisServer;
import io.stampede.testing.Slow;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** An automatic limit is one for the fleet. The key and its fields are those of docs/contributing/redis-format.md. */
@Slow
class FleetLimitsTest extends FleetTest {

    private static final String[] AUTOMATIC = {"stampede.defaults.upstream=db", "stampede.upstreams.db.concurrency=auto"
    };

    private static final String CONGESTED_AT_ELEVEN = "9 HOLD 11 11 2 100000";

    private final String key = prefix + ":{0}:l:u:db";

    private App limited(Mode mode, Class<?>... beans) {
        return app(mode, beans).properties(AUTOMATIC);
    }

    private static Budget budget(Node node) {
        return node.engine("products").upstream().budget();
    }

    @Test
    void theDecisionWithTheHighestNumberStandsAndANewNodeReadsIt() {
        App app = limited(Mode.LEASE, Products.class);
        Node first = app.start();
        await().until(() -> sharedRedis().cli("HGET", key, "decision").equals("0 HOLD 8 8 0 0"));
        assertThat(Long.parseLong(sharedRedis().cli("TTL", key)))
                .isGreaterThan(Duration.ofDays(7).toSeconds());

        sharedRedis().cli("HSET", key, "decision", CONGESTED_AT_ELEVEN);
        Node second = app.start();
        await().until(() -> budget(second).limit() == 11);

        first.bean(Products.class).find(1);
        await().until(() -> budget(first).limit() == 11);
        assertThat(sharedRedis().cli("HGET", key, "decision")).isEqualTo(CONGESTED_AT_ELEVEN);
    }

    @Test
    void otherNodesVotesDecideATrialOnlyIfTheyBelongToIt() {
        String raised = "9 RAISE 16 8 2 0";
        sharedRedis().cli("HSET", key, "decision", raised);
        Node node = limited(Mode.LEASE, Products.class).start();
        await().until(() -> budget(node).limit() == 16);
        AtomicLong ids = new AtomicLong();
        Consumer<String> voteWorseOn = decision -> {
            long end =
                    Long.parseLong(sharedRedis().cli("TIME").lines().findFirst().orElseThrow()) + 2;
            sharedRedis().cli("HSET", key, "n:other", end + "000000 5 32 17000 0 0 " + decision);
            node.bean(Products.class).find(ids.incrementAndGet());
        };

        await().during(Duration.ofMillis(1500)).until(() -> {
            voteWorseOn.accept("8 RAISE 16 8 2 0");
            return budget(node).limit() == 16;
        });
        await().until(() -> {
            voteWorseOn.accept(raised);
            return sharedRedis().cli("HGET", key, "decision").equals("10 HOLD 8 8 3 48");
        });
    }

    @Test
    void theLoadTimesOfReleaseC3c41bfAreNeitherReadNorChanged() {
        String oldKey = prefix + ":{0}:a:u:db";
        String limitOfEleven = "20 198 1960.2 0 0 20 198 1960.2 0 0 20 198 1960.2 0 0 0 0 0 0 0 20 211.86 2244.24 0 0";
        sharedRedis().cli("HSET", oldKey, "times", limitOfEleven);
        Node node = limited(Mode.LEASE, Products.class).start();

        node.bean(Products.class).find(1);
        await().until(() ->
                sharedRedis().cli("HEXISTS", key, "n:" + node.redis().node()).equals("1"));

        assertThat(budget(node).limit()).isEqualTo(8);
        assertThat(sharedRedis().cli("HGETALL", oldKey).lines()).containsExactly("times", limitOfEleven);
    }

    @Test
    void nodesShareTheLimitByTheirDemand() {
        sharedRedis().cli("HSET", key, "decision", CONGESTED_AT_ELEVEN);
        List<Node> nodes = limited(Mode.LEASE, Products.class).start(2);
        await().until(() -> nodes.stream()
                .allMatch(node -> budget(node).limit() == 11 && node.redis().nodes() == 2));
        Gate gate = database.holdAll();

        var callers = callers(40, nodes.get(0).bean(Products.class)::find);
        await().until(() -> sharedRedis()
                .cli("HGET", key, "n:" + nodes.get(0).redis().node())
                .matches("[0-9]{16} 40 [0-9]+ 0 0 0 " + CONGESTED_AT_ELEVEN));
        await().until(() -> database.running() == 11);

        var others = callers(40, i -> nodes.get(1).bean(Products.class).find(100 + i));
        await().until(() ->
                budget(nodes.get(1)).running() + budget(nodes.get(1)).queued() == 40);
        assertThat(budget(nodes.get(1)).running()).isBetween(1, 6);
        gate.open();
        results(callers);
        results(others);
    }

    @ParameterizedTest
    @ValueSource(strings = {"99 HOLD 0 0 0 0", "99 HOLD 1000000 8 0 0", "99 HOLD 8 8 0 1000000000"})
    void damagedFieldsAreReplaced(String decision) {
        sharedRedis().cli("HSET", key, "decision", decision, "n:other", "99999999999999999999 x");
        limited(Mode.LEASE, Products.class).start().bean(Products.class).find(1);
        await().until(() -> sharedRedis().cli("HGET", key, "decision").equals("0 HOLD 8 8 0 0"));
        assertThat(sharedRedis().cli("HEXISTS", key, "n:other")).isEqualTo("0");
    }

    @Test
    void theLimitOutlivesAFlushAndIsSharedEvenlyInAnOutage() {
        RedisServer redis = closing(RedisServer.start());
        redis.cli("HSET", key, "decision", CONGESTED_AT_ELEVEN);
        List<Node> nodes = app(Products.class)
                .properties(AUTOMATIC)
                .onRedis(redis.properties())
                .properties("stampede.defaults.mode=lease")
                .start(2);
        await().until(() -> nodes.stream()
                .allMatch(node -> budget(node).limit() == 11 && node.redis().nodes() == 2));

        redis.cli("FLUSHALL");
        await().until(() -> redis.cli("HGET", key, "decision").equals(CONGESTED_AT_ELEVEN));
        assertThat(nodes).allMatch(node -> budget(node).limit() == 11);

        redis.kill();
        await().until(() -> nodes.get(0).redis().state() == Backend.ConnectionState.DOWN);
        Gate gate = database.holdAll();
        var callers = callers(30, nodes.get(0).bean(Products.class)::find);
        await().until(() -> budget(nodes.get(0)).queued() == 24 && database.running() == 6);
        gate.open();
        results(callers);
    }

    @Test
    void aLoadSendsNoMoreCommandsThanWithNoLimit() {
        RedisServer redis = closing(RedisServer.start());
        Products products = app(Products.class)
                .properties(AUTOMATIC)
                .onRedis(redis.properties())
                .properties("stampede.defaults.mode=lease", "stampede.redis.timeout=3s")
                .start()
                .bean(Products.class);
        products.find(0);
        redis.cli("CONFIG", "RESETSTAT");
        long began = System.nanoTime();

        for (int id = 1; id <= 200; id++) {
            products.find(id);
        }

        String line = Arrays.stream(redis.cli("INFO", "commandstats").split("\\R"))
                .filter(each -> each.startsWith("cmdstat_evalsha:"))
                .findFirst()
                .orElseThrow();
        long heartbeats = 5 + Duration.ofNanos(System.nanoTime() - began).toMillis() / 250;
        assertThat(Long.parseLong(line.replaceAll(".*:calls=([0-9]+),.*", "$1")))
                .isBetween(600L, 600 + heartbeats);
    }
}
