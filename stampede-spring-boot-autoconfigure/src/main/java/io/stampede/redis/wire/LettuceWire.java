package io.stampede.redis.wire;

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
import io.stampede.engine.Futures;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/**
 * Opens connections of our own on the application's Lettuce client. The factory's shared one would not do: it buffers
 * without limit while Redis is away, replays all that later, is slow to reconnect, and may read from replicas.
 */
final class LettuceWire implements Wire {

    private final LettuceConnectionFactory factory;
    private CompletableFuture<?> closed = Futures.DONE;

    LettuceWire(RedisConnectionFactory factory) {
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
            return new Own(connection.async(), () -> close(connection));
        }
        try {
            var connection = ((RedisClient) client).connect(ByteArrayCodec.INSTANCE);
            return new Own(connection.async(), () -> close(connection));
        } catch (IllegalStateException clientHasNoAddress) {
            // With a static list of primary and replicas, only the factory knows where they are.
            return new BlockingWire(factory).connect();
        }
    }

    @Override
    public Runnable subscribe(List<String> channels, Consumer<String> listener) {
        AbstractRedisClient client = factory.getRequiredNativeClient();
        StatefulRedisPubSubConnection<String, String> connection = client instanceof RedisClusterClient cluster
                ? cluster.connectPubSub()
                : ((RedisClient) client).connectPubSub();
        connection.addListener(new RedisPubSubAdapter<>() {
            @Override
            public void message(String channel, String message) {
                listener.accept(message);
            }
        });
        try {
            connection.sync().subscribe(channels.toArray(String[]::new));
        } catch (RuntimeException e) {
            connection.closeAsync();
            throw e;
        }
        return () -> close(connection);
    }

    private synchronized void close(StatefulConnection<?, ?> connection) {
        closed = CompletableFuture.allOf(closed, connection.closeAsync());
    }

    @Override
    public synchronized CompletableFuture<?> closed() {
        return closed;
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
