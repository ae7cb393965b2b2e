package io.stampede.redis.client;

import io.stampede.core.concurrent.Futures;
import io.stampede.core.concurrent.Threads;
import io.stampede.core.concurrent.Time;
import io.stampede.objects.model.PrivateField;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.DoubleSupplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import redis.clients.jedis.Connection;
import redis.clients.jedis.ConnectionPool;
import redis.clients.jedis.exceptions.JedisException;
import redis.clients.jedis.providers.ClusterConnectionProvider;

/**
 * Makes Jedis ask again which server has each slot. Left alone, it does so only after one command has timed out twice,
 * and may then ask the silent server first. The monitor covers the timing of the questions.
 */
final class JedisSlots {

    private static final Log log = LogFactory.getLog(JedisSlots.class);
    private static final long BETWEEN_REFRESHES = Duration.ofMillis(400).toNanos();
    private static final int MOST_AT_ONCE = 4;

    private final RedisConnectionFactory factory;
    private final Time time;
    private final DoubleSupplier random;
    private final Executor threads = Threads.rejecting("redis-slots", MOST_AT_ONCE);
    private final PrivateField<ClusterConnectionProvider> providerField = new PrivateField<>(
            "provider", ClusterConnectionProvider.class, "After a failover it finds the new primary more slowly.");
    private CompletableFuture<Void> latest = Futures.DONE;
    private long nextRefresh = Long.MIN_VALUE;

    JedisSlots(RedisConnectionFactory factory, Time time, DoubleSupplier random) {
        this.factory = factory;
        this.time = time;
        this.random = random;
    }

    /** Asks a server other than this key's, unless one was asked a moment ago. The future never fails. */
    synchronized CompletableFuture<Void> refresh(String unansweredKey) {
        if (time.now() >= nextRefresh) {
            nextRefresh = time.now() + BETWEEN_REFRESHES;
            latest = Futures.attempt(() -> CompletableFuture.runAsync(() -> ask(unansweredKey), threads))
                    .exceptionally(failure -> {
                        log.debug("Could not ask the cluster for its slots", failure);
                        return null;
                    });
        }
        return latest;
    }

    private void ask(String unansweredKey) {
        ClusterConnectionProvider provider = provider();
        if (provider == null) {
            return;
        }
        Map<String, ConnectionPool> servers = provider.getNodes();
        List<ConnectionPool> others = new ArrayList<>(servers.values());
        others.remove(servers.get(String.valueOf(provider.getNode(ClusterSlotHashUtil.calculateSlot(unansweredKey)))));
        if (!others.isEmpty()) {
            ConnectionPool other = others.get((int) (random.getAsDouble() * others.size()));
            try (Connection connection = other.getResource()) {
                provider.renewSlotCache(connection);
                return;
            } catch (JedisException e) {
                log.debug("A second server of the cluster is out", e);
            }
        }
        // This begins with the configured addresses, which may lead to new servers by now.
        provider.renewSlotCache();
    }

    /** Jedis's public {@code refreshClusterTopology} would not do, because it may ask the silent server first. */
    private @Nullable ClusterConnectionProvider provider() {
        try (RedisConnection connection = factory.getConnection()) {
            return providerField.of(connection.getNativeConnection());
        }
    }
}
