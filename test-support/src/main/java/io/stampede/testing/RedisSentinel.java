package io.stampede.testing;

import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.List;

/** A primary, its replica, and one Sentinel that watches them. */
public final class RedisSentinel implements AutoCloseable {

    private static final String NAME = "stampede";

    private final RedisServer primary = RedisServer.start();
    private final RedisServer replica = primary.startReplica();
    private final RedisServer sentinel = RedisServer.startSentinel(
            "sentinel monitor " + NAME + " 127.0.0.1 " + primary.port() + " 1",
            "sentinel down-after-milliseconds " + NAME + " 1000",
            "sentinel failover-timeout " + NAME + " 3000");

    private RedisServer leading = primary;
    private RedisServer following = replica;

    private RedisSentinel() {
        awaitReplica();
    }

    private void awaitReplica() {
        await("Sentinel finds the replica")
                .atMost(Duration.ofSeconds(30))
                .pollInterval(Duration.ofMillis(50))
                .until(() -> sentinel.cli("SENTINEL", "REPLICAS", NAME).contains("master-link-status\nok"));
    }

    public static RedisSentinel start() {
        return new RedisSentinel();
    }

    /** The server that began as the primary. */
    public RedisServer primary() {
        return primary;
    }

    /** The server that began as the replica. */
    public RedisServer replica() {
        return replica;
    }

    /** Kills the primary, and returns once Sentinel has promoted the replica. */
    public void failOver() {
        RedisServer killed = leading;
        leading = following;
        following = killed;
        killed.kill();
        await("Sentinel promotes the replica")
                .atMost(Duration.ofSeconds(30))
                .pollInterval(Duration.ofMillis(50))
                .until(() -> sentinel.cli("SENTINEL", "GET-MASTER-ADDR-BY-NAME", NAME)
                        .endsWith("\n" + leading.port()));
    }

    /**
     * Has Sentinel promote the replica while the primary is healthy, and returns once it has announced that. The old
     * primary goes on taking writes for some ten seconds, until Sentinel tells it to follow.
     */
    public void switchOver() {
        RedisServer old = leading;
        leading = following;
        following = old;
        await("Sentinel begins the failover")
                .atMost(Duration.ofSeconds(30))
                .until(() -> sentinel.cli("SENTINEL", "FAILOVER", NAME).equals("OK"));
        await("Sentinel announces the new primary")
                .atMost(Duration.ofSeconds(30))
                .pollInterval(Duration.ofMillis(20))
                .until(() -> sentinel.cli("SENTINEL", "MASTER", NAME).contains("\nport\n" + leading.port() + "\n"));
    }

    /** How many connections Sentinel has, apart from the one that asks. */
    public long clients() {
        return sentinel.cli("CLIENT", "LIST").lines().count() - 1;
    }

    /** Starts the server that the last failover killed, as a replica, so that another failover can follow. */
    public void restartAsReplica() {
        following.restart();
        following.cli("REPLICAOF", "127.0.0.1", "" + leading.port());
        following.awaitSynchronized();
        awaitReplica();
    }

    /** The Spring Boot properties that point an application here. */
    public String[] properties() {
        return new String[] {
            "spring.data.redis.sentinel.master=" + NAME, "spring.data.redis.sentinel.nodes=" + sentinel.address()
        };
    }

    @Override
    public void close() {
        List.of(sentinel, replica, primary).forEach(RedisServer::close);
    }
}
