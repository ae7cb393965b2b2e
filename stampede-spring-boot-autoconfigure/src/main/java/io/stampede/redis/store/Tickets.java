package io.stampede.redis.store;

import io.stampede.core.concurrent.Futures;
import io.stampede.core.local.LocalStore;
import io.stampede.core.store.Lifetime;
import io.stampede.core.store.Store.Admission;
import io.stampede.core.store.Store.Claim;
import io.stampede.core.store.Store.Need;
import io.stampede.core.store.Store.Ticket;
import io.stampede.redis.partition.Partitions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Follows one store's tickets from claim to end, whether Redis or the offline store grants them.
 *
 * <pre>
 * claimed --accept--&gt; granted --written or abandoned--&gt; forgotten
 * claimed --turned away or abandoned--&gt; forgotten
 * </pre>
 *
 * A cache with a budget claims a ticket twice, first to reserve the key, so a ticket can be granted and claimed at
 * once. So can one that was {@linkplain Offers offered}.
 *
 * <p>A ticket may be abandoned at any time, from any thread, and more than once. The monitor makes accepting a grant
 * and forgetting a ticket atomic, so that a grant which arrives late is given back and never renewed. Commands are sent
 * and futures completed outside it, and look-ups take no lock.
 */
final class Tickets {

    /** The latest load of a key on this node. */
    private record RunningLoad(long ticket, Grant grant, CompletableFuture<Boolean> ended) {}

    private final LocalStore local;
    private final Leases leases;
    private final Partitions partitions;
    private final Map<Long, PendingClaim> claims = new ConcurrentHashMap<>();
    private final Map<Long, Grant> grants = new ConcurrentHashMap<>();
    private final Map<Long, Long> reloadTimes = new ConcurrentHashMap<>();
    private final Map<Object, RunningLoad> running = new ConcurrentHashMap<>();

    Tickets(LocalStore local, Leases leases, Partitions partitions) {
        this.local = local;
        this.leases = leases;
        this.partitions = partitions;
    }

    /** Registers a claim before anybody is asked, so that {@link #abandon} can reach it. */
    PendingClaim begin(Claim claim) {
        Offers.Offer offer = leases.offers().take(claim.ticket().id());
        PendingClaim pending = new PendingClaim(claim, offer);
        claims.put(claim.ticket().id(), pending);
        if (offer != null) {
            grants.put(claim.ticket().id(), offer.grant);
        }
        return pending;
    }

    /** Records a grant and starts to renew its lease, or gives the lease back if the ticket was abandoned meanwhile. */
    void accept(PendingClaim pending, Grant grant) {
        Ticket ticket = pending.ticket();
        Grant unwanted = grant;
        RunningLoad overtaken = null;
        synchronized (this) {
            if (pending.equals(claims.get(ticket.id()))) {
                Grant reservation = grants.put(ticket.id(), grant);
                // If the node went offline after reserving the key in Redis, that lease is no longer needed.
                unwanted = grant instanceof Grant.InRedis ? null : reservation;
                if (grant instanceof Grant.InRedis inRedis) {
                    leases.keepRenewing(inRedis.lease());
                }
                if (pending.claim().ready()) {
                    overtaken = running.put(
                            ticket.address().key(), new RunningLoad(ticket.id(), grant, new CompletableFuture<>()));
                }
            }
        }
        if (overtaken != null) {
            overtaken.ended.complete(true);
        }
        if (unwanted instanceof Grant.InRedis inRedis) {
            leases.abandon(List.of(inRedis.lease()), 0);
        }
    }

    /**
     * Ends some claims, and returns their answers. A claim whose ticket was abandoned is answered {@code REFRESHED},
     * which makes a caller who still waits look the key up again.
     */
    List<Admission> finish(List<PendingClaim> answered) {
        List<Admission> admissions = new ArrayList<>(answered.size());
        List<Ticket> turnedAway = new ArrayList<>();
        for (PendingClaim pending : answered) {
            Admission admission = claims.remove(pending.ticket().id(), pending)
                    ? Objects.requireNonNull(pending.answer())
                    : Admission.Verdict.REFRESHED;
            admissions.add(admission);
            if (admission != Admission.Verdict.GRANTED) {
                turnedAway.add(pending.ticket());
            }
            if (!(admission instanceof Admission.Held) || pending.claim().need() == Need.REFRESH) {
                // Nobody will wait for this key's lease, so stop watching it.
                pending.freed().complete(true);
            }
        }
        // A claim that is turned away may still hold the reservation with which it queued for a permit.
        if (!turnedAway.isEmpty()) {
            abandon(turnedAway, 0);
        }
        return admissions;
    }

    /**
     * Makes a claim wait for a load that began before the node went offline, or before it came back. The store that is
     * asked now knows nothing of that load, and would let a second load of the key run beside it.
     *
     * @param known tells whether the store that is about to be asked made a grant itself
     * @return null if the claim need not wait
     */
    @Nullable
    Admission waitForUnknownLoad(Claim claim, Predicate<Grant> known) {
        RunningLoad load = running.get(claim.ticket().address().key());
        return load == null || load.ticket == claim.replaces() || known.test(load.grant)
                ? null
                : new Admission.Held(load.ended, false);
    }

    @Nullable
    Grant grant(long ticket) {
        return grants.get(ticket);
    }

    /** Notes when the value of a granted ticket is to be loaded again, if ever. */
    void setReloadTime(Ticket ticket, long time) {
        if (time != Lifetime.NO_RELOAD) {
            synchronized (this) {
                if (grants.containsKey(ticket.id())) {
                    reloadTimes.put(ticket.id(), time);
                }
            }
        }
    }

    long reloadTime(Ticket ticket) {
        return reloadTimes.getOrDefault(ticket.id(), Lifetime.NO_RELOAD);
    }

    /** Forgets a ticket whose write is over. The write has ended its lease in Redis, or else the lease runs out. */
    void written(Ticket ticket) {
        forget(ticket);
        local.abandon(List.of(ticket), 0);
        letOthersLoad(ticket);
    }

    /** Gives tickets up. The future waits for Redis only while their partitions are online. */
    CompletableFuture<?> abandon(List<Ticket> tickets, long pause) {
        return end(tickets, held -> leases.abandon(held, pause));
    }

    /** Like {@link #abandon}, and lets the nodes load these keys side by side for a while. */
    CompletableFuture<?> abandonUnstored(List<Ticket> tickets) {
        return end(tickets, leases::waive);
    }

    private CompletableFuture<?> end(List<Ticket> tickets, Function<List<Lease>, CompletableFuture<?>> endInRedis) {
        List<Lease> held = new ArrayList<>();
        for (Ticket ticket : tickets) {
            // The claim goes first, so that no grant can be accepted once the ticket is forgotten.
            PendingClaim pending = claims.remove(ticket.id());
            Offers.Offer offer = leases.offers().take(ticket.id());
            if (forget(ticket) instanceof Grant.InRedis inRedis) {
                held.add(inRedis.lease());
            } else if (offer != null) {
                held.add(offer.grant.lease());
            }
            if (pending != null) {
                pending.freed().complete(true);
            }
        }
        local.abandon(tickets, 0);
        tickets.forEach(this::letOthersLoad);
        CompletableFuture<?> ended = endInRedis.apply(held);
        boolean online = held.stream()
                .allMatch(lease -> partitions.of(lease.location().partition()).isOnline());
        return online ? ended : Futures.DONE;
    }

    /** Lets others load these keys, while the tickets stay good. */
    void releaseLease(List<Ticket> tickets) {
        List<Lease> held = new ArrayList<>();
        for (Ticket ticket : tickets) {
            if (grant(ticket.id()) instanceof Grant.InRedis inRedis) {
                held.add(inRedis.lease());
            }
        }
        leases.release(held);
        tickets.forEach(this::letOthersLoad);
    }

    private synchronized @Nullable Grant forget(Ticket ticket) {
        leases.stopRenewing(ticket.id());
        reloadTimes.remove(ticket.id());
        return grants.remove(ticket.id());
    }

    private void letOthersLoad(Ticket ticket) {
        Object key = ticket.address().key();
        RunningLoad load = running.get(key);
        if (load != null && load.ticket == ticket.id() && running.remove(key, load)) {
            load.ended.complete(true);
        }
    }
}
