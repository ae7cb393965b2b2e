package io.stampede.redis.invalidation;

import io.stampede.redis.client.Reply;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * Waits until no other node can serve a copy of what one eviction removed: each has confirmed, or the lease that it held
 * at the time has run out. A later lease is no danger, because the node must hear of this eviction to use it. The monitor
 * covers all state.
 */
final class PendingAcks {

    /** Stands for the nodes that a lost roster may have held. They cannot confirm. */
    private static final String UNKNOWN_NODES = "";

    /** Confirmations may come before the reply that says whose to expect. */
    private final Set<String> confirmed = new HashSet<>();

    private final Map<String, Long> leaseEnds = new HashMap<>();
    private final CompletableFuture<Boolean> done = new CompletableFuture<>();
    private boolean replied;

    CompletableFuture<?> await(Reply reply) {
        synchronized (this) {
            replied = true;
            leaseEnds.put(UNKNOWN_NODES, reply.received() + reply.nanos());
            while (reply.hasMore()) {
                leaseEnds.put(reply.text(), reply.received() + reply.nanos());
            }
            confirmed.forEach(leaseEnds::remove);
        }
        check(reply.received());
        return done;
    }

    void confirm(String node, long now) {
        synchronized (this) {
            confirmed.add(node);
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
