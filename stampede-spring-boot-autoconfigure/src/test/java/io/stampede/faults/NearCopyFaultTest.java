package io.stampede.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.core.concurrent.Time;
import io.stampede.fixture.Node;
import io.stampede.fixture.Products;
import io.stampede.testing.RedisProxy;
import io.stampede.testing.RedisServer;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;

/** One node holds a copy while another evicts it. */
class NearCopyFaultTest extends FaultTest {

    private final RedisServer redis = ownRedis();
    private final RedisProxy network = closing(new RedisProxy(redis));
    private final NodeClock clock = new NodeClock(Duration.ZERO);

    private Node holderOfACopy(String client) {
        Node node = app(Products.class)
                .autoConfigured(DataRedisAutoConfiguration.class)
                .onRedis(network.properties())
                .bean(Time.class, clock)
                .properties(PATIENT, client(client))
                .start();
        await("the node serves a copy")
                .until(() -> find(node, 1).equals("1:v1")
                        && node.engine("products").typedCaches().get(0).hit(1L) != null);
        return node;
    }

    @AfterEach
    void mendNetwork() {
        network.mend();
    }

    private Node evictor() {
        return products(redis.properties()).start();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aSubscriptionThatFallsSilentServesNoOldCopy(boolean flushed) {
        Node evictor = evictor();
        Node holder = holderOfACopy("lettuce");
        network.holdSubscriptions();
        if (flushed) {
            redis.cli("FLUSHALL");
        }

        update(evictor, 1);

        assertThat(find(holder, 1)).isEqualTo("1:v2");
    }

    @ParameterizedTest
    @ValueSource(strings = {"lettuce", "jedis"})
    void aKilledSubscriptionServesNoOldCopyAndIsReplaced(String client) {
        Node evictor = evictor();
        Node holder = holderOfACopy(client);
        redis.cli("CLIENT", "KILL", "TYPE", "pubsub");

        update(evictor, 1);

        assertThat(find(holder, 1)).isEqualTo("1:v2");
        await("each node has one subscription")
                .until(() -> redis.cli("PUBSUB", "NUMSUB", prefix + ":events").endsWith("\n2"));
        awaitCopies(List.of(holder, evictor));
        assertSharing(List.of(holder, evictor));
    }

    @Test
    void aPausedNodeServesNoOldCopyWhenItResumes() {
        Node evictor = evictor();
        Node holder = holderOfACopy("lettuce");
        network.holdSubscriptions();
        clock.pause();

        update(evictor, 1);
        clock.resume();

        assertThat(find(holder, 1)).isEqualTo("1:v2");
    }

    @Test
    void nearCacheMemoryBoundsTheCopies() {
        Node node = products(redis.properties())
                .properties("stampede.redis.near-cache-memory=64KB")
                .start();
        String large = "x".repeat(4000);

        for (int round = 0; round < 2; round++) {
            for (int id = 0; id < 100; id++) {
                int key = id;
                assertThat(node.cache("products").get(key, () -> database.read(key) + large))
                        .isEqualTo(key + ":v1" + large);
            }
        }

        assertThat(database.loads()).isEqualTo(100);
        assertThat(node.engine("products").typedCaches().get(0).store().keyStates().values().stream()
                        .mapToLong(keyState -> keyState.bytes())
                        .sum())
                .isBetween(32L * 1024, 64L * 1024);
    }
}
