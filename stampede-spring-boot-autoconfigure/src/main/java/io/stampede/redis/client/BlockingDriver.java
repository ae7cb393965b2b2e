package io.stampede.redis.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.stampede.core.concurrent.Futures;
import io.stampede.core.concurrent.Threads;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.data.redis.connection.MessageListener;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.util.ClassUtils;

/**
 * Drives Jedis, or any other client, through Spring Data's blocking interface. Commands run on a few threads of our
 * own. On a caller's thread they would be subject to the client's long timeouts, and could become part of a MULTI that
 * the application has open there. The monitor covers only {@link #released}.
 */
final class BlockingDriver implements RedisDriver {

    private static final Log log = LogFactory.getLog(BlockingDriver.class);

    private final RedisConnectionFactory factory;
    private final ThreadFactory listeners = Threads.named("redis-listener");

    /** Completes when every subscription so far has given its connection back. */
    private CompletableFuture<?> released = Futures.DONE;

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
        return new BlockingConnection(factory, isCluster());
    }

    @Override
    public Subscription subscribe(List<String> channels, Consumer<String> listener, Runnable onGap) {
        RedisConnection connection = factory.getConnection();
        return isJedis()
                ? withJedis(connection, channels, listener, onGap)
                : withAnyClient(connection, channels, listener);
    }

    private Subscription withJedis(
            RedisConnection connection, List<String> channels, Consumer<String> listener, Runnable onGap) {
        JedisSubscription subscription = new JedisSubscription(listener);
        Runnable listen = () -> {
            quietly(() -> subscription.listen(connection.getNativeConnection(), channels));
            quietly(connection::close);
            onGap.run();
        };
        awaitAtStop(CompletableFuture.runAsync(listen, this::onOwnThread));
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
        awaitAtStop(
                returned.thenCompose(ignored -> ended).whenComplete((ignored, failure) -> quietly(connection::close)));
        return () -> {
            wanted.set(false);
            onOwnThread(() -> {
                end.run();
                ended.complete(true);
            });
        };
    }

    private synchronized void awaitAtStop(CompletableFuture<?> subscription) {
        released = CompletableFuture.allOf(released, subscription);
    }

    @Override
    public synchronized CompletableFuture<?> closed() {
        return released;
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
}
