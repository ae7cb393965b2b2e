package io.stampede.testing;

import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** A Redis Cluster of three primaries, each with a third of the slots. */
public final class RedisCluster implements AutoCloseable {

    private static final int PRIMARIES = 3;
    private static final int SLOTS = 16384;

    private final List<RedisServer> primaries = new ArrayList<>();
    private final List<RedisServer> replicas = new ArrayList<>();

    private RedisCluster() {
        for (int i = 0; i < PRIMARIES; i++) {
            RedisServer server = startMember();
            server.cli(
                    "CLUSTER", "ADDSLOTSRANGE", "" + (i * SLOTS / PRIMARIES), "" + ((i + 1) * SLOTS / PRIMARIES - 1));
            primaries.forEach(other -> meet(other, server));
            primaries.add(server);
        }
        await("the cluster forms")
                .atMost(Duration.ofSeconds(30))
                .pollInterval(Duration.ofMillis(100))
                .until(() -> primaries.stream()
                        .allMatch(server -> server.cli("CLUSTER", "INFO").contains("cluster_state:ok")));
    }

    private static RedisServer startMember() {
        return RedisServer.start("cluster-enabled yes", "cluster-port " + Processes.freePort());
    }

    private static void meet(RedisServer from, RedisServer to) {
        String busPort = to.cli("CONFIG", "GET", "cluster-port").replaceAll("\\D", "");
        from.cli("CLUSTER", "MEET", "127.0.0.1", "" + to.port(), busPort);
    }

    public static RedisCluster start() {
        return new RedisCluster();
    }

    public List<RedisServer> primaries() {
        return List.copyOf(primaries);
    }

    /** Starts a replica of this primary, and returns once every primary knows of it. */
    public RedisServer addReplica(RedisServer primary) {
        RedisServer replica = startMember();
        replicas.add(replica);
        primary.cli("CONFIG", "SET", "repl-diskless-sync-delay", "0");
        primaries.forEach(other -> meet(other, replica));
        String id = primary.cli("CLUSTER", "MYID");
        await("the replica meets its primary")
                .until(() -> replica.cli("CLUSTER", "REPLICATE", id).equals("OK"));
        // Gossip would take seconds to spread its new role.
        primaries.forEach(other -> meet(replica, other));
        replica.awaitSynchronized();
        await("the cluster knows the replica")
                .atMost(Duration.ofSeconds(30))
                .until(() -> primaries.stream()
                        .allMatch(server -> server.cli("CLUSTER", "NODES").contains("slave " + id)));
        await("the replica knows every slot")
                .atMost(Duration.ofSeconds(30))
                .until(() -> replica.cli("CLUSTER", "INFO").contains("cluster_slots_ok:" + SLOTS));
        return replica;
    }

    /** Starts a primary with no slots, and returns once it and the other primaries know each other. */
    public RedisServer addShard() {
        RedisServer shard = startMember();
        primaries.forEach(other -> meet(other, shard));
        primaries.add(shard);
        awaitAgreement();
        return shard;
    }

    /** Takes a primary that has no slots out of the cluster, and stops it. */
    public void removeShard(RedisServer shard) {
        primaries.remove(shard);
        try (shard) {
            // Until then a primary may still send clients to this shard for the slots that it has given away.
            awaitAgreement();
            manage("del-node", primaries.get(0).address(), id(shard));
        }
    }

    /** Moves a primary's lowest slots to another, with {@code redis-cli --cluster reshard}. It throws if that aborts. */
    public void reshard(RedisServer from, RedisServer to, int slots) {
        awaitAgreement();
        manage(
                "reshard",
                from.address(),
                "--cluster-from",
                id(from),
                "--cluster-to",
                id(to),
                "--cluster-slots",
                "" + slots,
                "--cluster-yes");
    }

    /** Begins to move one slot by hand, so that a test can act at each stage of the move. */
    public SlotMove beginMove(int slot, RedisServer from, RedisServer to) {
        awaitAgreement();
        return new SlotMove(slot, from, to, primaries());
    }

    private static void manage(String... arguments) {
        List<String> line = new ArrayList<>(List.of(Processes.redisProgram("cli"), "--cluster"));
        line.addAll(List.of(arguments));
        Processes.runOrThrow(line);
    }

    private void awaitAgreement() {
        await("the primaries know each other, and agree on the slots")
                .atMost(Duration.ofSeconds(30))
                .pollInterval(Duration.ofMillis(100))
                .until(() -> primaries.stream().allMatch(this::knowsEveryPrimary)
                        && primaries
                                .get(0)
                                .cli("--cluster", "check", primaries.get(0).address())
                                .contains("All nodes agree"));
    }

    private boolean knowsEveryPrimary(RedisServer server) {
        String nodes = server.cli("CLUSTER", "NODES");
        return primaries.stream().map(RedisCluster::id).allMatch(nodes::contains)
                && server.cli("CLUSTER", "INFO").contains("cluster_state:ok");
    }

    static String id(RedisServer server) {
        return server.cli("CLUSTER", "MYID");
    }

    /** The Spring Boot properties that point an application here. */
    public String[] properties() {
        return new String[] {
            "spring.data.redis.cluster.nodes="
                    + primaries.stream().map(RedisServer::address).collect(Collectors.joining(","))
        };
    }

    @Override
    public void close() {
        replicas.forEach(RedisServer::close);
        primaries.forEach(RedisServer::close);
    }
}
