package io.stampede.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.core.store.Backend.ConnectionState;
import io.stampede.fixture.App;
import io.stampede.fixture.Node;
import io.stampede.fixture.Products;
import io.stampede.testing.RedisServer;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.SmartLifecycle;

/** Spring takes a checkpoint just before it starts its lifecycle beans, or after it has stopped them. */
class CheckpointTest extends FaultTest {

    private final RedisServer redis = ownRedis();

    /** Runs when all beans exist, before any other has been started. */
    private record BeforeStart(Runnable action) implements SmartLifecycle {

        @Override
        public void start() {
            action.run();
        }

        @Override
        public void stop() {}

        @Override
        public boolean isRunning() {
            return false;
        }

        @Override
        public int getPhase() {
            return Integer.MIN_VALUE;
        }
    }

    static class WarmUp {
        WarmUp(Products products) {
            products.find(1);
        }
    }

    private long connections() {
        return redis.cli("CLIENT", "LIST").lines().count() - 1;
    }

    @ParameterizedTest
    @ValueSource(strings = {"lettuce", "jedis"})
    void aNodeHasNoSocketUnlessItRunsAndANewNameEachTime(String client) {
        AtomicLong beforeStart = new AtomicLong(-1);
        App app = products(redis.properties()).properties(client(client));
        Node node = app.bean(BeforeStart.class, new BeforeStart(() -> beforeStart.compareAndSet(-1, connections())))
                .start();
        assertThat(beforeStart).hasValue(0);
        String name = node.redis().node();

        node.context().stop();
        assertThat(find(node, 1)).isEqualTo("1:v1");
        await("no connection is left").until(() -> connections() == 0);
        node.context().start();

        assertThat(node.redis().node()).isNotEqualTo(name);
        List<Node> nodes = List.of(node, app.start());
        awaitCopies(nodes);
        assertSharing(nodes);
        assertThat(redis.cli("HKEYS", key("nodes")))
                .contains("n:" + node.redis().node())
                .doesNotContain("n:" + name);
        assertThat(redis.cli("PUBSUB", "CHANNELS"))
                .contains(node.redis().node())
                .doesNotContain(name);
    }

    @Test
    void aBeanThatCallsACacheWhileItIsCreatedSharesWithTheFleet() {
        products(redis.properties()).with(WarmUp.class).start(2);

        assertThat(database.loads()).isOne();
    }

    @Test
    void suchABeanOpensNoSocketIfACheckpointIsToFollow() {
        AtomicLong beforeStart = new AtomicLong(-1);

        Node node = products(redis.properties())
                .with(WarmUp.class)
                .properties("spring.context.checkpoint=onRefresh")
                .bean(BeforeStart.class, new BeforeStart(() -> beforeStart.set(connections())))
                .start();

        assertThat(beforeStart).hasValue(0);
        assertThat(node.redis().state()).isEqualTo(ConnectionState.UP);
    }
}
