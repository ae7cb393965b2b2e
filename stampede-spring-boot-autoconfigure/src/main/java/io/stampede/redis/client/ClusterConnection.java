package io.stampede.redis.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.RedisNoScriptException;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.api.async.RedisAsyncCommands;
import io.lettuce.core.codec.ByteArrayCodec;
import io.stampede.core.concurrent.Futures;
import io.stampede.core.concurrent.Time;
import io.stampede.redis.client.LettuceCluster.ServerAddress;
import io.stampede.redis.protocol.Command;
import io.stampede.redis.protocol.Script;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.DoubleSupplier;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Sends each command to the server that has its slot, and follows the cluster's redirections. Each server has a
 * connection and a back-off of its own, so that the loss of one disturbs no other.
 *
 * <p>It is open or closed. The monitor covers that and the beginning of attempts to connect, so that none begins after
 * {@link #close}. A command on an open connection takes no lock.
 */
final class ClusterConnection implements RedisDriver.Connection {

    private static final Pattern REDIRECTION = Pattern.compile("(MOVED|ASK) (\\d+) \\[?(.*?)]?:(\\d+)");

    /** Another thread's command can slip in after {@code ASKING} and use it up, which costs two more redirections. */
    private static final int MOST_REDIRECTIONS = 16;

    private static final long LATELY = Duration.ofMillis(500).toNanos();

    /** @param asking whether the slot is moving to this server, which then wants {@code ASKING} before each command */
    private record Route(ServerAddress server, boolean asking, int redirections) {}

    private final class Server {

        final Reconnector<StatefulRedisConnection<byte[], byte[]>> reconnector;
        volatile long lastAnswer = time.now();

        Server(ServerAddress address) {
            reconnector = new Reconnector<>(
                    () -> open(address),
                    closer::accept,
                    Reconnector.newThreads(),
                    Backoff.forConnections(time, random),
                    time);
        }

        boolean answeredLately() {
            return lastAnswer > time.now() - LATELY;
        }
    }

    private final LettuceCluster cluster;
    private final Consumer<StatefulConnection<?, ?>> closer;
    private final Time time;
    private final DoubleSupplier random;
    private final Map<ServerAddress, Server> servers = new ConcurrentHashMap<>();
    private boolean closed;

    ClusterConnection(
            LettuceCluster cluster, Consumer<StatefulConnection<?, ?>> closer, Time time, DoubleSupplier random) {
        this.cluster = cluster;
        this.closer = closer;
        this.time = time;
        this.random = random;
    }

    private StatefulRedisConnection<byte[], byte[]> open(ServerAddress address) {
        var connection = cluster.client().connect(ByteArrayCodec.INSTANCE, cluster.uri(address));
        connection.setTimeout(LettuceDriver.NO_TIMEOUT);
        return connection;
    }

    @Override
    public CompletableFuture<List<?>> run(Command command) {
        byte[][] keys = command.keys();
        return run(command.script(), keys, command.arguments(), new Route(cluster.ownerOf(keys[0]), false, 0), false);
    }

    private CompletableFuture<List<?>> run(
            Script script, byte[][] keys, byte[][] arguments, Route route, boolean withSource) {
        CompletableFuture<List<?>> reply = send(route.server, commands -> {
            if (route.asking) {
                commands.asking();
            }
            return withSource
                    ? commands.<List<?>>eval(script.source(), ScriptOutputType.MULTI, keys, arguments)
                    : commands.<List<?>>evalsha(script.sha(), ScriptOutputType.MULTI, keys, arguments);
        });
        if (script == Script.HEARTBEAT) {
            reply = reply.thenApply(items -> {
                cluster.answeredHeartbeat(route.server);
                return items;
            });
        }
        return reply.exceptionallyCompose(failure -> {
            if (Futures.unwrap(failure) instanceof RedisNoScriptException && !withSource) {
                return run(script, keys, arguments, route, true);
            }
            String text = ErrorReplies.text(failure);
            Matcher redirection = REDIRECTION.matcher(text);
            if (redirection.matches() && route.redirections < MOST_REDIRECTIONS) {
                return run(script, keys, arguments, follow(redirection, route), withSource);
            }
            if (text.startsWith("CLUSTERDOWN")) {
                // This server may be cut off from a majority that has replaced it.
                cluster.refresh(this);
            }
            return CompletableFuture.failedFuture(failure);
        });
    }

    private Route follow(Matcher redirection, Route from) {
        String host = redirection.group(3).isEmpty() ? from.server.host() : redirection.group(3);
        ServerAddress server = new ServerAddress(host, Integer.parseInt(redirection.group(4)));
        boolean asking = redirection.group(1).equals("ASK");
        if (!asking) {
            cluster.moved(Integer.parseInt(redirection.group(2)), server);
            cluster.refresh(this);
        }
        return new Route(server, asking, from.redirections + 1);
    }

    CompletableFuture<String> clusterNodes(ServerAddress server) {
        return send(server, RedisAsyncCommands::clusterNodes);
    }

    /** A cluster passes a message on to all its servers. */
    @Override
    public void publish(String channel, String message) {
        send(cluster.answering(), commands -> commands.publish(channel.getBytes(UTF_8), message.getBytes(UTF_8)));
    }

    private <T> CompletableFuture<T> send(
            ServerAddress address, Function<RedisAsyncCommands<byte[], byte[]>, CompletionStage<T>> command) {
        return connectionTo(address)
                .thenCompose(connection -> command.apply(connection.async()))
                .whenComplete((reply, failure) -> {
                    Server server = servers.get(address);
                    if (server != null && (failure == null || ErrorReplies.keepsConnection(failure))) {
                        server.lastAnswer = time.now();
                        server.reconnector.works();
                    }
                });
    }

    /** Opens the connection to a server, if it is not open. */
    void prepare(ServerAddress server) {
        connectionTo(server);
    }

    private CompletableFuture<StatefulRedisConnection<byte[], byte[]>> connectionTo(ServerAddress address) {
        Server known = servers.get(address);
        var open = known == null ? null : known.reconnector.current();
        if (known != null && open != null) {
            if (open.isOpen()) {
                return CompletableFuture.completedFuture(open);
            }
            known.reconnector.replace();
        }
        synchronized (this) {
            return closed
                    ? CompletableFuture.failedFuture(new IllegalStateException("Disconnected"))
                    : servers.computeIfAbsent(address, Server::new).reconnector.connect();
        }
    }

    @Override
    public boolean reroute(int partition, String key) {
        if (cluster.hasEnded()) {
            return false;
        }
        Server server = servers.get(cluster.ownerOf(key.getBytes(UTF_8)));
        if (server != null && !server.answeredLately()) {
            server.reconnector.replace();
        }
        cluster.refresh(this);
        return true;
    }

    /** Spares a server that is in use, since a redirection may name it by another address than the list of members. */
    void forgetAllBut(Set<ServerAddress> members) {
        servers.forEach((address, server) -> {
            if (!members.contains(address) && !server.answeredLately() && remove(address, server)) {
                server.reconnector.drop();
            }
        });
    }

    private synchronized boolean remove(ServerAddress address, Server server) {
        return servers.remove(address, server);
    }

    @Override
    public void close() {
        synchronized (this) {
            closed = true;
        }
        cluster.closed(this);
        servers.values().forEach(server -> server.reconnector.drop());
    }
}
