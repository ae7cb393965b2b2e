package io.stampede;

import java.time.Duration;

/** A value that knows its own life, such as an access token. It can shorten its cache's {@code ttl}, never lengthen it. */
@FunctionalInterface
public interface Expiring {

    /**
     * How long from now the value is good. It is asked once, as the load ends, and the value is never served after
     * that time, not even from a stale window. With zero or less it is not stored.
     */
    Duration timeToLive();
}
