package io.stampede.redis.store;

import io.stampede.core.store.Store.Admission;
import io.stampede.core.store.Store.Claim;
import io.stampede.core.store.Store.Ticket;
import io.stampede.redis.eviction.EvictionFeed.Position;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A claim from the moment that the store receives it until the caller has its answer. */
final class PendingClaim {

    /**
     * What Redis says with a ticket whose entry may have been evicted lately. Keys share buckets, so it may be another's.
     *
     * @param at when that eviction was, at the latest
     * @param position how far the partition's evictions had come when the ticket was granted
     */
    record Stamp(long at, int partition, Position position) {}

    private final Claim claim;
    private final Offers.@Nullable Offer offer;
    private final CompletableFuture<Boolean> freed = new CompletableFuture<>();
    private volatile @Nullable Admission answer;
    private volatile @Nullable Stamp stamp;

    PendingClaim(Claim claim, Offers.@Nullable Offer offer) {
        this.claim = claim;
        this.offer = offer;
    }

    Claim claim() {
        return claim;
    }

    /** Null unless Redis has granted this ticket with a look-up. */
    Offers.@Nullable Offer offer() {
        return offer;
    }

    Ticket ticket() {
        return claim.ticket();
    }

    /** Completes when another node's lease on the key has ended. Completing it also stops the watch on that lease. */
    CompletableFuture<Boolean> freed() {
        return freed;
    }

    /** Null until Redis or the offline store has answered. */
    @Nullable
    Admission answer() {
        return answer;
    }

    /** Null unless Redis has granted the ticket, and says that its entry may have been evicted lately. */
    @Nullable
    Stamp stamp() {
        return stamp;
    }

    void setStamp(Stamp stamp) {
        this.stamp = stamp;
    }

    void answerWith(Admission admission) {
        answer = admission;
    }
}
