package io.stampede;

import java.time.Duration;

/**
 * A value that knows when it expires, such as an access token. It can be cached for less than its cache's {@code ttl},
 * but never for longer. For a type that cannot implement this, use {@link StampedeSafe#expires}.
 */
@FunctionalInterface
public interface Expiring {

    /**
     * How long from now the value is valid. Stampede asks once, when the load ends, and never serves the value after
     * that time, not even under {@code staleWhileRevalidate} or {@code staleIfError}. With zero or less, the value is
     * not stored.
     */
    Duration timeToLive();
}
