package io.stampede.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.core.store.Backend.ConnectionState;
import io.stampede.faults.OutageTtlTest.Reader;
import io.stampede.fixture.App;
import io.stampede.fixture.Database;
import io.stampede.fixture.Node;
import io.stampede.testing.RedisProxy;
import io.stampede.testing.RedisServer;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Evictions that Redis never got, or has lost, still take effect. */
class LostEvictionTest extends FaultTest {

    private final RedisServer redis = ownRedis();
    private final RedisProxy network = closing(new RedisProxy(redis));

    @AfterEach
    void mendNetwork() {
        network.mend();
    }

    private Node writer() {
        return products(network.properties()).properties(IMPATIENT).start();
    }

    private App reader() {
        return app(Reader.class).onRedis(network.properties()).properties(IMPATIENT);
    }

    @Test
    void aNodeThatShutsDownInAnOutageCostsTheCachesThatItEvicts() {
        Node writer = writer();
        Node node = reader().start();
        Reader reader = node.bean(Reader.class);
        reader.product(1);
        reader.country(2);
        Logs logs = closing(new Logs());
        redis.freeze();
        awaitState(ConnectionState.DOWN, List.of(writer, node));
        update(writer, 1);
        writer.context().close();
        assertThat(reader.product(1)).isEqualTo("1:v2");

        redis.thaw();

        await("the reader is back").until(() -> {
            assertThat(reader.product(1)).isEqualTo("1:v2");
            return node.redis().state() == ConnectionState.UP;
        });
        assertThat(reader.product(1)).isEqualTo("1:v2");
        assertThat(reader.country(2)).isEqualTo("2:v1");
        assertThat(loadsOf(2)).isOne();
        assertThat(logs.lines()).contains("WARN Evictions may be");
        await("the lost node is forgotten")
                .until(() -> redis.cli("HKEYS", key("nodes"))
                                .lines()
                                .filter(field -> field.startsWith("w:"))
                                .count()
                        == 1);
    }

    @Test
    void nodesThatComeBackOrHadLeftCostNothing() {
        List<Node> nodes = List.of(writer(), writer());
        writer().context().close();
        find(nodes.get(0), 1);
        redis.freeze();
        awaitState(ConnectionState.DOWN, nodes);

        redis.thaw();
        awaitState(ConnectionState.UP, nodes);

        assertThat(find(nodes.get(1), 1)).isEqualTo("1:v1");
        assertThat(loadsOf(1)).isOne();
    }

    @Test
    void aNodeThatShutsDownWhileItRecoversStillLeaves() {
        Node node = writer();
        List.of(1, 2).forEach(id -> find(node, id));
        redis.freeze();
        awaitState(ConnectionState.DOWN, List.of(node));
        update(node, 1);
        redis.thaw();
        awaitState(ConnectionState.RECOVERING, List.of(node));

        node.context().close();

        assertThat(redis.cli("HKEYS", key("nodes"))).doesNotContain("w:");
        Node next = writer();
        assertThat(List.of(find(next, 1), find(next, 2))).containsExactly("1:v2", "2:v1");
        assertThat(loadsOf(2)).isOne();
    }

    /** Jedis would send the two on different connections. */
    @Test
    void aSlowHeartbeatDoesNotListANodeThatHasLeft() {
        Node node = products(network.properties()).properties(client("jedis")).start();
        network.holdConnectionThatSends(key("probe"));
        Database.pause(Duration.ofMillis(600));

        Caller<Boolean> closing = call(() -> {
            node.context().close();
            return true;
        });
        Database.pause(Duration.ofMillis(300));
        network.mend();
        closing.get();

        await("no connection is left")
                .until(() -> redis.cli("CLIENT", "LIST").lines().count() == 1);
        assertThat(redis.cli("HKEYS", key("nodes"))).doesNotContain("w:");
    }

    @Test
    void aNodeThatDiesWhileRedisIsUpClearsNothing() {
        Node dying = writer();
        Node survivor = products(redis.properties()).start();
        find(dying, 1);
        network.holdAll();
        awaitState(ConnectionState.DOWN, List.of(dying));
        dying.context().close();
        awaitFleetOf(List.of(survivor));

        Node replacement = products(redis.properties()).start();

        assertThat(replacement.redis().state()).isEqualTo(ConnectionState.UP);
        assertThat(redis.cli("EXISTS", entry(1), key("g:cache:\"products\""))).isEqualTo("2");
    }

    @Test
    void aFailoverThatLosesAnEvictionHasItRepeated() {
        RedisServer replica = closing(redis.startReplica());
        // Key 2 is loaded just after its eviction, and must not be loaded again for any reason but a repeat.
        List<Node> nodes = products(network.properties())
                .properties(IMPATIENT, "stampede.defaults.replica-lag=0s")
                .start(2);
        update(nodes.get(0), 2);
        find(nodes.get(1), 1);
        find(nodes.get(1), 2);
        String epoch = redis.cli("HGET", key("nodes"), "epoch");
        // Evictions are repeated from a node's last surviving heartbeat on, so two more rounds of those must get
        // through.
        for (int i = 0; i < 4; i++) {
            String before = replica.cli("HGETALL", key("nodes"));
            await().until(() -> !replica.cli("HGETALL", key("nodes")).equals(before));
        }
        await().until(() -> replica.cli("EXISTS", entry(1), entry(2)).equals("2"));
        replica.cli("REPLICAOF", "NO", "ONE");
        update(nodes.get(0), 1);

        network.redirect(replica);
        redis.kill();
        await("the loss is noticed")
                .until(() -> !replica.cli("HGET", key("nodes"), "epoch").equals(epoch));
        assertThat(replica.cli("HGET", key("nodes"), "rewound")).matches("\\d{16}");
        await("the eviction is repeated")
                .until(() -> replica.cli("HGETALL", entry(1)).isBlank());
        awaitState(ConnectionState.UP, nodes);

        nodes.forEach(node -> assertThat(find(node, 1)).isEqualTo("1:v2"));
        assertThat(find(nodes.get(0), 2)).isEqualTo("2:v2");
        assertThat(loadsOf(2)).isOne();
    }
}
