package io.stampede.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.tracing.MicrometerTracing;
import io.micrometer.observation.ObservationRegistry;
import io.stampede.core.concurrent.Time;
import io.stampede.fixture.App;
import io.stampede.fixture.Database;
import io.stampede.fixture.Node;
import io.stampede.fixture.Products;
import io.stampede.testing.RedisProxy;
import io.stampede.testing.RedisServer;
import io.stampede.testing.Slowest;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.data.redis.core.StringRedisTemplate;

/** A node that nobody calls is quiet, and still serves nothing that was evicted. */
@Slowest
class IdleNodeTest extends FaultTest {

    private final RedisServer redis = ownRedis();
    private final Heartbeats heartbeats = new Heartbeats(redis, key("nodes"));

    @ParameterizedTest
    @ValueSource(strings = {"LEASE", "LOCAL"})
    void anIdleNodeSendsFewHeartbeatsAndKeepsWhatWasNotEvicted(String mode) {
        NodeClock clock = new NodeClock(Duration.ZERO);
        Node busy = inMode(mode).start();
        Node idle = inMode(mode).bean(Time.class, clock).start();
        List.of(1, 2).forEach(id -> find(idle, id));

        heartbeats.makeIdle(idle, clock);
        // By then its lease has lapsed.
        Database.pause(Duration.ofMillis(1500));
        update(busy, 1);
        assertThat(List.of(find(idle, 1), find(idle, 2))).containsExactly("1:v2", "2:v1");
        assertThat(loadsOf(2)).isOne();
        assertThat(idle.redis().outages()).isZero();
        await("the node is awake").until(() -> heartbeats.nextGap(idle) < 1_000_000);
    }

    @ParameterizedTest
    @ValueSource(strings = {"LEASE", "LOCAL"})
    void anIdleNodeThatMissesAnEvictionDoesNotServeTheOldValue(String mode) {
        NodeClock clock = new NodeClock(Duration.ZERO);
        RedisProxy network = closing(new RedisProxy(redis));
        Node busy = inMode(mode).start();
        Node idle = inMode(mode)
                .properties(network.properties())
                .bean(Time.class, clock)
                .start();
        find(idle, 1);
        heartbeats.makeIdle(idle, clock);

        network.holdSubscriptions();
        update(busy, 1);

        assertThat(find(idle, 1)).isEqualTo("1:v2");
    }

    private App inMode(String mode) {
        return products(redis.properties()).properties("stampede.defaults.mode=" + mode);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void onlyTheApplicationsOwnCommandsAreObserved(boolean staticList) {
        String[] connection = staticList
                ? new String[] {"spring.data.redis.masterreplica.nodes=" + redis.address()}
                : redis.properties();
        AtomicInteger observations = new AtomicInteger();
        ObservationRegistry registry = ObservationRegistry.create();
        registry.observationConfig().observationHandler(context -> observations.incrementAndGet() > 0);
        ClientResources traced = ClientResources.builder()
                .tracing(new MicrometerTracing(registry, "Redis"))
                .build();
        closing(traced::shutdown);
        Node node = app(Products.class)
                .autoConfigured(DataRedisAutoConfiguration.class)
                .bean(ClientResources.class, traced)
                .properties(connection)
                .properties(PATIENT, "spring.data.redis.database=3")
                .start();

        assertSharing(List.of(node));
        node.context().stop();
        await("no connection is left")
                .until(() -> redis.cli("CLIENT", "LIST").lines().count() == 1);
        node.context().start();
        assertSharing(List.of(node));

        assertThat(observations).hasValue(0);
        assertThat(redis.cli("INFO", "keyspace")).contains("db3").doesNotContain("db0");
        node.bean(StringRedisTemplate.class).hasKey("own");
        assertThat(observations).hasPositiveValue();
    }
}
