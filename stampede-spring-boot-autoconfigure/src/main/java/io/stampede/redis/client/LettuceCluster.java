package io.stampede.redis.client;

import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.cluster.SlotHash;
import io.lettuce.core.cluster.models.partitions.ClusterPartitionParser;
import io.lettuce.core.cluster.models.partitions.RedisClusterNode;
import io.stampede.core.concurrent.Futures;
import io.stampede.core.concurrent.Time;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Consumer;
import java.util.function.DoubleSupplier;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisClusterConfiguration;

/**
 * Knows which server of a cluster has each slot, and how to connect to it. Lettuce's cluster client would not do. It
 * asks every server for the slots and waits for a silent one, it cannot replace the connection to one server while it
 * keeps the others, and it needs {@code INFO} in the ACL. This class asks a server that is known to answer.
 *
 * <p>The monitor covers the timing of those questions. Finding a slot's server takes no lock.
 */
final class LettuceCluster {

    record ServerAddress(String host, int port) {}

    private record ServerAnswer(ServerAddress from, long at) {}

    private static final long BETWEEN_REFRESHES = Duration.ofMillis(400).toNanos();
    private static final long LATELY = Duration.ofSeconds(1).toNanos();
    private static final int ASKED_IF_NONE_ANSWERS = 3;

    private final RedisClient client;
    private final LettuceUris uris;
    private final List<ServerAddress> seeds;
    private final Time time;
    private final DoubleSupplier random;
    private final AtomicReferenceArray<@Nullable ServerAddress> owners =
            new AtomicReferenceArray<>(SlotHash.SLOT_COUNT);
    private final List<ClusterConnection> connections = new CopyOnWriteArrayList<>();
    private volatile List<ServerAddress> members;
    private volatile ServerAnswer latestHeartbeat;
    private volatile boolean ended;
    private long nextRefresh = Long.MIN_VALUE;

    LettuceCluster(
            RedisClient client,
            LettuceUris uris,
            RedisClusterConfiguration configuration,
            Time time,
            DoubleSupplier random) {
        this.client = client;
        this.uris = uris;
        this.time = time;
        this.random = random;
        seeds = configuration.getClusterNodes().stream()
                .map(node -> new ServerAddress(
                        Objects.requireNonNull(node.getHost()), Objects.requireNonNull(node.getPort())))
                .toList();
        members = seeds;
        latestHeartbeat = new ServerAnswer(seeds.get(0), Long.MIN_VALUE);
    }

    RedisClient client() {
        return client;
    }

    RedisURI uri(ServerAddress server) {
        return uris.of(server.host, server.port, 0);
    }

    /** Blocks until one of the configured servers, or of those known from before, has told where the slots are. */
    ClusterConnection connect(Consumer<StatefulConnection<?, ?>> closer) {
        ClusterConnection connection = new ClusterConnection(this, closer, time, random);
        connections.add(connection);
        try {
            if (ended) {
                throw new IllegalStateException("Disconnected");
            }
            ask(connection, members).join();
            return connection;
        } catch (RuntimeException e) {
            connection.close();
            throw e;
        }
    }

    /** Closes all connections, and refuses new ones. */
    void end() {
        ended = true;
        connections.forEach(ClusterConnection::close);
    }

    boolean hasEnded() {
        return ended;
    }

    void closed(ClusterConnection connection) {
        connections.remove(connection);
    }

    /** If no server is known to have the slot, any will do, since it answers with the right one or with an error. */
    ServerAddress ownerOf(byte[] key) {
        ServerAddress owner = owners.get(SlotHash.getSlot(key));
        return owner == null ? answering() : owner;
    }

    void moved(int slot, ServerAddress owner) {
        owners.set(slot, owner);
    }

    /** The server that answered the latest heartbeat. */
    ServerAddress answering() {
        return latestHeartbeat.from;
    }

    /** Also opens the other connections to that server, so that no caller has to wait for a handshake. */
    void answeredHeartbeat(ServerAddress server) {
        latestHeartbeat = new ServerAnswer(server, time.now());
        connections.forEach(connection -> connection.prepare(server));
    }

    /** Asks again where the slots are, unless that was done a moment ago. */
    void refresh(ClusterConnection through) {
        synchronized (this) {
            if (time.now() < nextRefresh) {
                return;
            }
            nextRefresh = time.now() + BETWEEN_REFRESHES;
        }
        ServerAnswer latest = latestHeartbeat;
        ask(through, latest.at > time.now() - LATELY ? List.of(latest.from) : someMembers());
    }

    private List<ServerAddress> someMembers() {
        List<ServerAddress> some = new ArrayList<>(members);
        while (some.size() > ASKED_IF_NONE_ANSWERS) {
            some.remove((int) (random.getAsDouble() * some.size()));
        }
        return some;
    }

    /** The first answer counts. If it is out of date, commands are redirected or fail, and either leads to a refresh. */
    private CompletableFuture<Void> ask(ClusterConnection through, Collection<ServerAddress> servers) {
        CompletableFuture<Runnable> first = new CompletableFuture<>();
        List<CompletableFuture<?>> answers = new ArrayList<>();
        for (ServerAddress server : servers) {
            answers.add(through.clusterNodes(server).thenAccept(nodes -> first.complete(() -> learn(server, nodes))));
        }
        Futures.all(answers).exceptionally(failure -> {
            first.completeExceptionally(failure);
            return null;
        });
        return first.thenAccept(Runnable::run);
    }

    private void learn(ServerAddress from, String clusterNodes) {
        Set<ServerAddress> known = new HashSet<>(seeds);
        for (RedisClusterNode node : ClusterPartitionParser.parse(clusterNodes)) {
            RedisURI uri = node.getUri();
            // A server that has never met another does not know its own address.
            if (uri != null || node.is(RedisClusterNode.NodeFlag.MYSELF)) {
                ServerAddress address = uri == null ? from : new ServerAddress(uri.getHost(), uri.getPort());
                known.add(address);
                node.forEachSlot(slot -> owners.set(slot, address));
            }
        }
        members = List.copyOf(known);
        connections.forEach(connection -> connection.forgetAllBut(known));
    }
}
