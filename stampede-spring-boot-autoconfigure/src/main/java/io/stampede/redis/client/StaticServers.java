package io.stampede.redis.client;

import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.codec.StringCodec;
import io.stampede.core.concurrent.Futures;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.data.redis.connection.RedisStaticMasterReplicaConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/**
 * A fixed list of a primary and its replicas, as in {@code spring.data.redis.masterreplica}. The list does not say which
 * server is the primary, and a failover changes that, so the servers are asked for each new connection.
 */
record StaticServers(List<RedisURI> servers) {

    private static final Log log = LogFactory.getLog(StaticServers.class);

    /** How long a silent server can delay the choice, once a primary has answered. */
    private static final Duration WAIT_FOR_OTHERS = Duration.ofMillis(200);

    /** @param offset how many bytes of writes the server has passed on to replicas, or has taken as one */
    private record Primary(RedisURI server, long offset) {}

    static StaticServers of(LettuceConnectionFactory factory, RedisStaticMasterReplicaConfiguration configuration) {
        LettuceUris uris = new LettuceUris(factory, configuration);
        return new StaticServers(configuration.getNodes().stream()
                .map(node -> uris.of(node.getHostName(), node.getPort(), factory.getDatabase()))
                .toList());
    }

    /**
     * Asks all servers at once, and blocks until one says that it is the primary. A former primary that has restarted with
     * its old configuration says so too, so the one that has replicated the most is chosen.
     */
    RedisURI findPrimary(RedisClient client) {
        Queue<Primary> primaries = new ConcurrentLinkedQueue<>();
        CompletableFuture<Boolean> enough = new CompletableFuture<>();
        List<CompletableFuture<Void>> answers = servers.stream()
                .map(server -> roleOf(server, client).thenAccept(role -> {
                    if (role.get(0).equals("master")) {
                        primaries.add(new Primary(server, (Long) role.get(1)));
                        enough.completeOnTimeout(true, WAIT_FOR_OTHERS.toNanos(), TimeUnit.NANOSECONDS);
                    }
                }))
                .toList();
        Futures.all(answers).whenComplete((ignored, failure) -> {
            if (primaries.isEmpty()) {
                enough.completeExceptionally(
                        new IllegalStateException("None of the listed servers answers as the primary", failure));
            }
            enough.complete(true);
        });
        enough.join();
        RedisURI chosen = Collections.max(primaries, Comparator.comparingLong(Primary::offset)).server;
        if (primaries.size() > 1) {
            log.warn("Several servers of spring.data.redis.masterreplica.nodes are primaries. This node uses "
                    + chosen.getHost() + ":" + chosen.getPort() + ". Make the others its replicas, or nodes that use"
                    + " different primaries will miss each other's evictions.");
        }
        return chosen;
    }

    private static CompletableFuture<List<Object>> roleOf(RedisURI server, RedisClient client) {
        return client.connectAsync(StringCodec.UTF8, server)
                .toCompletableFuture()
                .thenCompose(connection -> connection
                        .async()
                        .role()
                        .toCompletableFuture()
                        .orTimeout(LettuceUris.HANDSHAKE.toNanos(), TimeUnit.NANOSECONDS)
                        .whenComplete((role, failure) -> connection.closeAsync()));
    }
}
