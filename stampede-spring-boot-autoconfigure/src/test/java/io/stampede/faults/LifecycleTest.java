package io.stampede.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.core.store.Backend.ConnectionState;
import io.stampede.fixture.App;
import io.stampede.fixture.Gate;
import io.stampede.fixture.Node;
import io.stampede.fixture.Products;
import io.stampede.testing.RedisServer;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LifecycleTest extends FaultTest {

    private final RedisServer redis = ownRedis();

    /** Leases last far longer than the test would wait for them to run out. */
    @ParameterizedTest
    @ValueSource(strings = {"lettuce", "jedis"})
    void closingDuringLoadsReleasesLeasesAndPermitsQuietly(String client) {
        App app = products(redis.properties())
                .properties(budget("queue=100"))
                .properties(client(client), "stampede.defaults.lease.duration=10m");
        Node leaving = app.start();
        Node staying = app.start();
        Products service = leaving.bean(Products.class);
        List<Gate> loads = List.of(database.holdNext(), database.holdNext(), database.holdNext(), database.holdNext());
        List<Caller<String>> leaders = callers(4, service::find);
        loads.forEach(Gate::awaitArrival);
        Caller<String> waiter = call(() -> find(staying, 0)).awaitWaiting();
        Logs logs = closing(new Logs());

        leaving.context().close();

        assertThat(waiter.get()).isEqualTo("0:v1");
        loads.forEach(Gate::open);
        assertThat(results(leaders)).containsExactly("0:v1", "1:v1", "2:v1", "3:v1");
        assertThat(logs.lines()).isEmpty();
        staying.context().close();
        await("no connection is left")
                .until(() -> redis.cli("CLIENT", "LIST").lines().count() == 1);
        assertThat(redis.cli("HKEYS", key("nodes")).lines())
                .containsExactlyInAnyOrder("epoch", "born", "seq", "verified", "unlisted", "c:cache:\"products\"");
    }

    @ParameterizedTest
    @ValueSource(strings = {"lettuce", "jedis"})
    void aStoppedNodeWorksAloneAndRejoinsWhenStarted(String client) {
        List<Node> nodes =
                products(redis.properties()).properties(client(client)).start(2);
        Node stopped = nodes.get(0);
        nodes.forEach(node -> List.of(1, 2).forEach(id -> find(node, id)));
        Logs logs = closing(new Logs());

        stopped.context().stop();
        update(nodes.get(1), 1);
        update(stopped, 2);
        assertThat(find(stopped, 1)).isEqualTo("1:v2");
        update(nodes.get(1), 1);
        stopped.context().start();

        assertThat(stopped.redis().state()).isEqualTo(ConnectionState.UP);
        awaitCopies(nodes);
        assertThat(find(stopped, 1)).isEqualTo("1:v3");
        assertThat(find(nodes.get(1), 2)).isEqualTo("2:v2");
        assertSharing(nodes);
        assertThat(logs.lines()).containsExactly("WARN An eviction came", Logs.STARTED);
    }

    @Test
    void closingWithEvictionsThatRedisNeverGotSaysSo() {
        Node node = products(redis.properties()).properties(IMPATIENT).start();
        redis.freeze();
        update(node, 1);
        Logs logs = closing(new Logs());

        node.context().close();

        assertThat(logs.lines()).containsOnlyOnce("WARN Stopping with 1");
    }
}
