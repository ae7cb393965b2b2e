package io.stampede.redis.store;

import io.stampede.core.concurrent.Futures;
import io.stampede.core.concurrent.Time;
import io.stampede.core.concurrent.WaitStrategy;
import io.stampede.core.local.LocalStore;
import io.stampede.core.store.Store.Admission;
import io.stampede.core.store.Store.Claim;
import io.stampede.redis.eviction.EvictionFeed;
import io.stampede.redis.eviction.EvictionFeed.Position;
import io.stampede.redis.store.PendingClaim.Stamp;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * Answers one store's claims: in Redis if their partition is online, and otherwise, or if Redis does not answer, in the
 * {@link OfflineStore}. It then allows for any eviction that came just before a grant. The class has no lock.
 */
final class Admissions {

    private final LocalStore local;
    private final Tickets tickets;
    private final TicketClaimer claimer;
    private final NearCache nearCache;
    private final OfflineStore offline;
    private final List<EvictionFeed> feeds;
    private final Time time;

    Admissions(
            LocalStore local,
            Tickets tickets,
            TicketClaimer claimer,
            NearCache nearCache,
            OfflineStore offline,
            StoreContext context) {
        this.local = local;
        this.tickets = tickets;
        this.claimer = claimer;
        this.nearCache = nearCache;
        this.offline = offline;
        feeds = context.feeds();
        time = context.time();
    }

    CompletableFuture<List<Admission>> admit(List<Claim> claims, WaitStrategy waitStrategy) {
        List<PendingClaim> pending = new ArrayList<>(claims.size());
        List<PendingClaim> forRedis = new ArrayList<>(claims.size());
        for (Claim claim : claims) {
            PendingClaim begun = tickets.begin(claim);
            pending.add(begun);
            if (!(claim.seen() instanceof RedisEntry.Unanswered)
                    && offline.partitionOf(claim.ticket().address()).isOnline()) {
                forRedis.add(begun);
            }
        }
        return waitStrategy
                .awaitStore(claimer.answer(forRedis))
                .handle((ignored, failure) -> {
                    offline.answerRemaining(pending);
                    return tickets.finish(pending);
                })
                .thenCompose(admissions -> waitStrategy
                        .awaitStore(whenHeard(pending))
                        .thenApply(ignored -> {
                            pending.forEach(this::noteReloadTime);
                            return admissions;
                        }));
    }

    /**
     * Lets loads wait until this node has heard the evictions that Redis had carried out when it granted their tickets.
     * Until then the node's near copies and {@code LOCAL} caches may hold evicted values. Late groups cover a load that
     * builds on those, but not one that reads them on another thread.
     */
    private CompletableFuture<?> whenHeard(List<PendingClaim> claims) {
        Map<Integer, Position> latest = new HashMap<>(0);
        for (PendingClaim pending : claims) {
            Stamp stamp = pending.stamp();
            if (stamp != null
                    && (nearCache.hasOnlyCopies()
                            || feeds.get(stamp.partition()).hasFollowers())) {
                latest.merge(
                        stamp.partition(),
                        stamp.position(),
                        (one, other) -> one.number() > other.number() ? one : other);
            }
        }
        List<CompletableFuture<?>> heard = new ArrayList<>(latest.size());
        latest.forEach((partition, position) -> heard.add(feeds.get(partition).whenHeard(position, time.now())));
        return Futures.all(heard);
    }

    /** A stamp may be another key's, so it counts only if this node may have missed the message that names the keys. */
    private void noteReloadTime(PendingClaim pending) {
        if (pending.claim().ready()) {
            Stamp stamp = pending.stamp();
            long unheard = stamp != null && feeds.get(stamp.partition()).mayHaveMissed(stamp.position(), stamp.at())
                    ? stamp.at()
                    : Long.MIN_VALUE;
            tickets.setReloadTime(pending.ticket(), local.reloadTime(pending.claim(), unheard));
        }
    }
}
