package io.stampede.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.StampedeEvict;
import io.stampede.StampedeSafe;
import io.stampede.core.store.Count;
import io.stampede.fixture.App;
import io.stampede.fixture.Database;
import io.stampede.fixture.Node;
import io.stampede.redis.protocol.KeyLayout;
import io.stampede.testing.RedisCluster;
import io.stampede.testing.RedisProxy;
import io.stampede.testing.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.function.LongSupplier;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** An outer entry goes with its inner one, even if it is loaded while their eviction is on its way. */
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

        @StampedeSafe(name = "outer", ttl = "10m")
        public String page(long id) {
            return inner.find(id);
        }

        @StampedeSafe(name = "lists", ttl = "10m")
        public List<String> list(long size) {
            return LongStream.range(0, size).mapToObj(inner::find).toList();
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

    @Test
    void aClusterEvictsOuterEntriesInOtherPartitions() {
        RedisCluster cluster = closing(RedisCluster.start());
        List<Node> nodes = List.of(
                layers(cluster.properties()).start(),
                layers(cluster.properties()).properties(NO_COPIES).start());
        Runnable readAll = () -> nodes.forEach(node -> {
            LongStream.range(0, 8).forEach(id -> page(node, id));
            List.of(20L, 200L).forEach(node.bean(Outer.class)::list);
        });
        LongSupplier pagesLoaded = () -> nodes.stream()
                .mapToLong(node -> node.count("outer", Count.LOAD))
                .sum();
        awaitCopies(nodes.subList(0, 1));
        readAll.run();
        assertThat(nodes.get(1).count("lists", Count.LOAD)).isZero();

        for (int id = 0; id < 4; id++) {
            long before = pagesLoaded.getAsLong();
            database.write((long) id);
            nodes.get(id % 2).cache("inner").evict(id);

            for (Node node : nodes) {
                Outer outer = node.bean(Outer.class);
                assertThat(List.of(outer.list(20).get(id), outer.list(200).get(id), outer.page(id)))
                        .containsOnly(id + ":v2");
            }
            readAll.run();
            assertThat(pagesLoaded.getAsLong()).isEqualTo(before + 1);
        }
    }

    private static boolean has(RedisServer shard, String key) {
        return shard.cli("EXISTS", key).matches("[01]");
    }
}
