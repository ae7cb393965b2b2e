package io.stampede.redis.store;

import io.stampede.redis.store.PendingClaim.Stamp;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Holds the tickets that Redis has granted with a look-up, until a load uses them. Such a ticket is an <em>offer</em>. It goes
 * to the first caller on this node who starts a flight, and whose own look-up has listed it as valid.
 *
 * <pre>
 * open --assign--&gt; assigned --take, by the flight's claim or its abandonment--&gt; gone
 * open --withdraw, or its time ends--&gt; gone, and its lease must be given back
 * assigned --its time ends--&gt; gone
 * </pre>
 *
 * In the last case the flight claims the same ticket in Redis. Its lease is not given back, because that command could
 * arrive after the claim. Nobody renews an offer's lease. The class has no lock.
 */
final class Offers {

    /** One ticket that came with a look-up. */
    static final class Offer {

        final Grant.InRedis grant;

        /** See {@link PendingClaim#stamp}. */
        final @Nullable Stamp stamp;

        /** Whether the stamp is known, if there is one. If not, the ticket must be claimed again. */
        final boolean complete;

        /** Until this time a load may begin without asking Redis. */
        final long ends;

        private final AtomicBoolean open = new AtomicBoolean(true);

        Offer(Grant.InRedis grant, @Nullable Stamp stamp, boolean complete, long ends) {
            this.grant = grant;
            this.stamp = stamp;
            this.complete = complete;
            this.ends = ends;
        }

        private boolean close() {
            return open.compareAndSet(true, false);
        }
    }

    private final Map<Long, Offer> byTicket = new ConcurrentHashMap<>();

    void add(Offer offer) {
        byTicket.put(offer.grant.lease().ticket(), offer);
    }

    /** Returns the first of these tickets that is an open offer for this variant, or 0. No other flight will get it. */
    long assign(Set<Long> tickets, String variant) {
        for (Long ticket : tickets) {
            Offer offer = byTicket.get(ticket);
            if (offer != null && offer.grant.lease().variant().equals(variant) && offer.close()) {
                return ticket;
            }
        }
        return 0;
    }

    /** Removes a ticket's offer, and makes the caller answer for its lease. */
    @Nullable
    Offer take(long ticket) {
        return byTicket.remove(ticket);
    }

    /** Ends the offer that {@link #assign} would return, and returns its lease, which must be given back. */
    List<Lease> withdraw(Set<Long> tickets, String variant) {
        long ticket = assign(tickets, variant);
        Offer offer = ticket == 0 ? null : take(ticket);
        return offer == null ? List.of() : List.of(offer.grant.lease());
    }

    /** Ends the offers whose time is over, and returns the leases to give back. */
    List<Lease> expire(long now) {
        List<Lease> unused = new ArrayList<>();
        byTicket.forEach((ticket, offer) -> {
            if (offer.ends <= now) {
                if (offer.close()) {
                    unused.add(offer.grant.lease());
                }
                byTicket.remove(ticket);
            }
        });
        return unused;
    }
}
