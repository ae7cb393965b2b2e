package io.stampede.redis.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisNoScriptException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.api.async.RedisAsyncCommands;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.pubsub.RedisPubSubAdapter;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import io.stampede.concurrent.Futures;
import io.stampede.concurrent.Time;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.DoubleSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/**
 * Opens connections of our own on the application's Lettuce client. The factory's shared connection would not do: it
 * buffers commands without limit while Redis is away and sends them all later, it is slow to reconnect, and it may read
 * from replicas. The monitor covers {@link #closed}, {@link #cluster} and {@link #sentinels}.
 */
final class LettuceDriver implements RedisDriver {

    /** A {@link TimedConnection} has deadlines of its own, and Lettuce's would cost every command a timer. */
    static final Duration NO_TIMEOUT = Duration.ZERO;

    private final LettuceConnectionFactory factory;
    private final UnobservedClient unobserved = new UnobservedClient();
    private final Time time;
    private final DoubleSupplier random;
    private @Nullable LettuceCluster cluster;
    private @Nullable SentinelWatch sentinels;
    private CompletableFuture<?> closed = Futures.DONE;

    LettuceDriver(RedisConnectionFactory factory, Time time, DoubleSupplier random) {
        this.time = time;
        this.random = random;
        this.factory = (LettuceConnectionFactory) factory;
    }

    @Override
    public boolean isCluster() {
        return factory.isClusterAware();
    }

    @Override
    public Connection connect() {
        AbstractRedisClient client = factory.getRequiredNativeClient();
        if (client instanceof RedisClusterClient) {
            return cluster(client).connect(this::close);
        }
        RedisClient own = unobserved.copyOf((RedisClient) client);
        var connection = connectToPrimary(
                own, uri -> own.connect(ByteArrayCodec.INSTANCE, uri), () -> own.connect(ByteArrayCodec.INSTANCE));
        connection.setTimeout(NO_TIMEOUT);
        return new DedicatedConnection(connection, () -> close(connection));
    }

    /** The client's own address leads to the primary, unless the application has a fixed list of servers. */
    private <C extends StatefulRedisConnection<byte[], byte[]>> C connectToPrimary(
            RedisClient client, Function<RedisURI, C> toServer, Supplier<C> toOwnAddress) {
        C connection = StaticServers.of(factory)
                .map(servers -> toServer.apply(servers.findPrimary(client)))
                .orElseGet(toOwnAddress);
        followFailovers(client, connection);
        return connection;
    }

    private synchronized void followFailovers(RedisClient client, StatefulRedisConnection<?, ?> connection) {
        RedisURI address = UnobservedClient.addressOf(client);
        if (address != null && !address.getSentinels().isEmpty()) {
            sentinels = sentinels == null ? new SentinelWatch(client, address) : sentinels;
            sentinels.add(connection);
        }
    }

    private StatefulRedisPubSubConnection<byte[], byte[]> connectForMessages(AbstractRedisClient client) {
        if (client instanceof RedisClusterClient) {
            LettuceCluster servers = cluster(client);
            return servers.client().connectPubSub(ByteArrayCodec.INSTANCE, servers.uri(servers.answering()));
        }
        RedisClient own = unobserved.copyOf((RedisClient) client);
        return connectToPrimary(
                own,
                uri -> own.connectPubSub(ByteArrayCodec.INSTANCE, uri),
                () -> own.connectPubSub(ByteArrayCodec.INSTANCE));
    }

    private synchronized LettuceCluster cluster(AbstractRedisClient client) {
        if (cluster == null) {
            cluster = new LettuceCluster(factory, client, time, random);
        }
        return cluster;
    }

    @Override
    public Subscription subscribe(List<String> channels, Consumer<String> listener, Runnable onGap) {
        AbstractRedisClient client = factory.getRequiredNativeClient();
        var connection = connectForMessages(client);
        connection.addListener(new RedisPubSubAdapter<>() {
            @Override
            public void message(byte[] channel, byte[] message) {
                listener.accept(new String(message, UTF_8));
            }

            /** Lettuce subscribes again by itself after it has reconnected. */
            @Override
            public void subscribed(byte[] channel, long count) {
                onGap.run();
            }
        });
        try {
            connection
                    .sync()
                    .subscribe(
                            channels.stream().map(name -> name.getBytes(UTF_8)).toArray(byte[][]::new));
        } catch (RuntimeException e) {
            close(connection);
            throw e;
        }
        connection.setTimeout(NO_TIMEOUT);
        return new Subscribed(connection, client instanceof RedisClient);
    }

    /** Closes outside the monitor, because Lettuce fails unsent commands on this thread, which runs their callbacks. */
    private void close(StatefulConnection<?, ?> connection) {
        CompletableFuture<Void> closing = connection.closeAsync();
        synchronized (this) {
            // The watch ends with the last connection, which may be one that was opened after the node had stopped.
            if (sentinels != null && sentinels.release(connection)) {
                closed = CompletableFuture.allOf(closed, sentinels.close());
                sentinels = null;
            }
            closed = CompletableFuture.allOf(closed, closing);
        }
    }

    @Override
    public synchronized CompletableFuture<?> closed() {
        LettuceCluster ended = cluster;
        cluster = null;
        if (ended != null) {
            closed = closed.handle((ignored, failure) -> ended.client()).thenCompose(RedisClient::shutdownAsync);
        }
        return closed.handle((ignored, failure) -> unobserved).thenCompose(UnobservedClient::shutDown);
    }

    private final class Subscribed implements Subscription {

        private final StatefulRedisPubSubConnection<byte[], byte[]> connection;

        /**
         * Whether to publish on this connection. RESP2 forbids that while subscribed, so the first failure turns it
         * off. In a cluster it is off from the start, because a server counts only its own subscribers.
         */
        private volatile boolean takesCommands;

        Subscribed(StatefulRedisPubSubConnection<byte[], byte[]> connection, boolean takesCommands) {
            this.connection = connection;
            this.takesCommands = takesCommands;
        }

        @Override
        public void publish(String channel, String message, Runnable otherwise) {
            if (!takesCommands) {
                otherwise.run();
                return;
            }
            connection
                    .async()
                    .publish(channel.getBytes(UTF_8), message.getBytes(UTF_8))
                    .whenComplete((receivers, failure) -> {
                        if (failure != null) {
                            takesCommands = false;
                        }
                        // After a failover this connection may be on a replica. It still receives what the primary
                        // publishes, but what it publishes reaches nobody on the primary.
                        if (failure != null || receivers == 0) {
                            otherwise.run();
                        }
                    });
        }

        @Override
        public void end() {
            close(connection);
        }
    }

    private record DedicatedConnection(StatefulRedisConnection<byte[], byte[]> connection, Runnable closer)
            implements Connection {

        @Override
        public CompletableFuture<List<?>> run(Command command) {
            RedisAsyncCommands<byte[], byte[]> commands = connection.async();
            Script script = command.script();
            byte[][] keys = command.keys();
            byte[][] arguments = command.arguments();
            return commands.<List<?>>evalsha(script.sha(), ScriptOutputType.MULTI, keys, arguments)
                    .toCompletableFuture()
                    .exceptionallyCompose(failure -> Futures.unwrap(failure) instanceof RedisNoScriptException
                            ? commands.<List<?>>eval(script.source(), ScriptOutputType.MULTI, keys, arguments)
                            : CompletableFuture.failedFuture(failure));
        }

        @Override
        public void publish(String channel, String message) {
            connection.async().publish(channel.getBytes(UTF_8), message.getBytes(UTF_8));
        }

        @Override
        public boolean isReconnecting() {
            return !connection.isOpen();
        }

        @Override
        public void close() {
            closer.run();
        }
    }
}
