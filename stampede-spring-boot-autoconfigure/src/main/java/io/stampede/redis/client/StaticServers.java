package io.stampede.redis.client;

import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.codec.StringCodec;
import io.stampede.concurrent.Futures;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.data.redis.connection.RedisStaticMasterReplicaConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/**
 * A fixed list of a primary and its replicas, as in {@code spring.data.redis.masterreplica}. The list does not say which
 * server is the primary, and a failover changes that, so the servers are asked for each new connection.
 */
record StaticServers(List<RedisURI> servers) {

    private static final String CONFIGURATION = "configuration";

    /** It is empty if the factory is for any other kind of Redis. */
    static Optional<StaticServers> of(LettuceConnectionFactory factory) {
        // Spring Data has no getter for this kind of configuration.
        DirectFieldAccessor fields = new DirectFieldAccessor(factory);
        if (!fields.isReadableProperty(CONFIGURATION)
                || !(fields.getPropertyValue(CONFIGURATION)
                        instanceof RedisStaticMasterReplicaConfiguration configuration)) {
            return Optional.empty();
        }
        LettuceUris uris = new LettuceUris(factory.getClientConfiguration(), configuration);
        return Optional.of(new StaticServers(configuration.getNodes().stream()
                .map(node -> uris.of(node.getHostName(), node.getPort(), factory.getDatabase()))
                .toList()));
    }

    /** Asks all servers at once, so that a silent one delays nothing, and blocks until one says that it is the primary. */
    RedisURI findPrimary(RedisClient client) {
        CompletableFuture<RedisURI> primary = new CompletableFuture<>();
        List<CompletableFuture<Boolean>> answers = servers.stream()
                .map(server ->
                        roleOf(server, client).thenApply(role -> role.equals("master") && primary.complete(server)))
                .toList();
        Futures.all(answers)
                .whenComplete((ignored, failure) -> primary.completeExceptionally(
                        new IllegalStateException("None of the listed servers answers as the primary", failure)));
        return primary.join();
    }

    private static CompletableFuture<Object> roleOf(RedisURI server, RedisClient client) {
        return client.connectAsync(StringCodec.UTF8, server)
                .toCompletableFuture()
                .thenCompose(connection -> connection
                        .async()
                        .role()
                        .thenApply(role -> role.get(0))
                        .toCompletableFuture()
                        .orTimeout(LettuceUris.HANDSHAKE.toNanos(), TimeUnit.NANOSECONDS)
                        .whenComplete((role, failure) -> connection.closeAsync()));
    }
}
