package io.stampede.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.core.store.Backend.ConnectionState;
import io.stampede.fixture.App;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Node;
import io.stampede.fixture.Products;
import io.stampede.testing.RedisServer;
import io.stampede.testing.Slow;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

/** A test that harms a Redis of its own. */
@Slow
abstract class FaultTest extends FleetTest {

    /** For tests in which Redis always answers, so that a slow machine cannot pass for an outage. */
    static final String PATIENT = "stampede.redis.timeout=3s";

    /** For tests that wait for a timeout. */
    static final String IMPATIENT = "stampede.redis.timeout=400ms";

    static final String NO_COPIES = "stampede.defaults.near-cache=false";

    private final AtomicLong unusedKeys = new AtomicLong(1_000_000);

    RedisServer ownRedis(String... configuration) {
        return closing(RedisServer.start(configuration));
    }

    App products(String... connection) {
        return app(Products.class).onRedis(connection).properties(PATIENT);
    }

    static String client(String type) {
        return "spring.data.redis.client-type=" + type;
    }

    static String[] budget(String limit) {
        return new String[] {
            "stampede.defaults.upstream=db", "stampede.upstreams.db.concurrency=4", "stampede.upstreams.db." + limit
        };
    }

    static String find(Node node, long id) {
        return node.bean(Products.class).find(id);
    }

    static void update(Node node, long id) {
        node.bean(Products.class).update(id);
    }

    /** The Redis key of a product on a single server. */
    String entry(long id) {
        return key("e:products:" + id);
    }

    String key(String name) {
        return prefix + ":{0}:" + name;
    }

    long loadsOf(long id) {
        return database.calls().stream().filter(call -> call.key().equals(id)).count();
    }

    static void awaitState(ConnectionState state, List<Node> nodes) {
        await("Redis is " + state)
                .until(() -> nodes.stream().allMatch(node -> node.redis().state() == state));
    }

    static void awaitFleetOf(List<Node> nodes) {
        await("the nodes count each other")
                .until(() -> nodes.stream().allMatch(node -> node.redis().nodes() == nodes.size()));
    }

    static void awaitCopies(List<Node> nodes) {
        await("near copies are trusted")
                .until(() -> nodes.stream().allMatch(node -> node.redis().servesNearCopies()));
    }

    /** One load serves all nodes, and so does the next after an eviction. */
    void assertSharing(List<Node> nodes) {
        long id = unusedKeys.incrementAndGet();
        nodes.forEach(node -> assertThat(find(node, id)).isEqualTo(id + ":v1"));
        update(nodes.get(nodes.size() - 1), id);
        nodes.forEach(node -> assertThat(find(node, id)).isEqualTo(id + ":v2"));
        assertThat(loadsOf(id)).as("loads of a key that the nodes share").isEqualTo(2);
    }
}
