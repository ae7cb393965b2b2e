package io.stampede.redis.client;

import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.metrics.CommandLatencyRecorder;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.tracing.Tracing;
import io.stampede.concurrent.Futures;
import java.lang.reflect.Proxy;
import java.util.concurrent.CompletableFuture;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.util.ReflectionUtils;

/**
 * Provides a Lettuce client whose commands are neither traced nor timed. Spring Boot has the application's client
 * observe every command, which would make a trace of each heartbeat and slow each read. Lettuce can turn that off only
 * for a whole client, so this is a copy, with the same addresses, credentials, options and threads.
 *
 * <p>The monitor covers the copy, which is made on first use, and again if the application has a new client.
 */
final class UnobservedClient {

    private static final Log log = LogFactory.getLog(UnobservedClient.class);
    private static final String ADDRESS = "redisURI";

    private record Copy(RedisClient original, RedisClient client) {}

    private @Nullable Copy copy;

    /** Returns the client itself if nothing observes it. */
    synchronized RedisClient copyOf(RedisClient original) {
        ClientResources resources = original.getResources();
        if (!resources.tracing().isEnabled()
                && !resources.commandLatencyRecorder().isEnabled()) {
            return original;
        }
        if (copy == null || !copy.original.equals(original)) {
            shutDown();
            RedisURI address = addressOf(original);
            if (address == null) {
                log.debug("This version of Lettuce hides its address, so Stampede's commands are observed");
                return original;
            }
            RedisClient client = RedisClient.create(resourcesOf(original), address);
            client.setOptions(original.getOptions());
            copy = new Copy(original, client);
        }
        return copy.client;
    }

    /** Lettuce has no getter for a client's address. */
    static @Nullable RedisURI addressOf(RedisClient client) {
        DirectFieldAccessor fields = new DirectFieldAccessor(client);
        return fields.isReadableProperty(ADDRESS) && fields.getPropertyValue(ADDRESS) instanceof RedisURI address
                ? address
                : null;
    }

    /** The threads go on, since they belong to the application. */
    synchronized CompletableFuture<?> shutDown() {
        Copy ended = copy;
        copy = null;
        return ended == null ? Futures.DONE : ended.client.shutdownAsync();
    }

    /**
     * A client's resources without its observers. {@link ClientResources#mutate} would not do, because it hands the
     * threads over to the new resources.
     */
    static ClientResources resourcesOf(AbstractRedisClient original) {
        ClientResources resources = original.getResources();
        return (ClientResources) Proxy.newProxyInstance(
                ClientResources.class.getClassLoader(),
                new Class<?>[] {ClientResources.class},
                (proxy, method, arguments) -> switch (method.getName()) {
                    case "tracing" -> Tracing.disabled();
                    case "commandLatencyRecorder" -> CommandLatencyRecorder.disabled();
                    default -> ReflectionUtils.invokeMethod(method, resources, arguments);
                });
    }
}
