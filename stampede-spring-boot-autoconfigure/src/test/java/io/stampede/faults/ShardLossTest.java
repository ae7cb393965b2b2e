package io.stampede.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.core.store.Backend.ConnectionState;
import io.stampede.fixture.App;
import io.stampede.fixture.Database;
import io.stampede.fixture.Node;
import io.stampede.redis.protocol.KeyLayout;
import io.stampede.testing.RedisCluster;
import io.stampede.testing.RedisServer;
import io.stampede.testing.Slowest;
import java.time.Duration;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;

/** A cluster loses one of its three primaries. The clients have Spring Boot's default settings. */
@Slowest
class ShardLossTest extends FaultTest {

    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private final RedisCluster cluster = closing(RedisCluster.start());
    private final KeyLayout layout = new KeyLayout(prefix, true);

    /** The first primary, which also has the partition that counts the nodes. */
    private final RedisServer lost = cluster.primaries().get(0);

    private final List<RedisServer> survivors = cluster.primaries().subList(1, 3);

    @ParameterizedTest
    @ValueSource(strings = {"lettuce", "jedis"})
    void aLostShardCostsOnlyItsOwnKeys(String client) {
        configure(cluster.primaries(), "cluster-require-full-coverage", "no");
        List<Node> nodes = products(cluster.properties())
                .with(Catalogue.class)
                .properties(client(client), "stampede.redis.timeout=1s")
                .start(2);
        Node one = nodes.get(0);
        Node other = nodes.get(1);
        List<Long> gone = ids(this::isOnLostShard);
        List<Long> kept = ids(id -> !isOnLostShard(id));
        List<String> skus = IntStream.range(0, 40).mapToObj(i -> "sku" + i).toList();
        one.bean(Catalogue.class).findAll(skus);
        List.of(gone.get(0), kept.get(0), kept.get(1)).forEach(id -> find(one, id));
        moveSubscriptionsToLostShard(nodes);

        lost.freeze();
        awaitAll(nodes, ConnectionState.PARTIAL);
        await("both nodes subscribe elsewhere")
                .atMost(PATIENCE)
                .until(() -> survivors.stream().mapToInt(this::subscribers).sum() == 2);

        assertThat(find(other, kept.get(0))).endsWith(":v1");
        nodes.forEach(node -> find(node, kept.get(2)));
        assertThat(List.of(loadsOf(kept.get(0)), loadsOf(kept.get(2)))).containsOnly(1L);
        update(other, kept.get(1));
        assertThat(find(one, kept.get(1))).endsWith(":v2");
        assertThat(other.redis().awaitingReplay()).isZero();

        int before = database.loads();
        assertThat(other.bean(Catalogue.class).findAll(skus)).hasSize(40);
        assertThat(database.loads() - before)
                .as("a batch loads only the keys of the lost shard")
                .isEqualTo(skus.stream()
                        .filter(sku -> isOnLostShard(Catalogue.NAME, sku))
                        .count());

        results(callers(10, i -> find(nodes.get(i % 2), gone.get(1))));
        assertThat(loadsOf(gone.get(1))).isEqualTo(2);
        update(one, gone.get(0));
        assertThat(one.redis().awaitingReplay()).isOne();
        assertThat(one.redis().nodes()).isEqualTo(2);

        lost.thaw();
        awaitAll(nodes, ConnectionState.UP);
        assertThat(find(other, gone.get(0))).endsWith(":v2");
    }

    /** Jedis subscribes on a server of its own choice, and so may Stampede. Cutting it off makes it choose again. */
    private void moveSubscriptionsToLostShard(List<Node> nodes) {
        awaitFleetOf(nodes);
        await("a node subscribes on the shard that will be lost")
                .atMost(Duration.ofSeconds(60))
                .pollInterval(Duration.ofMillis(200))
                .until(() -> {
                    boolean there = subscribers(lost) > 0;
                    if (!there && nodes.stream().allMatch(node -> node.redis().servesNearCopies())) {
                        survivors.forEach(server -> server.cli("CLIENT", "KILL", "TYPE", "pubsub"));
                    }
                    return there;
                });
    }

    /** One node of each client, so that they share a failover. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void nodesFollowAFailover(boolean silent) {
        RedisServer replica = cluster.addReplica(lost);
        List<RedisServer> remaining = List.of(survivors.get(0), survivors.get(1), replica);
        configure(remaining, "cluster-node-timeout", "2000");
        App app = products(cluster.properties()).properties("stampede.redis.timeout=250ms");
        List<Node> nodes = List.of(
                app.properties(client("lettuce")).start(),
                app.properties(client("jedis")).start());
        awaitAll(nodes, ConnectionState.UP);
        long evicted = ids(this::isOnLostShard).get(0);
        nodes.forEach(node -> find(node, evicted));

        try (Traffic ignored = new Traffic(nodes, 2)) {
            if (silent) {
                lost.freeze();
            } else {
                lost.kill();
            }
            update(nodes.get(0), evicted);
            await("the cluster has failed over")
                    .atMost(PATIENCE)
                    .pollInterval(Duration.ofMillis(100))
                    .until(() -> replica.cli("ROLE").startsWith("master")
                            && remaining.stream()
                                    .allMatch(
                                            each -> each.cli("CLUSTER", "INFO").contains("cluster_state:ok")));
            long failedOver = System.nanoTime();
            for (Node node : nodes) {
                awaitAll(List.of(node), ConnectionState.UP);
                System.out.printf(
                        "After a %s primary, the %s node was up within %d ms of the cluster%n",
                        silent ? "silent" : "killed",
                        node.equals(nodes.get(0)) ? "Lettuce" : "Jedis",
                        (System.nanoTime() - failedOver) / 1_000_000);
            }
        }

        assertThat(nodes).allMatch(node -> node.redis().outages() > 0);
        Node late = products(cluster.properties()).properties(client("lettuce")).start();
        awaitAll(List.of(late), ConnectionState.UP);
        for (Node node : List.of(nodes.get(0), nodes.get(1), late)) {
            assertThat(find(node, evicted)).endsWith(":v2");
            Traffic.ids().forEach(id -> assertThat(find(node, id)).isEqualTo(database.read(id)));
        }
        awaitCopies(nodes);
    }

    @Test
    void aShardThatIsOutOfMemoryKeepsItsConnections() {
        List<Node> nodes = List.of(
                products(cluster.properties()).properties(client("lettuce")).start(),
                products(cluster.properties()).properties(client("jedis")).start());
        awaitCopies(nodes);
        configure(List.of(lost), "maxmemory", "1");
        awaitAll(nodes, ConnectionState.PARTIAL);

        long before = connectionsReceived();
        Database.pause(Duration.ofSeconds(3));
        long opened = connectionsReceived() - before - cluster.primaries().size();

        System.out.println("Two idle nodes opened " + opened + " connections in 3 s");
        assertThat(opened).as("Jedis's pools may still grow").isLessThan(10);
        configure(List.of(lost), "maxmemory", "0");
        awaitAll(nodes, ConnectionState.UP);
    }

    private long connectionsReceived() {
        return cluster.primaries().stream()
                .map(server ->
                        server.cli("INFO", "stats").replaceAll("(?s).*total_connections_received:(\\d+).*", "$1"))
                .mapToLong(Long::parseLong)
                .sum();
    }

    private int subscribers(RedisServer server) {
        List<String> reply =
                server.cli("PUBSUB", "NUMSUB", layout.events()).lines().toList();
        return Integer.parseInt(reply.get(1));
    }

    private static void configure(List<RedisServer> servers, String setting, String value) {
        servers.forEach(server ->
                assertThat(server.cli("CONFIG", "SET", setting, value)).isEqualTo("OK"));
    }

    private static List<Long> ids(Predicate<Long> wanted) {
        return LongStream.range(1, 100).boxed().filter(wanted).toList();
    }

    private boolean isOnLostShard(long id) {
        return isOnLostShard("products", id);
    }

    private boolean isOnLostShard(String cache, Object key) {
        String entry = layout.entry(KeyLayout.name(cache), key).key();
        return ClusterSlotHashUtil.calculateSlot(entry) < ClusterSlotHashUtil.SLOT_COUNT / 3;
    }

    private static void awaitAll(List<Node> nodes, ConnectionState state) {
        await("Redis is " + state)
                .atMost(PATIENCE)
                .until(() -> nodes.stream().allMatch(node -> node.redis().state() == state));
    }
}
