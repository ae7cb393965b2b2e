package io.stampede.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.Mode;
import io.stampede.budget.Budget;
import io.stampede.fixture.App;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Gate;
import io.stampede.fixture.Node;
import io.stampede.fixture.Products;
import io.stampede.store.Backend;
import io.stampede.testing.RedisServer;
import io.stampede.testing.Slow;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

/** An automatic limit is one for the fleet. The key and its fields are those of docs/contributing/redis-format.md. */
@Slow
class FleetLimitsTest extends FleetTest {

    private static final String[] AUTOMATIC = {"stampede.defaults.upstream=db", "stampede.upstreams.db.concurrency=auto"
    };

    /** At each level, 20 loads: of about 20 s up to 8 at a time, and of twice that at 16. It gives a limit of 11. */
    private static final String CAPACITY_EIGHT =
            "20 198 1960.2 0 0 20 198 1960.2 0 0 20 198 1960.2 0 0 0 0 0 0 0 20 211.86 2244.24 0 0";

    private final String key = prefix + ":{0}:a:u:db";

    private App limited(Mode mode, Class<?>... beans) {
        return app(mode, beans).properties(AUTOMATIC);
    }

    private static Budget budget(Node node) {
        return node.engine("products").upstream().budget();
    }

    @Test
    void loadsAreMergedIntoTheFleetsTableWhichANewNodeReads() {
        App app = limited(Mode.LEASE, Products.class);
        Node first = app.start();
        first.bean(Products.class).find(1);
        await().until(() -> sharedRedis().cli("HGET", key, "times").matches("1\\.0 [0-9.]+ [0-9.]+ 0 [0-9.]+"));
        assertThat(Long.parseLong(sharedRedis().cli("TTL", key)))
                .isGreaterThan(Duration.ofDays(7).toSeconds());

        sharedRedis().cli("HSET", key, "times", CAPACITY_EIGHT);
        Node second = app.start();
        await().until(() -> budget(second).limit() == 11);

        second.bean(Products.class).find(2);
        await().until(() -> sharedRedis().cli("HGET", key, "times").startsWith("20.58333"));
        assertThat(sharedRedis().cli("HGET", key, "times")).endsWith(" 20 211.86 2244.24 0 0");
    }

    @Test
    void nodesShareTheLimitByTheirDemand() {
        sharedRedis().cli("HSET", key, "times", CAPACITY_EIGHT);
        List<Node> nodes = limited(Mode.LEASE, Products.class).start(2);
        await().until(() -> nodes.stream()
                .allMatch(node -> budget(node).limit() == 11 && node.redis().nodes() == 2));
        Gate gate = database.holdAll();

        var callers = callers(40, nodes.get(0).bean(Products.class)::find);
        await().until(() -> sharedRedis()
                .cli("HGET", key, "n:" + nodes.get(0).redis().node())
                .matches("[0-9]{16} 40 11"));
        assertThat(database.running()).isEqualTo(11);

        var others = callers(40, i -> nodes.get(1).bean(Products.class).find(100 + i));
        await().until(() ->
                budget(nodes.get(1)).running() + budget(nodes.get(1)).queued() == 40);
        assertThat(budget(nodes.get(1)).running()).isBetween(1, 6);
        gate.open();
        results(callers);
        results(others);
    }

    @Test
    void damagedFieldsAreReplaced() {
        sharedRedis().cli("HSET", key, "times", "1 nan 3 4 5", "n:other", "99999999999999999999 x");
        limited(Mode.LEASE, Products.class).start().bean(Products.class).find(1);
        await().until(() -> sharedRedis().cli("HGET", key, "times").startsWith("1.0 "));
        assertThat(sharedRedis().cli("HEXISTS", key, "n:other")).isEqualTo("0");
    }

    @Test
    void theLimitOutlivesAFlushAndIsSharedEvenlyInAnOutage() {
        RedisServer redis = closing(RedisServer.start());
        redis.cli("HSET", key, "times", CAPACITY_EIGHT);
        List<Node> nodes = app(Products.class)
                .properties(AUTOMATIC)
                .onRedis(redis.properties())
                .properties("stampede.defaults.mode=lease")
                .start(2);
        await().until(() -> nodes.stream()
                .allMatch(node -> budget(node).limit() == 11 && node.redis().nodes() == 2));

        redis.cli("FLUSHALL");
        await().until(() -> redis.cli("HGET", key, "times").startsWith("20"));
        assertThat(nodes).allMatch(node -> budget(node).limit() == 11);

        redis.kill();
        await().until(() -> nodes.get(0).redis().state() == Backend.State.DOWN);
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
