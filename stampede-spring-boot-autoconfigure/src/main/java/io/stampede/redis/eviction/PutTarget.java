package io.stampede.redis.eviction;

import io.stampede.core.store.Change;
import io.stampede.redis.protocol.Command;

/** What {@link Evictions} needs from the store of a put, which alone knows how its values are written. */
public interface PutTarget {

    /** Adds the arguments that follow {@code PUT} in change.lua. */
    void addArguments(Change.Put put, Command command);

    /** What this node is to apply to its own memory, once Redis has run a put that was sent at this time. */
    Change inProcess(Change.Put put, long sent);

    /** Keeps the value on this node if it can, after the put has failed to reach Redis. */
    void putOffline(Change.Put put);

    /** A change goes only to the backend of its own cache, so the store of a put that comes here is a Redis store. */
    static PutTarget of(Change.Put put) {
        return (PutTarget) put.store();
    }
}
