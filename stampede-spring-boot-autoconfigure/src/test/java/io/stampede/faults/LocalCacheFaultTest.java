package io.stampede.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.core.concurrent.Time;
import io.stampede.core.store.Backend.ConnectionState;
import io.stampede.fixture.App;
import io.stampede.fixture.Node;
import io.stampede.testing.RedisCluster;
import io.stampede.testing.RedisProxy;
import io.stampede.testing.RedisServer;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Two {@code LOCAL} caches: a method evicts from {@code products}, and nothing is known to evict {@code countries}. */
class LocalCacheFaultTest extends FaultTest {

    private static final long COUNTRY = 100;

    private final RedisServer redis = ownRedis();
    private final RedisProxy network = closing(new RedisProxy(redis));

    @AfterEach
    void mendNetwork() {
        network.mend();
    }

    private App local(String... connection) {
        return products(connection)
                .properties(
                        "stampede.defaults.mode=local",
                        "stampede.caches.countries.programmatic=true",
                        "stampede.caches.countries.ttl=10m");
    }

    private String country(Node node) {
        return node.cache("countries").get(COUNTRY, () -> database.read(COUNTRY));
    }

    private static boolean isHit(Node node, String cache, long key) {
        return node.engine(cache).typedCaches().get(0).hit(key) != null;
    }

    private void assertLoadsOnce(Node node, long id, String value) {
        long before = loadsOf(id);
        assertThat(List.of(find(node, id), find(node, id), find(node, id))).containsOnly(value);
        assertThat(loadsOf(id) - before).isEqualTo(1);
    }

    @Test
    void aPausedNodeThatLosesMessagesServesNoEvictedValueAndGoesOnCaching() {
        NodeClock clock = new NodeClock(Duration.ZERO);
        Node evictor = local(redis.properties()).start();
        Node holder = local(network.properties()).bean(Time.class, clock).start();
        find(holder, 1);
        country(holder);

        network.holdSubscriptions();
        clock.pause();
        update(evictor, 1);
        clock.resume();

        assertThat(isHit(holder, "countries", COUNTRY)).isTrue();
        assertLoadsOnce(holder, 1, "1:v2");
        update(evictor, 1);
        assertLoadsOnce(holder, 1, "1:v3");
        assertThat(isHit(holder, "countries", COUNTRY)).isTrue();
    }

    @Test
    void anOutageEmptiesOnlyTheEvictedCacheAndItsEvictionsAreReplayed() {
        List<Node> nodes = local(redis.properties()).properties(IMPATIENT).start(2);
        Node holder = nodes.get(1);
        find(holder, 1);
        country(holder);

        redis.freeze();
        await("the lease ends, and the cache goes on alone").until(() -> {
            assertThat(isHit(holder, "countries", COUNTRY)).isTrue();
            find(holder, 1);
            return loadsOf(1) > 1;
        });
        awaitState(ConnectionState.DOWN, nodes);
        assertLoadsOnce(holder, 2, "2:v1");
        find(holder, 3);
        update(nodes.get(0), 2);
        redis.thaw();
        awaitState(ConnectionState.UP, nodes);

        assertLoadsOnce(holder, 2, "2:v2");
        assertThat(loadsOf(1)).isEqualTo(2);
        country(holder);
        assertThat(loadsOf(COUNTRY)).isEqualTo(1);
    }

    @Test
    void aCacheThatNothingEvictsOutlivesAnAbsentAndAnEmptyRedis() {
        redis.kill();
        Node node = local(redis.properties()).start();
        country(node);
        assertLoadsOnce(node, 1, "1:v1");

        redis.restart();
        awaitState(ConnectionState.UP, List.of(node));
        find(node, 1);
        redis.cli("FLUSHALL");
        await("the node notices the flush").until(() -> !isHit(node, "products", 1));

        assertThat(isHit(node, "countries", COUNTRY)).isTrue();
        assertThat(node.engine("countries").backend().status()).isNull();
    }

    @Test
    void aFirstEvictionThatANodeMissedTakesEffectWhenItIsBack() {
        Node evictor = local(redis.properties()).start();
        Node holder = local(network.properties()).properties(IMPATIENT).start();
        country(holder);
        network.holdAll();
        awaitState(ConnectionState.DOWN, List.of(holder));

        database.write(COUNTRY);
        evictor.cache("countries").evict(COUNTRY);
        network.mend();
        awaitState(ConnectionState.UP, List.of(holder));

        assertThat(List.of(country(holder), country(holder))).containsOnly("100:v2");
        assertThat(loadsOf(COUNTRY)).isEqualTo(2);
    }

    @Test
    void onAClusterAnEvictionInAnyPartitionRemovesOnlyItsKey() {
        List<Node> nodes = local(closing(RedisCluster.start()).properties()).start(2);
        for (long id = 0; id < 32; id++) {
            find(nodes.get(1), id);
        }

        for (long id = 0; id < 32; id++) {
            assertThat(find(nodes.get(1), id)).isEqualTo(id + ":v1");
            update(nodes.get(0), id);
            assertLoadsOnce(nodes.get(1), id, id + ":v2");
        }
    }

    @Test
    void withoutChannelsEvictionsStillHoldWhenTheyReturn() {
        redis.cli("ACL", "SETUSER", "default", "resetchannels");
        App app = local(redis.properties());
        Node evictor = app.startAtOnce();
        Node holder = app.startAtOnce();
        country(holder);
        assertLoadsOnce(holder, 1, "1:v1");
        assertLoadsOnce(evictor, 2, "2:v1");
        assertLoadsOnce(holder, 3, "3:v1");

        update(evictor, 1);
        assertLoadsOnce(holder, 1, "1:v2");
        update(evictor, 1);
        assertLoadsOnce(holder, 1, "1:v3");

        assertThat(List.of(find(evictor, 2), country(holder))).containsExactly("2:v1", "100:v1");
        assertThat(List.of(loadsOf(2), loadsOf(COUNTRY))).containsOnly(1L);
        assertThat(find(holder, 3)).isEqualTo("3:v1");
        assertThat(loadsOf(3))
                .as("the log names the evicted key, so the others stay")
                .isOne();
        assertThat(redis.cli("HGET", key("nodes"), "p:" + holder.redis().node()))
                .as("a lease that evictions of other caches do not wait for")
                .containsPattern("^\\d+\ncache:\"products\"\\s*$");
    }
}
