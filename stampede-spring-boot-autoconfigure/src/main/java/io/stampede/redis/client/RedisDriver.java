package io.stampede.redis.client;

import io.stampede.core.concurrent.Futures;
import io.stampede.core.concurrent.Time;
import io.stampede.redis.protocol.Command;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.DoubleSupplier;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.util.ClassUtils;

/**
 * Adapts a Redis client. {@link #connect} and {@link #subscribe} block for as long as the client likes, so a {@link
 * Reconnector} calls them on its own threads. Nothing else blocks.
 *
 * <p>Any client that Spring Data supports works through {@link BlockingDriver}. To drive one directly, implement this
 * interface, choose the new class in {@link #of}, and add the client to pom.xml as an optional dependency.
 */
public interface RedisDriver {

    boolean isCluster();

    Connection connect();

    /** A second connection, whose commands must never wait behind those of the first. */
    default Connection connectForHeartbeats() {
        return connect();
    }

    /**
     * A subscription can stop delivering with no error. {@link Subscriber} finds that out with pings.
     *
     * @param onGap runs if the client notices that messages may have been missed
     */
    Subscription subscribe(List<String> channels, Consumer<String> listener, Runnable onGap);

    /** Makes the threads on which one connection or subscription is opened, again and again. */
    default Executor newConnectThreads() {
        return Reconnector.newThreads();
    }

    /**
     * Whether the server itself has answered with this error, whatever the error says. This knows the exceptions in
     * which Lettuce and Jedis pass on an unknown error. It goes by their names, since either client may be absent.
     */
    default boolean isErrorReply(Throwable failure) {
        String type =
                NestedExceptionUtils.getMostSpecificCause(failure).getClass().getName();
        return type.equals("io.lettuce.core.RedisCommandExecutionException")
                || type.equals("redis.clients.jedis.exceptions.JedisDataException")
                || ErrorReplies.hasKnownCode(failure);
    }

    /** Is called on the timer, many times a second, while the node runs. */
    default void tick() {}

    /**
     * Is called when the node stops, and completes when every connection that was told to close has closed. A client
     * that is shut down before that logs warnings.
     */
    default CompletableFuture<?> closed() {
        return Futures.DONE;
    }

    /** Sends commands to the primaries. Closing it discards the commands that it has not sent yet. */
    interface Connection {

        CompletableFuture<List<?>> run(Command command);

        void publish(String channel, String message);

        /**
         * Gives up on the server of a cluster that a partition's commands have been going to, and looks for the one
         * that has it now. Returns false if only a new connection can do that.
         *
         * @param key any key of the partition
         */
        default boolean reroute(int partition, String key) {
            return false;
        }

        /** Whether the client has lost its socket, and holds commands back until it has a new one. */
        default boolean isReconnecting() {
            return false;
        }

        void close();
    }

    interface Subscription {

        void end();

        /** Publishes on the subscribed connection, or runs {@code otherwise} if that reaches nobody. */
        default void publish(String channel, String message, Runnable otherwise) {
            otherwise.run();
        }
    }

    static RedisDriver of(RedisConnectionFactory factory, Time time, DoubleSupplier random) {
        if (ClassUtils.isPresent("io.lettuce.core.RedisClient", RedisDriver.class.getClassLoader())
                && factory instanceof LettuceConnectionFactory) {
            return new LettuceDriver(factory, time, random);
        }
        // Jedis is the only blocking client whose cluster is recognized.
        RedisDriver blocking = new BlockingDriver(factory);
        return blocking.isCluster()
                ? new JedisClusterDriver(blocking, new JedisSlots(factory, time, random))
                : blocking;
    }
}
