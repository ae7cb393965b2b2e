package io.stampede.redis;

import io.stampede.engine.Futures;
import io.stampede.engine.Time;
import io.stampede.redis.wire.Reply;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Waits until no other node can serve a copy of what one eviction removed: each has confirmed, or the lease that it held
 * at the time has run out. A later lease is no danger, because the node must hear of this eviction to use it.
 */
final class Confirmations {

    /** Confirmations may come before the reply that says whose to expect. */
    private final Map<String, CompletableFuture<Boolean>> byNode = new ConcurrentHashMap<>();

    void confirm(String node) {
        of(node).complete(true);
    }

    CompletableFuture<Void> await(Reply reply, Time time) {
        List<CompletableFuture<Boolean>> waits = new ArrayList<>();
        long unknownHolders = reply.nanos();
        if (unknownHolders > 0) {
            waits.add(time.within(unknownHolders, new CompletableFuture<>(), false));
        }
        while (reply.hasMore()) {
            CompletableFuture<Boolean> confirmed = of(reply.text());
            waits.add(time.within(reply.nanos(), confirmed, false));
        }
        return Futures.all(waits);
    }

    private CompletableFuture<Boolean> of(String node) {
        return byNode.computeIfAbsent(node, unused -> new CompletableFuture<>());
    }
}
