package io.stampede.redis;

import io.stampede.core.concurrent.Futures;
import io.stampede.core.concurrent.Threads;
import io.stampede.core.concurrent.Time;
import io.stampede.core.policy.SetupException;
import io.stampede.redis.client.RedisContext;
import io.stampede.redis.protocol.Command;
import io.stampede.redis.protocol.Script;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * Finds running nodes that reach the same Redis with the other kind of client. Some servers take both kinds. A plain
 * client uses one partition and a cluster client sixteen, so each would miss the other's evictions.
 *
 * <p>It reads only the rosters, so it finds nodes of every release. The one partition of a plain client is also among the
 * sixteen. So a node in any other roster has a cluster client, and a node in that roster alone has a plain one. The
 * class has no lock.
 */
final class PartitionCheck {

    private static final Log log = LogFactory.getLog(PartitionCheck.class);

    private static final long BETWEEN_LOOKS = Duration.ofMillis(500).toNanos();

    /** A node counts only if it is found for longer than a dead one stays in a roster, or one takes to enter them all. */
    private static final int LOOKS = 8;

    private final RedisContext redis;
    private final Time time;
    private final boolean cluster;
    private final AtomicBoolean postponed = new AtomicBoolean();

    PartitionCheck(RedisContext redis, Time time) {
        this.redis = redis;
        this.time = time;
        cluster = redis.layout().partitions() > 1;
    }

    /** Checks now if the node is online. It is in the rosters by then, so two nodes that start together find each other. */
    Optional<SetupException> atStart() {
        boolean online = redis.partitions().isOnline();
        postponed.set(!online);
        return online ? run().join() : Optional.empty();
    }

    /** Checks a node that started without Redis, once it is online. It is then too late to stop start-up. */
    void tick(Runnable leaveFleet) {
        if (postponed.get() && redis.partitions().isOnline() && postponed.getAndSet(false)) {
            run().thenAccept(result -> result.ifPresent(conflict -> {
                log.error(conflict.getMessage() + " This node leaves Redis, and caches alone.");
                Threads.named("redis-leave").newThread(leaveFleet).start();
            }));
        }
    }

    /** Takes one round trip, or a few seconds if it finds anybody. It never fails: an unread roster proves nothing. */
    private CompletableFuture<Optional<SetupException>> run() {
        return others().thenCompose(found -> confirm(found, LOOKS - 1))
                .handle((found, failure) ->
                        failure != null || found.isEmpty() ? Optional.empty() : Optional.of(conflict(found.size())));
    }

    private CompletableFuture<Set<String>> confirm(Set<String> found, int looks) {
        if (found.isEmpty() || looks == 0) {
            return CompletableFuture.completedFuture(found);
        }
        CompletableFuture<Boolean> later = new CompletableFuture<>();
        time.after(BETWEEN_LOOKS, () -> later.complete(true));
        return later.thenCompose(ignored -> others()).thenCompose(again -> {
            again.retainAll(found);
            return confirm(again, looks - 1);
        });
    }

    private CompletableFuture<Set<String>> others() {
        String shared = redis.layout().withCluster(false).roster(0);
        if (!cluster) {
            return members(0, redis.layout().withCluster(true).roster(0));
        }
        Set<String> plain = new HashSet<>();
        Set<String> elsewhere = new HashSet<>();
        List<CompletableFuture<Set<String>>> rosters = IntStream.range(
                        0, redis.layout().partitions())
                .mapToObj(partition -> members(partition, redis.layout().roster(partition)))
                .toList();
        return Futures.all(rosters).thenApply(ignored -> {
            for (int partition = 0; partition < rosters.size(); partition++) {
                (redis.layout().roster(partition).equals(shared) ? plain : elsewhere)
                        .addAll(rosters.get(partition).join());
            }
            plain.removeAll(elsewhere);
            return plain;
        });
    }

    private CompletableFuture<Set<String>> members(int partition, String roster) {
        return redis.commands()
                .send(new Command(Script.MEMBERS, partition).key(roster), 4)
                .thenApply(reply -> {
                    Set<String> nodes = new HashSet<>();
                    while (reply.hasMore()) {
                        nodes.add(reply.text());
                    }
                    return nodes;
                });
    }

    private SetupException conflict(int nodes) {
        String plain = "a plain client (spring.data.redis.host)";
        String clustered = "a cluster client (spring.data.redis.cluster.nodes)";
        return new SetupException(
                "This node reaches Redis with " + (cluster ? clustered : plain) + ", but " + nodes
                        + " running node(s) with the same key prefix use " + (cluster ? plain : clustered)
                        + ". The two kinds name their keys differently, so each would serve values that the other has evicted.",
                "Give all nodes the same kind of client. To change the kind, stop the old nodes before the new ones start.");
    }
}
