package io.stampede.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.stampede.core.store.Backend.ConnectionState;
import io.stampede.fixture.App;
import io.stampede.fixture.Node;
import io.stampede.testing.Processes;
import io.stampede.testing.RedisServer;
import io.stampede.testing.Slowest;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** A cluster of one shard takes plain clients too, as some hosted servers do. */
@Slowest
class MixedClientsTest extends FaultTest {

    private static RedisServer server;

    @BeforeAll
    static void startServer() {
        server = RedisServer.start(
                "cluster-enabled yes", "cluster-port " + Processes.freePort(), "cluster-announce-ip 127.0.0.1");
        server.cli("CLUSTER", "ADDSLOTSRANGE", "0", "16383");
        await().until(() -> server.cli("CLUSTER", "INFO").contains("cluster_state:ok"));
    }

    @AfterAll
    static void stopServer() {
        server.close();
    }

    private App plain() {
        return products(server.properties());
    }

    private App clustered() {
        return products("spring.data.redis.cluster.nodes=" + server.address());
    }

    @Test
    void theSecondKindOfClientIsRefusedUntilTheFirstHasStopped() {
        List<Node> first = plain().start(2);
        assertThatThrownBy(clustered()::start)
                .hasStackTraceContaining("2 running node(s) with the same key prefix use a plain client");
        assertSharing(first);
        first.forEach(node -> node.context().close());

        List<Node> second = clustered().start(2);
        assertThatThrownBy(plain()::start)
                .hasStackTraceContaining("2 running node(s) with the same key prefix use a cluster client");
        assertSharing(second);
    }

    @Test
    void aNodeThatStartedWithoutRedisLeavesItWhenItFindsTheOtherKind() {
        Node running = clustered().start();
        Logs logs = closing(new Logs());
        Node late;
        server.freeze();
        try {
            late = plain().startAtOnce();
        } finally {
            server.thaw();
        }

        await().atMost(Duration.ofSeconds(30))
                .until(() -> logs.lines().contains("ERROR This node reaches")
                        && late.redis().state() == ConnectionState.DOWN);
        awaitState(ConnectionState.UP, List.of(running));
        assertThat(find(late, 1)).isEqualTo("1:v1");
    }
}
