package io.stampede.redis.eviction;

import io.stampede.core.concurrent.Futures;
import io.stampede.core.concurrent.Time;
import io.stampede.redis.client.RedisAvailability;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;

/**
 * Lets a load wait until this node has heard the evictions that Redis had carried out when it granted the ticket. Until
 * then the node's near copies and {@code LOCAL} caches may hold evicted values, on which the load would build. The class
 * has no lock.
 */
public final class HeardEvictions {

    /**
     * What Redis says with a ticket whose entry may have been evicted lately. Keys share buckets, so it may be another's.
     *
     * @param at when that eviction was, at the latest
     * @param number how many evictions the partition has had in this epoch
     */
    public record Stamp(long at, int partition, String epoch, long number) {}

    private final List<NearCacheLease> nearCacheLeases;
    private final LocalLeases localLeases;
    private final BooleanSupplier isListening;
    private final RedisAvailability availability;
    private final Time time;
    private final Map<CompletableFuture<Boolean>, Stamp> waiting = new ConcurrentHashMap<>();

    /** @param isListening whether this node receives messages */
    public HeardEvictions(
            List<NearCacheLease> nearCacheLeases,
            LocalLeases localLeases,
            BooleanSupplier isListening,
            RedisAvailability availability,
            Time time) {
        this.nearCacheLeases = nearCacheLeases;
        this.localLeases = localLeases;
        this.isListening = isListening;
        this.availability = availability;
        this.time = time;
    }

    /** It waits for one lease at most, since the node cannot go on serving for longer without having heard. */
    public CompletableFuture<?> whenHeard(Stamp stamp) {
        if (isHeard(stamp)) {
            return Futures.DONE;
        }
        if (!isListening.getAsBoolean()) {
            availability.hurryHeartbeat();
        }
        CompletableFuture<Boolean> heard =
                time.within(NearCacheLease.LEASE.toNanos(), new CompletableFuture<>(), false);
        waiting.put(heard, stamp);
        heard.thenRun(() -> waiting.remove(heard));
        check();
        return heard;
    }

    /** Releases the loads that need wait no longer. It is called with no lock held. */
    void check() {
        waiting.forEach((heard, stamp) -> {
            if (isHeard(stamp)) {
                heard.complete(true);
            }
        });
    }

    /** A node that gets no messages and holds no values of its own has nothing to wait for. */
    private boolean isHeard(Stamp stamp) {
        NearCacheLease lease = nearCacheLeases.get(stamp.partition);
        return (hasReached(stamp) || !(isListening.getAsBoolean() || localLeases.hasCaches()))
                && (lease.hasApplied(stamp.epoch, stamp.number) || !lease.isServable(time.now()));
    }

    private boolean hasReached(Stamp stamp) {
        return localLeases.hasApplied(stamp.partition, stamp.epoch, stamp.number);
    }

    /** Whether this node may not know which keys the eviction was for, as when it started afterwards. */
    public boolean mayHaveMissed(Stamp stamp) {
        return !hasReached(stamp) || localLeases.missedUntil(stamp.partition) >= stamp.at;
    }
}
