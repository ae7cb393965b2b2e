package io.stampede.pools;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.Mode;
import io.stampede.fixture.Database;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Gate;
import io.stampede.fixture.Node;
import io.stampede.fixture.Products;
import io.stampede.testing.RedisProxy;
import io.stampede.testing.Slow;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** A budget whose ledger is a long round trip away. */
@Slow
class DistantRedisTest extends FleetTest {

    private List<Node> fleet(int size, int roundTripMillis, String... properties) {
        RedisProxy proxy = closing(new RedisProxy(sharedRedis()));
        List<Node> nodes = app(Mode.LEASE, Products.class)
                .onRedis(proxy.properties())
                .properties("stampede.defaults.upstream=db")
                .properties(properties)
                .start(size);
        proxy.delay(Duration.ofMillis(roundTripMillis / 2));
        // Long enough for the nodes to have forgotten the short round trips of their start.
        Database.pause(Duration.ofMillis(2600));
        return nodes;
    }

    @Test
    void eachColdKeyIsLoadedOnceWithinTheBudgetAndWithNoOutage() {
        List<Node> nodes = fleet(2, 150, "stampede.upstreams.db.concurrency=8", "stampede.redis.timeout=1s");
        database.takes(Duration.ofMillis(20));

        // Both nodes ask for every key.
        List<String> found =
                results(callers(800, i -> nodes.get(i % 2).bean(Products.class).find(i / 2)));

        assertThat(found)
                .isEqualTo(IntStream.range(0, 800).mapToObj(i -> i / 2 + ":v1").toList());
        assertThat(database.loads()).isEqualTo(400);
        assertThat(database.peak()).isEqualTo(8);
        assertThat(nodes).allMatch(node -> node.redis().outages() == 0);
    }

    @Test
    void aTicketThatWasTakenBeforeTheQueueNeitherOutlivesAnEvictionNorShortensTheWait() {
        Node node = fleet(1, 30, "stampede.upstreams.db.concurrency=1", "stampede.defaults.max-wait=8s")
                .get(0);
        Products products = node.bean(Products.class);
        Gate gate = database.holdNext();
        Caller<String> first = call(() -> products.find(1));
        await().until(() -> database.running() == 1);
        Caller<String> second = call(() -> products.find(2)).awaitWaiting();

        products.update(2);
        // By then the caller has given up their ticket, and queues with a reservation.
        Database.pause(Duration.ofMillis(1300));
        gate.open();

        assertThat(first.get()).isEqualTo("1:v1");
        assertThat(second.get()).isEqualTo("2:v2");
        assertThat(products.find(2)).isEqualTo("2:v2");
        assertThat(database.loads()).isEqualTo(2);
    }
}
