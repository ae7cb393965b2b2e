package io.stampede.history;

import static org.awaitility.Awaitility.await;

import io.stampede.Mode;
import io.stampede.core.store.Backend;
import io.stampede.fixture.Database;
import io.stampede.fixture.Node;
import io.stampede.history.History.Fault;
import io.stampede.history.History.Fault.Effect;
import io.stampede.redis.protocol.KeyLayout;
import io.stampede.testing.RedisCluster;
import io.stampede.testing.RedisSentinel;
import io.stampede.testing.RedisServer;
import io.stampede.testing.SlotMove;
import io.stampede.testing.Slowest;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Histories on a Cluster and behind a Sentinel, through resharding and through failovers that lose writes. */
@Slowest
class TopologyHistoryTest extends AbstractHistoryTest {

    private static final Duration PATIENCE = Duration.ofSeconds(40);

    private final Random random = new Random(SEED);
    private List<Node> nodes;

    // The two swap at each failover.
    private RedisServer primary;
    private RedisServer replica;

    @ParameterizedTest
    @CsvSource({"LEASE, lettuce", "XFETCH, jedis"})
    void cluster(Mode mode, String client) {
        RedisCluster cluster = closing(RedisCluster.start());
        List<RedisServer> others = new ArrayList<>(cluster.primaries());
        // An eviction that a failover loses shows longest in this cache.
        String lasting =
                new KeyLayout(prefix, true).entry(Rows.Cache.LASTING.name(), 2).key();
        primary = others.stream()
                .filter(server -> server.cli("EXISTS", lasting).equals("0"))
                .findFirst()
                .orElseThrow();
        others.remove(primary);
        replica = cluster.addReplica(primary);
        start(mode, client, cluster.properties());

        Runnable reshard = () -> reshard(cluster, others);
        Runnable failOver = () -> failOver(
                () -> {
                    primary.kill();
                    replica.cli("CLUSTER", "FAILOVER", "TAKEOVER");
                },
                RedisServer::restart);
        assertKeptThrough(List.of(reshard, reshard, failOver), random, mode, nodes, "a Cluster, " + client);
    }

    @ParameterizedTest
    @CsvSource({"XFETCH, lettuce", "LEASE, jedis"})
    void sentinel(Mode mode, String client) {
        RedisSentinel sentinel = closing(RedisSentinel.start());
        primary = sentinel.primary();
        replica = sentinel.replica();
        start(mode, client, sentinel.properties());

        Runnable failOver = () -> failOver(sentinel::failOver, killed -> sentinel.restartAsReplica());
        assertKeptThrough(List.of(failOver), random, mode, nodes, "a Sentinel, " + client);
    }

    /** Two of the three nodes keep near copies. */
    private void start(Mode mode, String client, String... connection) {
        nodes = IntStream.range(0, 3)
                .mapToObj(i -> withRows(app(), i, i < 2)
                        .onRedis(connection)
                        .properties("spring.data.redis.client-type=" + client, "stampede.defaults.mode=" + mode)
                        .properties("stampede.redis.timeout=1s", "stampede.defaults.lease.duration=5s")
                        .start())
                .toList();
    }

    /** Moves a slot that is in use, in stages. It records no fault, so the checker excuses nothing. */
    private void reshard(RedisCluster cluster, List<RedisServer> two) {
        List<String> keys = List.of();
        for (int tries = 0; keys.isEmpty(); tries++) {
            Collections.reverse(two);
            keys = two.get(0)
                    .cli("KEYS", tries < 4 ? "*:e:*" : "*:nodes")
                    .lines()
                    .filter(key -> !key.isBlank())
                    .toList();
        }
        int slot = Integer.parseInt(two.get(0).cli("CLUSTER", "KEYSLOT", keys.get(random.nextInt(keys.size()))));
        try (SlotMove move = cluster.beginMove(slot, two.get(0), two.get(1))) {
            for (int stage = 0; stage < 3; stage++) {
                pause();
                move.move(key -> random.nextInt(3) == 0);
            }
        }
        pause();
    }

    /** Keeps the replica from hearing its primary for a moment, so that the failover loses evictions. */
    private void failOver(Runnable killAndPromote, Consumer<RedisServer> bringBack) {
        Database.pause(Duration.ofSeconds(1));
        long start = System.nanoTime();
        replica.cli("CONFIG", "SET", "masterauth", "refused");
        replica.cli("CLIENT", "KILL", "TYPE", "master");
        pause();
        List<Long> outages = nodes.stream().map(node -> node.redis().outages()).toList();
        long killedAt = System.nanoTime();
        killAndPromote.run();
        RedisServer killed = primary;
        primary = replica;
        replica = killed;
        primary.cli("CONFIG", "SET", "masterauth", "", "repl-diskless-sync-delay", "0");
        awaitReturn(outages, start, killedAt);
        // Sentinel has saved the wrong password in the server's file, where the next restart would find it.
        primary.cli("CONFIG", "REWRITE");
        bringBack.accept(killed);
        await("the old primary follows the new one")
                .atMost(PATIENCE)
                .pollInterval(Duration.ofMillis(100))
                .until(() -> replica.cli("INFO", "replication").contains("master_link_status:up"));
    }

    /** A node is back once it is up after its outage. If it had none, it is back once all have repeated their evictions. */
    private void awaitReturn(List<Long> outagesBefore, long lossBegan, long killedAt) {
        long promoted = ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now());
        List<Integer> away = new ArrayList<>(List.of(0, 1, 2));
        await("every node is back").atMost(PATIENCE).until(() -> {
            boolean repeated = allInSyncSince(promoted);
            for (Integer number : List.copyOf(away)) {
                Backend.Status status = nodes.get(number).redis();
                if (status.state() == Backend.ConnectionState.UP
                        && (status.outages() > outagesBefore.get(number) || repeated)) {
                    history.faults().add(new Fault(number, Effect.CUT_OFF, killedAt, System.nanoTime()));
                    history.faults().add(new Fault(number, Effect.EMPTIED, lossBegan, System.nanoTime()));
                    away.remove(number);
                }
            }
            return away.isEmpty();
        });
    }

    private boolean allInSyncSince(long micros) {
        List<String> rosters = primary.cli("KEYS", "*:nodes").lines().toList();
        return !rosters.isEmpty()
                && rosters.stream()
                        .allMatch(roster -> nodes.stream()
                                .map(node -> primary.cli(
                                        "HGET", roster, "w:" + node.redis().node()))
                                .allMatch(record -> record.matches("\\d+ \\d+")
                                        && Long.parseLong(record.substring(record.indexOf(' ') + 1)) > micros));
    }

    private void pause() {
        Database.pause(Duration.ofMillis(random.nextInt(150, 400)));
    }
}
