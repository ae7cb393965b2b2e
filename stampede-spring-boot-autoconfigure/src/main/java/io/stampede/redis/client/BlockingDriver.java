package io.stampede.redis.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.stampede.concurrent.Threads;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.dao.DataAccessException;
import org.springframework.data.redis.connection.MessageListener;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisScriptingCommands;
import org.springframework.data.redis.connection.ReturnType;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.util.ClassUtils;

/**
 * Drives Jedis, or any other client, through Spring Data's blocking interface. Commands run on a few threads of our
 * own. On a caller's thread they would be subject to the client's long timeouts, and could become part of a MULTI that
 * the application has open there.
 */
final class BlockingDriver implements RedisDriver {

    private static final Log log = LogFactory.getLog(BlockingDriver.class);

    /** Half of Jedis's default pool, which the application shares. */
    private static final int THREADS = 4;

    private final RedisConnectionFactory factory;
    private final ThreadFactory listeners = Threads.named("redis-listener");

    BlockingDriver(RedisConnectionFactory factory) {
        this.factory = factory;
    }

    @Override
    public boolean isCluster() {
        return isJedis() && ((JedisConnectionFactory) factory).isRedisClusterAware();
    }

    private boolean isJedis() {
        return ClassUtils.isPresent("redis.clients.jedis.Jedis", BlockingDriver.class.getClassLoader())
                && factory instanceof JedisConnectionFactory;
    }

    @Override
    public Connection connect() {
        factory.getConnection().close();
        return new Pooled(factory, Threads.queueing("redis", THREADS));
    }

    @Override
    public Subscription subscribe(List<String> channels, Consumer<String> listener) {
        RedisConnection connection = factory.getConnection();
        return isJedis() ? withJedis(connection, channels, listener) : withAnyClient(connection, channels, listener);
    }

    private Subscription withJedis(RedisConnection connection, List<String> channels, Consumer<String> listener) {
        JedisSubscription subscription = new JedisSubscription(listener);
        onOwnThread(() -> {
            quietly(() -> subscription.listen(connection.getNativeConnection(), channels));
            quietly(connection::close);
        });
        return () -> onOwnThread(() -> quietly(subscription::end));
    }

    private Subscription withAnyClient(RedisConnection connection, List<String> channels, Consumer<String> listener) {
        byte[][] names = channels.stream().map(name -> name.getBytes(UTF_8)).toArray(byte[][]::new);
        AtomicBoolean wanted = new AtomicBoolean(true);
        Runnable end = () -> quietly(() -> {
            var subscription = connection.getSubscription();
            if (subscription != null) {
                subscription.close();
            }
        });
        // A subscription cannot be closed before it has begun. If it was ended that early, it closes itself when its
        // first message arrives.
        MessageListener messages = (message, pattern) -> {
            if (wanted.get()) {
                listener.accept(new String(message.getBody(), UTF_8));
            } else {
                end.run();
            }
        };
        // With some clients, subscribing returns only when the subscription has ended.
        CompletableFuture<Void> returned =
                CompletableFuture.runAsync(() -> connection.subscribe(messages, names), this::onOwnThread);
        CompletableFuture<Boolean> ended = new CompletableFuture<>();
        returned.thenCompose(ignored -> ended).whenComplete((ignored, failure) -> quietly(connection::close));
        return () -> {
            wanted.set(false);
            onOwnThread(() -> {
                end.run();
                ended.complete(true);
            });
        };
    }

    private void onOwnThread(Runnable task) {
        listeners.newThread(task).start();
    }

    private static void quietly(Runnable action) {
        try {
            action.run();
        } catch (RuntimeException e) {
            log.debug("The Redis subscription failed", e);
        }
    }

    private record Pooled(RedisConnectionFactory factory, ExecutorService threads) implements Connection {

        @Override
        public CompletableFuture<List<?>> run(Command command) {
            return submit(connection -> {
                RedisScriptingCommands scripts = connection.scriptingCommands();
                byte[][] values = command.keysAndArguments();
                List<?> reply;
                try {
                    reply = scripts.evalSha(command.script().sha(), ReturnType.MULTI, command.keyCount(), values);
                } catch (DataAccessException e) {
                    if (!String.valueOf(
                                    NestedExceptionUtils.getMostSpecificCause(e).getMessage())
                            .contains("NOSCRIPT")) {
                        throw e;
                    }
                    reply = scripts.eval(command.script().source(), ReturnType.MULTI, command.keyCount(), values);
                }
                return Objects.requireNonNull(reply);
            });
        }

        @Override
        public void publish(String channel, String message) {
            submit(connection -> {
                connection.publish(channel.getBytes(UTF_8), message.getBytes(UTF_8));
                return List.of();
            });
        }

        private CompletableFuture<List<?>> submit(Function<RedisConnection, List<?>> action) {
            try {
                return CompletableFuture.supplyAsync(
                        () -> {
                            try (RedisConnection connection = factory.getConnection()) {
                                return action.apply(connection);
                            }
                        },
                        threads);
            } catch (RejectedExecutionException closed) {
                return CompletableFuture.failedFuture(closed);
            }
        }

        @Override
        public void close() {
            threads.shutdownNow();
        }
    }
}
