package io.stampede.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.StampedeEvict;
import io.stampede.StampedeSafe;
import io.stampede.fixture.App;
import io.stampede.fixture.Database;
import io.stampede.fixture.Node;
import io.stampede.redis.protocol.KeyLayout;
import io.stampede.testing.RedisCluster;
import io.stampede.testing.RedisProxy;
import io.stampede.testing.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One eviction covers two layers, and the outer one is loaded while the eviction has not reached the inner one. */
class NestedLoadTest extends FaultTest {

    private static final Duration LATE = Duration.ofMillis(80);

    static class Inner {
        private final Database database;

        Inner(Database database) {
            this.database = database;
        }

        @StampedeSafe(name = "inner", ttl = "10m", tags = "'id:' + #id")
        public String find(long id) {
            return database.read(id);
        }
    }

    static class Outer {
        private final Inner inner;

        Outer(Inner inner) {
            this.inner = inner;
        }

        @StampedeSafe(name = "outer", ttl = "10m", tags = "'id:' + #id")
        public String page(long id) {
            return inner.find(id);
        }

        @StampedeEvict(name = "outer")
        @StampedeEvict(name = "inner")
        public void evictBoth(long id) {}
    }

    private App layers(String... connection) {
        return app(Inner.class, Outer.class)
                .onRedis(connection)
                .properties(PATIENT, "stampede.defaults.replica-lag=0s");
    }

    private static String page(Node node, long id) {
        return node.bean(Outer.class).page(id);
    }

    private static boolean isHeld(Node node, String cache, long id) {
        return node.engine(cache).typedCaches().get(0).holdsFresh(id);
    }

    /** Leaves the node with the inner value in its process, and no outer one. */
    private void holdInnerValue(Node node, long id) {
        await().until(() -> node.bean(Inner.class).find(id).equals(id + ":v1") && isHeld(node, "inner", id));
        database.write(id);
    }

    private void assertNewAfterLoadingDuring(Caller<?> eviction, Runnable letItFinish, Node node, long id) {
        Caller<String> load = call(() -> page(node, id));
        Database.pause(LATE);
        letItFinish.run();
        eviction.get();
        load.get();

        assertThat(page(node, id)).isEqualTo(id + ":v2");
    }

    private static Caller<Boolean> inBackground(Runnable eviction) {
        return call(() -> {
            eviction.run();
            return true;
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"LEASE", "LOCAL"})
    void aNodeThatHearsLate(String innerMode) {
        RedisServer redis = ownRedis();
        RedisProxy network = closing(new RedisProxy(redis));
        String mode = "stampede.caches.inner.mode=" + innerMode;
        Node evictor = layers(redis.properties()).properties(mode).start();
        Node late = layers(network.properties()).properties(mode).start();
        holdInnerValue(late, 1);

        network.holdSubscriptions();
        Caller<?> eviction = inBackground(() -> evictor.stampede().evictTag("id:1"));
        await().until(() -> !redis.cli("HGET", key("nodes"), "seq").equals("0"));

        assertNewAfterLoadingDuring(eviction, network::mend, late, 1);
    }

    @Test
    void aLocalOuterLayerOnTheNodeThatEvicts() {
        RedisProxy network = closing(new RedisProxy(ownRedis()));
        Node node = layers(network.properties())
                .properties("stampede.caches.outer.mode=LOCAL")
                .start();
        page(node, 1);
        holdInnerValue(node, 1);

        network.holdAll();
        Caller<?> eviction = inBackground(() -> node.stampede().evictTag("id:1"));
        await().until(() -> !isHeld(node, "outer", 1));

        assertNewAfterLoadingDuring(eviction, network::mend, node, 1);
    }

    @Test
    void aClusterWhoseShardsEvictAtDifferentTimes() {
        RedisCluster cluster = closing(RedisCluster.start());
        List<Node> nodes = layers(cluster.properties()).start(2);
        KeyLayout layout = new KeyLayout(prefix, true);
        // The nodes listen to one shard, and a slow one would only make them hear late.
        RedisServer slow = cluster.primaries().stream()
                .filter(shard -> shard.cli("PUBSUB", "NUMSUB", layout.events()).endsWith("\n0"))
                .findFirst()
                .orElseThrow();
        long id = LongStream.iterate(1, each -> each + 1)
                .filter(each -> has(slow, layout.entry("inner", each).key())
                        && !has(slow, layout.entry("outer", each).key()))
                .findFirst()
                .orElseThrow();
        Node reader = nodes.get(1);
        await().until(() -> page(reader, id) != null && isHeld(reader, "outer", id));
        holdInnerValue(reader, id);

        slow.freeze();
        Caller<?> eviction = inBackground(() -> nodes.get(0).bean(Outer.class).evictBoth(id));
        await().until(() -> !isHeld(reader, "outer", id));

        assertNewAfterLoadingDuring(eviction, slow::thaw, reader, id);
    }

    private static boolean has(RedisServer shard, String key) {
        return shard.cli("EXISTS", key).matches("[01]");
    }
}
