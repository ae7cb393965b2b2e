package io.stampede.redis.eviction;

import io.stampede.redis.protocol.Reply;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * Waits until no other node can serve a near copy of what one eviction removed. That is so when each node has
 * acknowledged the eviction, or the near-cache lease that it held at the time has run out. A later lease is no danger,
 * because the node must apply this eviction before it can use that lease. The monitor covers all state, and the future
 * is completed outside it.
 */
final class PendingAcks {

    /**
     * If Redis has just lost the roster, nodes that it no longer knows may still hold leases. This name stands for
     * them. Nobody acknowledges under it, so its time always runs out in full.
     */
    private static final String UNKNOWN_NODES = "";

    /** An acknowledgement can arrive before the reply that says which nodes to wait for. */
    private final Set<String> acknowledged = new HashSet<>();

    private final Map<String, Long> leaseEnds = new HashMap<>();
    private final CompletableFuture<Boolean> done = new CompletableFuture<>();
    private boolean replied;

    /** Reads the lease holders from the reply of announce.lua, and completes when none is left to wait for. */
    CompletableFuture<?> await(Reply reply) {
        synchronized (this) {
            replied = true;
            leaseEnds.put(UNKNOWN_NODES, reply.received() + reply.nanos());
            while (reply.hasMore()) {
                leaseEnds.put(reply.text(), reply.received() + reply.nanos());
            }
            acknowledged.forEach(leaseEnds::remove);
        }
        check(reply.received());
        return done;
    }

    void acknowledge(String node, long now) {
        synchronized (this) {
            acknowledged.add(node);
            leaseEnds.remove(node);
        }
        check(now);
    }

    void check(long now) {
        if (isOver(now)) {
            done.complete(true);
        }
    }

    private synchronized boolean isOver(long now) {
        for (long end : leaseEnds.values()) {
            if (end > now) {
                return false;
            }
        }
        return replied;
    }
}
