package io.stampede.redis.client;

import io.stampede.concurrent.Futures;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.util.ClassUtils;

/** A Redis client. Opening a connection blocks for as long as the client likes; nothing else blocks. */
public interface RedisDriver {

    boolean isCluster();

    Connection connect();

    /** Nothing reports a subscription that has silently stopped working. */
    Subscription subscribe(List<String> channels, Consumer<String> listener);

    /** Completes when all that has been told to close has closed. A client that shuts down sooner logs warnings. */
    default CompletableFuture<?> closed() {
        return Futures.DONE;
    }

    /** Sends commands to the primaries. Those not yet sent when it closes never are. */
    interface Connection {

        CompletableFuture<List<?>> run(Command command);

        void publish(String channel, String message);

        void close();
    }

    interface Subscription {

        void end();

        /** Publishes on the subscribed connection, or runs {@code otherwise} if that reaches nobody. */
        default void publish(String channel, String message, Runnable otherwise) {
            otherwise.run();
        }
    }

    static RedisDriver of(RedisConnectionFactory factory) {
        return ClassUtils.isPresent("io.lettuce.core.RedisClient", RedisDriver.class.getClassLoader())
                        && factory instanceof LettuceConnectionFactory
                ? new LettuceDriver(factory)
                : new BlockingDriver(factory);
    }
}
