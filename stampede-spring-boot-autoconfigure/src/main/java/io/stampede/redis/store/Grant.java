package io.stampede.redis.store;

import io.stampede.redis.partition.ServerClock;

/**
 * Says who granted a ticket. Redis and the offline store each know of evictions that the other has missed, so a load
 * may be stored only where its ticket came from.
 */
sealed interface Grant {

    /**
     * Redis granted the ticket.
     *
     * @param serverTime when it did so, on its own clock
     * @param received when its reply arrived, on this node's clock
     */
    record InRedis(Lease lease, long serverTime, long received) implements Grant {

        /** Converts a time after the grant to Redis's clock. The result may be a little early, but is never late. */
        long onServer(long nanos) {
            return serverTime + (long) ((nanos - received) / 1000.0 * (1 - ServerClock.DRIFT));
        }
    }

    /** The offline store granted the ticket. It is good only while the key's partition stays in this epoch. */
    record Offline(long epoch) implements Grant {}

    /**
     * The offline store granted the ticket because one command failed, though the key's partition was online.
     *
     * @param since the load sees the data of this time or later, on this node's clock
     */
    record AfterFailure(long since) implements Grant {}
}
