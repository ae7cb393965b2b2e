package io.stampede.redis.client;

import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.pubsub.RedisPubSubAdapter;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import io.stampede.core.concurrent.Futures;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * Moves Lettuce's connections to the new primary when a Sentinel announces one. Lettuce asks Sentinel only when it
 * connects, and after a planned failover the old primary goes on taking writes for some ten seconds. Nodes that stayed
 * there would not share evictions with those that have moved. The monitor covers the map of Sentinels.
 */
final class SentinelWatch {

    private static final Log log = LogFactory.getLog(SentinelWatch.class);

    private final RedisClient client;
    private final RedisURI address;
    private final Set<StatefulRedisConnection<?, ?>> followers = ConcurrentHashMap.newKeySet();

    /** By the Sentinel's place in the address. */
    private final Map<Integer, CompletableFuture<StatefulRedisPubSubConnection<String, String>>> sentinels =
            new HashMap<>();

    SentinelWatch(RedisClient client, RedisURI address) {
        this.client = client;
        this.address = address;
    }

    /** Keeps a connection on the primary. It also tries again to listen to the Sentinels that could not be reached. */
    synchronized void add(StatefulRedisConnection<?, ?> connection) {
        followers.add(connection);
        List<RedisURI> all = address.getSentinels();
        for (int i = 0; i < all.size(); i++) {
            if (!sentinels.containsKey(i) || sentinels.get(i).isCompletedExceptionally()) {
                sentinels.put(i, listenTo(all.get(i)));
            }
        }
    }

    /** Stops moving a connection, and returns whether none is left. */
    boolean release(StatefulConnection<?, ?> connection) {
        followers.removeIf(connection::equals);
        return followers.isEmpty();
    }

    private CompletableFuture<StatefulRedisPubSubConnection<String, String>> listenTo(RedisURI sentinel) {
        RedisURI uri =
                RedisURI.builder(sentinel).withTimeout(LettuceUris.HANDSHAKE).build();
        return client.connectPubSubAsync(StringCodec.UTF8, uri)
                .toCompletableFuture()
                .thenApply(connection -> {
                    connection.addListener(new RedisPubSubAdapter<>() {
                        @Override
                        public void message(String channel, String message) {
                            if (message.startsWith(address.getSentinelMasterId() + " ")) {
                                // The server hangs up, and Lettuce asks Sentinel where to reconnect.
                                followers.forEach(follower -> follower.async().quit());
                            }
                        }
                    });
                    connection.async().subscribe("+switch-master").exceptionally(failure -> {
                        log.debug("A Sentinel does not let this node listen for failovers", failure);
                        return null;
                    });
                    return connection;
                });
    }

    /** The future leaves out a Sentinel that is still being connected to, which is closed once that has succeeded. */
    synchronized CompletableFuture<?> close() {
        return Futures.all(sentinels.values().stream()
                .map(opening -> {
                    CompletableFuture<Void> closed = opening.thenCompose(StatefulRedisPubSubConnection::closeAsync);
                    return opening.isDone() ? closed : Futures.DONE;
                })
                .toList());
    }
}
