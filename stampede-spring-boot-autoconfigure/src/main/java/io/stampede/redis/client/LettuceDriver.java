package io.stampede.redis.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisNoScriptException;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.api.async.RedisClusterAsyncCommands;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.pubsub.RedisPubSubAdapter;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import io.stampede.concurrent.Futures;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/**
 * Opens connections of our own on the application's Lettuce client. The factory's shared one would not do: it buffers
 * without limit while Redis is away, replays all that later, is slow to reconnect, and may read from replicas.
 */
final class LettuceDriver implements RedisDriver {

    /** The {@link CommandExecutor} has deadlines of its own, and Lettuce's would cost every command a timer. */
    private static final Duration NO_TIMEOUT = Duration.ZERO;

    private final LettuceConnectionFactory factory;
    private CompletableFuture<?> closed = Futures.DONE;

    LettuceDriver(RedisConnectionFactory factory) {
        this.factory = (LettuceConnectionFactory) factory;
    }

    @Override
    public boolean isCluster() {
        return factory.isClusterAware();
    }

    @Override
    public Connection connect() {
        AbstractRedisClient client = factory.getRequiredNativeClient();
        if (client instanceof RedisClusterClient cluster) {
            cluster.refreshPartitions();
            var connection = cluster.connect(ByteArrayCodec.INSTANCE);
            return own(connection, connection.async());
        }
        try {
            var connection = ((RedisClient) client).connect(ByteArrayCodec.INSTANCE);
            return own(connection, connection.async());
        } catch (IllegalStateException clientHasNoAddress) {
            // With a static list of primary and replicas, only the factory knows where they are.
            return new BlockingDriver(factory).connect();
        }
    }

    private Own own(StatefulConnection<?, ?> connection, RedisClusterAsyncCommands<byte[], byte[]> commands) {
        connection.setTimeout(NO_TIMEOUT);
        return new Own(commands, () -> close(connection));
    }

    @Override
    public Subscription subscribe(List<String> channels, Consumer<String> listener) {
        AbstractRedisClient client = factory.getRequiredNativeClient();
        StatefulRedisPubSubConnection<byte[], byte[]> connection = client instanceof RedisClusterClient cluster
                ? cluster.connectPubSub(ByteArrayCodec.INSTANCE)
                : ((RedisClient) client).connectPubSub(ByteArrayCodec.INSTANCE);
        connection.addListener(new RedisPubSubAdapter<>() {
            @Override
            public void message(byte[] channel, byte[] message) {
                listener.accept(new String(message, UTF_8));
            }
        });
        try {
            connection
                    .sync()
                    .subscribe(
                            channels.stream().map(name -> name.getBytes(UTF_8)).toArray(byte[][]::new));
        } catch (RuntimeException e) {
            connection.closeAsync();
            throw e;
        }
        connection.setTimeout(NO_TIMEOUT);
        return new Subscribed(connection, client instanceof RedisClient);
    }

    private synchronized void close(StatefulConnection<?, ?> connection) {
        closed = CompletableFuture.allOf(closed, connection.closeAsync());
    }

    @Override
    public synchronized CompletableFuture<?> closed() {
        return closed;
    }

    private final class Subscribed implements Subscription {

        private final StatefulRedisPubSubConnection<byte[], byte[]> connection;

        /** False from the first failure, as under RESP2; and in a cluster, whose client would open more connections. */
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
                        // Left on a replica by a failover, it hears the primary but reaches nobody there.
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

    private record Own(RedisClusterAsyncCommands<byte[], byte[]> commands, Runnable closer) implements Connection {

        @Override
        public CompletableFuture<List<?>> run(Command command) {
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
            commands.publish(channel.getBytes(UTF_8), message.getBytes(UTF_8));
        }

        @Override
        public void close() {
            closer.run();
        }
    }
}
