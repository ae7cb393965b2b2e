package io.stampede.redis.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.RedisNoScriptException;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.api.async.RedisAsyncCommands;
import io.lettuce.core.pubsub.RedisPubSubAdapter;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import io.stampede.core.concurrent.Futures;
import io.stampede.core.concurrent.Threads;
import io.stampede.core.concurrent.Time;
import io.stampede.redis.protocol.Command;
import io.stampede.redis.protocol.Script;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.DoubleSupplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.support.AopUtils;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/**
 * Opens connections of our own through Lettuce. The factory's shared connection would not do: it buffers commands
 * without limit while Redis is away and sends them all later, it is slow to reconnect, and it may read from replicas.
 *
 * <p>The application may get a new client, with other servers or credentials, as when a factory in {@code RefreshScope}
 * is refreshed. The old {@link LettuceConnector} is then shut down, so its heartbeats fail and the node connects anew.
 * The class has no lock.
 */
final class LettuceDriver implements RedisDriver {

    /** A {@link TimedConnection} has deadlines of its own, and Lettuce's would cost every command a timer. */
    static final Duration NO_TIMEOUT = Duration.ZERO;

    private static final Log log = LogFactory.getLog(LettuceDriver.class);
    private static final long BETWEEN_CHECKS = Duration.ofMillis(500).toNanos();

    private final LettuceConnectionFactory factory;
    private final Time time;
    private final DoubleSupplier random;
    private final AtomicReference<@Nullable LettuceConnector> current = new AtomicReference<>();

    /** Asking a proxy for its client may create a bean, which must not happen on the timer. */
    private final Executor checks;

    /** Only the timer touches this. */
    private long nextCheck = Long.MIN_VALUE;

    LettuceDriver(RedisConnectionFactory factory, Time time, DoubleSupplier random) {
        this.time = time;
        this.random = random;
        this.factory = (LettuceConnectionFactory) factory;
        checks = AopUtils.isAopProxy(factory) ? Threads.rejecting("redis-factory", 1) : Runnable::run;
    }

    @Override
    public boolean isCluster() {
        return factory.isClusterAware();
    }

    @Override
    public void tick() {
        if (time.now() < nextCheck || current.get() == null) {
            return;
        }
        nextCheck = time.now() + BETWEEN_CHECKS;
        Futures.attempt(() -> CompletableFuture.runAsync(this::dropIfReplaced, checks))
                .exceptionally(failure -> {
                    log.debug("The connection factory has no client at present", failure);
                    return null;
                });
    }

    private void dropIfReplaced() {
        LettuceConnector connector = current.get();
        if (connector != null
                && !connector.isFor(factory.getRequiredNativeClient())
                && current.compareAndSet(connector, null)) {
            connector.shutDown();
        }
    }

    private LettuceConnector connector() {
        dropIfReplaced();
        LettuceConnector connector = current.get();
        if (connector != null) {
            return connector;
        }
        LettuceConnectionFactory target = targetOf(factory);
        LettuceConnector made = new LettuceConnector(target, target.getRequiredNativeClient(), time, random);
        LettuceConnector earlier = current.compareAndExchange(null, made);
        if (earlier == null) {
            return made;
        }
        made.shutDown();
        return earlier;
    }

    /** A proxy has none of its target's fields, and may pass two calls to two targets. */
    private static LettuceConnectionFactory targetOf(LettuceConnectionFactory factory) {
        try {
            return factory instanceof Advised proxy
                            && proxy.getTargetSource().getTarget() instanceof LettuceConnectionFactory target
                    ? targetOf(target)
                    : factory;
        } catch (Exception e) {
            throw new IllegalStateException("The connection factory cannot be created", e);
        }
    }

    @Override
    public Connection connect() {
        LettuceConnector connector = connector();
        LettuceCluster cluster = connector.cluster();
        if (cluster != null) {
            return cluster.connect(connector::close);
        }
        var connection = connector.connectForCommands();
        connection.setTimeout(NO_TIMEOUT);
        return new DedicatedConnection(connection, () -> connector.close(connection));
    }

    @Override
    public Subscription subscribe(List<String> channels, Consumer<String> listener, Runnable onGap) {
        LettuceConnector connector = connector();
        var connection = connector.connectForMessages();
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
            connector.close(connection);
            throw e;
        }
        connection.setTimeout(NO_TIMEOUT);
        return new Subscribed(connection, connector);
    }

    @Override
    public CompletableFuture<?> closed() {
        LettuceConnector ended = current.getAndSet(null);
        return ended == null ? Futures.DONE : ended.shutDown();
    }

    private static final class Subscribed implements Subscription {

        private final LettuceConnector connector;
        private final StatefulRedisPubSubConnection<byte[], byte[]> connection;

        /**
         * Whether to publish on this connection. RESP2 forbids that while subscribed, so the first failure turns it
         * off. In a cluster it is off from the start, because a server counts only its own subscribers.
         */
        private volatile boolean takesCommands;

        Subscribed(StatefulRedisPubSubConnection<byte[], byte[]> connection, LettuceConnector connector) {
            this.connection = connection;
            this.connector = connector;
            takesCommands = connector.cluster() == null;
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
            connector.close(connection);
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
