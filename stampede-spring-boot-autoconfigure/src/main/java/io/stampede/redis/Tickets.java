package io.stampede.redis;

import io.stampede.Mode;
import io.stampede.UpstreamBusyException;
import io.stampede.engine.Address;
import io.stampede.engine.Futures;
import io.stampede.engine.Pace;
import io.stampede.engine.Store.Admission;
import io.stampede.engine.Store.Claim;
import io.stampede.engine.Store.Need;
import io.stampede.engine.Store.Ticket;
import io.stampede.local.LocalStore;
import io.stampede.policy.OnRedisFailure;
import io.stampede.policy.Policy;
import io.stampede.policy.Setting;
import io.stampede.redis.Layout.Place;
import io.stampede.redis.Leases.Stake;
import io.stampede.redis.wire.Command;
import io.stampede.redis.wire.Reply;
import io.stampede.redis.wire.Script;
import java.time.Duration;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * One store's tickets, from claim to end. Each ticket from Redis has a twin in the local store, so that its load can be
 * joined and kept if Redis goes away meanwhile. While offline, the twin is all there is.
 */
final class Tickets {

    /**
     * A ticket that this node holds.
     *
     * @param stake null if Redis knows nothing of it
     * @param spell the link's spell when it was granted
     */
    record Grant(@Nullable Stake stake, long spell, long serverTime, long received) {

        /** A time after the grant on Redis's clock, and no later than the truth. */
        long onServer(long nanos) {
            return serverTime + (nanos - received) / 1000;
        }
    }

    private record Asked(Claim claim, Stake stake) {}

    private final String cache;
    private final String name;
    private final String variant;
    private final Policy policy;
    private final LocalStore local;
    private final Fleet fleet;
    private final Link link;
    private final long lease;
    private final Duration ticketLife;
    private final Map<Long, Grant> grants = new ConcurrentHashMap<>();

    Tickets(String cache, String variant, Policy policy, LocalStore local, Fleet fleet) {
        this.cache = cache;
        this.name = Layout.name(cache);
        this.variant = variant;
        this.policy = policy;
        this.local = local;
        this.fleet = fleet;
        link = fleet.link();
        lease = policy.mode() == Mode.LEASE ? policy.leaseDuration().toNanos() : 0;
        // Long enough for a load that is always slower than its timeout, and for its transaction to commit.
        ticketLife = Duration.ofMinutes(5).plus(policy.loadTimeout().multipliedBy(2));
    }

    CompletableFuture<List<Admission>> admit(List<Claim> claims, Pace pace) {
        List<Asked> asked = new ArrayList<>();
        for (Claim claim : link.isOnline() ? claims : List.<Claim>of()) {
            Ticket ticket = claim.ticket();
            Stake stake = new Stake(fleet.layout().entry(name, ticket.address().key()), variant, ticket.id(), lease);
            fleet.leases().watch(stake);
            asked.add(new Asked(claim, stake));
        }
        IdentityHashMap<Claim, Admission> answers = new IdentityHashMap<>();
        CompletableFuture<Void> answered =
                link.callEach(asked, each -> each.stake.place.partition(), this::command, (part, reply) -> {
                    synchronized (answers) {
                        part.forEach(each -> answers.put(each.claim, admission(each, reply)));
                    }
                });
        return pace.afterStore(answered).handle((ignored, failure) -> {
            for (Asked each : asked) {
                if (!(answers.get(each.claim) instanceof Admission.Held) || each.claim.need() == Need.REFRESH) {
                    each.stake.freed.complete(true);
                }
            }
            List<Admission> admissions = claims.stream()
                    .map(claim -> answers.containsKey(claim) ? answers.get(claim) : admitOffline(claim))
                    .toList();
            giveUpReservations(claims, admissions);
            return admissions;
        });
    }

    private Command command(int partition, List<Asked> part) {
        Command command = link.line()
                .perishable(Script.ADMIT, partition, part.size())
                .with(variant, lease / 1000, ticketLife.toMillis() * 1000)
                .with(policy.leaseMinInterval().toNanos() / 1000);
        for (Asked each : part) {
            Claim claim = each.claim;
            command.key(each.stake.place.key())
                    .with(claim.ticket().id(), RedisEntry.versionOf(claim.seen()), claim.need(), claim.ready())
                    .with(claim.replaces());
            describe(command, each.stake.place, claim.ticket().address(), claim.began());
        }
        return command;
    }

    /** Adds the arguments that say since when an entry must not have been evicted, and which groups it is in. */
    void describe(Command command, Place place, Address address, @Nullable Long began) {
        command.with(began == null ? 0 : link.since(place.partition(), began))
                .withList(began == null ? List.of() : Layout.buckets(place, address.groups()))
                .withList(address.groups());
    }

    private Admission admission(Asked asked, Reply reply) {
        String verdict = reply.text();
        long duration = reply.nanos();
        return switch (verdict) {
            case "G" -> {
                Ticket ticket = asked.claim.ticket();
                grants.put(ticket.id(), new Grant(asked.stake, link.spell(), reply.serverTime(), reply.received()));
                if (lease > 0) {
                    fleet.leases().keepRenewing(new Stake(asked.stake.place, variant, ticket.id(), lease));
                }
                if (asked.claim.ready()) {
                    local.mirror(ticket);
                }
                yield Admission.Verdict.GRANTED;
            }
            case "R" -> Admission.Verdict.REFRESHED;
            case "O" -> Admission.Verdict.OUTDATED;
            case "B" -> new Admission.BackedOff(duration);
            default -> {
                fleet.leases().pollWithin(asked.stake, duration);
                yield new Admission.Held(asked.stake.freed, verdict.equals("Q"));
            }
        };
    }

    private Admission admitOffline(Claim claim) {
        if (policy.onRedisFailure() == OnRedisFailure.FAIL) {
            return new Admission.Denied(
                    new UpstreamBusyException("Cache '" + cache + "' cannot load while Redis is out," + " because "
                            + Setting.ON_REDIS_FAILURE.of(cache) + " is fail."));
        }
        long spell = link.spell();
        Admission admission = local.admit(claim);
        if (admission == Admission.Verdict.GRANTED && claim.ready()) {
            Grant reservation = grants.put(claim.ticket().id(), new Grant(null, spell, 0, 0));
            if (reservation != null && reservation.stake != null) {
                fleet.leases().end(Leases.Action.ABANDON, List.of(reservation.stake), 0);
            }
        }
        return admission;
    }

    /** A claim that is turned away with its permit in hand may still hold the reservation that it queued with. */
    private void giveUpReservations(List<Claim> claims, List<Admission> admissions) {
        List<Ticket> turnedAway = new ArrayList<>();
        for (int i = 0; i < claims.size(); i++) {
            if (admissions.get(i) != Admission.Verdict.GRANTED) {
                turnedAway.add(claims.get(i).ticket());
            }
        }
        abandon(turnedAway, 0);
    }

    /** Takes a ticket out of this node's care, for a write. */
    @Nullable
    Grant redeem(Ticket ticket) {
        fleet.leases().stopRenewing(ticket.id());
        return grants.remove(ticket.id());
    }

    CompletableFuture<?> abandon(List<Ticket> tickets, long pause) {
        List<Stake> stakes = stakes(tickets);
        tickets.forEach(ticket -> grants.remove(ticket.id()));
        local.abandon(tickets, pause);
        CompletableFuture<?> ended = fleet.leases().end(Leases.Action.ABANDON, stakes, pause);
        return link.isOnline() ? ended : Futures.DONE;
    }

    void giveWay(List<Ticket> tickets) {
        fleet.leases().end(Leases.Action.GIVE_WAY, stakes(tickets), 0);
    }

    private List<Stake> stakes(List<Ticket> tickets) {
        List<Stake> stakes = new ArrayList<>();
        for (Ticket ticket : tickets) {
            Grant grant = grants.get(ticket.id());
            if (grant != null && grant.stake != null) {
                stakes.add(grant.stake);
            }
        }
        return stakes;
    }
}
