package io.stampede.redis.client;

import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.RedisChannelHandler;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.metrics.CommandLatencyRecorder;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.tracing.Tracing;
import io.stampede.core.concurrent.Futures;
import io.stampede.core.concurrent.Time;
import io.stampede.objects.model.PrivateField;
import java.lang.reflect.Method;
import java.util.concurrent.CompletableFuture;
import java.util.function.DoubleSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisStaticMasterReplicaConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.util.ReflectionUtils;

/**
 * Opens connections to where one Lettuce client of the application leads. Spring Boot has that client observe every
 * command, which would make a trace of each heartbeat and slow each read. Lettuce can turn that off only for a whole
 * client, so the connections are on a copy, with the same addresses, credentials, options and threads. If the address
 * cannot be known, they are on the application's client.
 *
 * <p>The monitor covers {@link #closed} and {@link #sentinels}.
 */
final class LettuceConnector {

    private final AbstractRedisClient original;
    private final RedisClient client;

    /** It is null if {@link #client} is the application's own, which we must not shut down. */
    private final @Nullable ClientResources resources;

    // At most one of these is set.
    private final @Nullable LettuceCluster cluster;
    private final @Nullable StaticServers staticServers;
    private final @Nullable RedisURI address;

    private @Nullable SentinelWatch sentinels;
    private CompletableFuture<?> closed = Futures.DONE;

    LettuceConnector(LettuceConnectionFactory factory, AbstractRedisClient original, Time time, DoubleSupplier random) {
        this.original = original;
        RedisConfiguration configuration = configurationOf(factory);
        staticServers = configuration instanceof RedisStaticMasterReplicaConfiguration list
                ? StaticServers.of(factory, list)
                : null;
        if (configuration instanceof RedisClusterConfiguration nodes) {
            address = null;
            resources = unobserved(original.getResources());
            client = RedisClient.create(resources);
            // Lettuce would keep calling a server that has left the cluster, and send old commands to one that returns.
            client.setOptions(
                    original.getOptions().mutate().autoReconnect(false).build());
            cluster = new LettuceCluster(client, new LettuceUris(factory, nodes), nodes, time, random);
            return;
        }
        cluster = null;
        address = configuration == null || staticServers != null
                ? null
                : new LettuceUris(factory, configuration).ofPrimary();
        if (configuration == null || makesOwnClient(factory)) {
            resources = null;
            client = (RedisClient) original;
        } else {
            resources = unobserved(original.getResources());
            client = address == null ? RedisClient.create(resources) : RedisClient.create(resources, address);
            client.setOptions(original.getOptions());
        }
    }

    /**
     * Spring Data has no getter for a fixed list of servers. Its getter for a single server returns {@code localhost} for
     * such a list, and also for a single server that was passed as a {@link RedisConfiguration}.
     */
    private static @Nullable RedisConfiguration configurationOf(LettuceConnectionFactory factory) {
        if (factory.isClusterAware()) {
            return factory.getClusterConfiguration();
        }
        if (factory.isRedisSentinelAware()) {
            return factory.getSentinelConfiguration();
        }
        String consequence = "Its commands will show in Lettuce's traces and metrics, and it cannot use"
                + " spring.data.redis.masterreplica.";
        return new PrivateField<>("configuration", RedisConfiguration.class, consequence).of(factory);
    }

    /** A subclass that overrides {@code createClient} may give its client any address. */
    private static boolean makesOwnClient(LettuceConnectionFactory factory) {
        Method method = ReflectionUtils.findMethod(factory.getClass(), "createClient");
        return method != null && method.getDeclaringClass() != LettuceConnectionFactory.class;
    }

    /** {@link ClientResources#mutate} would not do, because it hands the threads over to the new resources. */
    private static ClientResources unobserved(ClientResources shared) {
        return ClientResources.builder()
                .eventLoopGroupProvider(shared.eventLoopGroupProvider())
                .eventExecutorGroup(shared.eventExecutorGroup())
                .timer(shared.timer())
                .eventBus(shared.eventBus())
                .addressResolverGroup(shared.addressResolverGroup())
                .socketAddressResolver(shared.socketAddressResolver())
                .nettyCustomizer(shared.nettyCustomizer())
                .reconnectDelay(shared::reconnectDelay)
                .commandLatencyRecorder(CommandLatencyRecorder.disabled())
                .tracing(Tracing.disabled())
                .build();
    }

    boolean isFor(AbstractRedisClient applicationClient) {
        return original.equals(applicationClient);
    }

    /** It is null for any other kind of Redis. */
    @Nullable
    LettuceCluster cluster() {
        return cluster;
    }

    StatefulRedisConnection<byte[], byte[]> connectForCommands() {
        return connectToPrimary(
                uri -> client.connect(ByteArrayCodec.INSTANCE, uri), () -> client.connect(ByteArrayCodec.INSTANCE));
    }

    StatefulRedisPubSubConnection<byte[], byte[]> connectForMessages() {
        if (cluster != null) {
            return client.connectPubSub(ByteArrayCodec.INSTANCE, cluster.uri(cluster.answering()));
        }
        return connectToPrimary(
                uri -> client.connectPubSub(ByteArrayCodec.INSTANCE, uri),
                () -> client.connectPubSub(ByteArrayCodec.INSTANCE));
    }

    /** The client's own address leads to the primary, unless the application has a fixed list of servers. */
    private <C extends StatefulRedisConnection<byte[], byte[]>> C connectToPrimary(
            Function<RedisURI, C> toServer, Supplier<C> toOwnAddress) {
        C connection = staticServers == null ? toOwnAddress.get() : toServer.apply(staticServers.findPrimary(client));
        followFailovers(connection);
        return connection;
    }

    private synchronized void followFailovers(StatefulRedisConnection<?, ?> connection) {
        if (address != null && !address.getSentinels().isEmpty()) {
            sentinels = sentinels == null ? new SentinelWatch(client, address) : sentinels;
            sentinels.add(connection);
        }
    }

    /** Closes outside the monitor, because Lettuce fails unsent commands on this thread, which runs their callbacks. */
    void close(StatefulConnection<?, ?> connection) {
        // Shutting a client down closes its connections, and Lettuce warns of a second close.
        CompletableFuture<Void> closing = connection instanceof RedisChannelHandler<?, ?> handler && handler.isClosed()
                ? Futures.DONE
                : connection.closeAsync();
        synchronized (this) {
            // The watch ends with the last connection, which may be one that was opened after the node had stopped.
            if (sentinels != null && sentinels.release(connection)) {
                closed = CompletableFuture.allOf(closed, sentinels.close());
                sentinels = null;
            }
            closed = CompletableFuture.allOf(closed, closing);
        }
    }

    /** Closes the connections that are still open. The threads go on, since they belong to the application. */
    CompletableFuture<?> shutDown() {
        if (cluster != null) {
            cluster.end();
        }
        CompletableFuture<?> closing;
        synchronized (this) {
            closing = closed;
        }
        ClientResources own = resources;
        return own == null
                ? closing
                : closing.handle((ignored, failure) -> client)
                        .thenCompose(RedisClient::shutdownAsync)
                        .whenComplete((ignored, failure) -> own.shutdown());
    }
}
