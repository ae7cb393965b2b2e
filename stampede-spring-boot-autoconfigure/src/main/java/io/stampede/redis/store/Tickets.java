package io.stampede.redis.store;

import io.stampede.Mode;
import io.stampede.UpstreamBusyException;
import io.stampede.concurrent.Futures;
import io.stampede.concurrent.WaitStrategy;
import io.stampede.local.LocalStore;
import io.stampede.policy.OnRedisFailure;
import io.stampede.policy.Policy;
import io.stampede.policy.Setting;
import io.stampede.redis.client.Command;
import io.stampede.redis.client.KeyLayout;
import io.stampede.redis.client.KeyLayout.Location;
import io.stampede.redis.client.RedisAvailability;
import io.stampede.redis.client.Reply;
import io.stampede.redis.client.Script;
import io.stampede.redis.client.ServerClock;
import io.stampede.redis.store.Leases.LeaseHandle;
import io.stampede.store.Address;
import io.stampede.store.Store.Admission;
import io.stampede.store.Store.Claim;
import io.stampede.store.Store.Lookup;
import io.stampede.store.Store.Need;
import io.stampede.store.Store.Ticket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One store's tickets, from claim to end. Redis grants them, or while offline the local store.
 *
 * <p>Neither knows of the evictions that the other has seen, so a load is stored and joined only where its ticket came
 * from. Callers on the other side wait for its end before they load, which keeps a node to one load of a key.
 */
final class Tickets {

    /**
     * A ticket that this node holds.
     *
     * @param handle null if Redis knows nothing of it
     * @param connectionEpoch the link's spell when it was granted
     */
    record Grant(@Nullable LeaseHandle handle, long connectionEpoch, long serverTime, long received) {

        boolean isLocalTo(long currentEpoch) {
            return handle == null && connectionEpoch == currentEpoch;
        }

        /** A time after the grant on Redis's clock, and no later than the truth. */
        long onServer(long nanos) {
            return serverTime + (long) ((nanos - received) / 1000.0 * (1 - ServerClock.DRIFT));
        }
    }

    private record Asked(Claim claim, LeaseHandle handle) {}

    /** A key's latest load on this node. */
    private record Running(long ticket, Grant grant, CompletableFuture<Boolean> ended) {}

    private final String cache;
    private final String name;
    private final String variant;
    private final Policy policy;
    private final LocalStore local;
    private final StoreContext context;
    private final RedisAvailability availability;
    private final long lease;
    private final Duration ticketLife;
    private final Map<Long, Grant> grants = new ConcurrentHashMap<>();
    private final Map<Object, Running> running = new ConcurrentHashMap<>();

    Tickets(String cache, String variant, Policy policy, LocalStore local, StoreContext context) {
        this.cache = cache;
        this.name = KeyLayout.name(cache);
        this.variant = variant;
        this.policy = policy;
        this.local = local;
        this.context = context;
        availability = context.availability();
        lease = policy.mode() == Mode.LEASE ? policy.leaseDuration().toNanos() : 0;
        // Long enough for a load that is always slower than its timeout, and for its transaction to commit.
        ticketLife = Duration.ofMinutes(5).plus(policy.loadTimeout().multipliedBy(2));
    }

    CompletableFuture<List<Admission>> admit(List<Claim> claims, WaitStrategy waitStrategy) {
        List<Asked> asked = new ArrayList<>();
        IdentityHashMap<Claim, Admission> answers = new IdentityHashMap<>();
        for (Claim claim : availability.isOnline() ? claims : List.<Claim>of()) {
            Admission held = behindOtherSide(claim, grant -> grant.handle != null);
            if (held != null) {
                answers.put(claim, held);
                continue;
            }
            Ticket ticket = claim.ticket();
            LeaseHandle handle = new LeaseHandle(
                    context.layout().entry(name, ticket.address().key()), variant, ticket.id(), lease);
            context.leases().watch(handle);
            asked.add(new Asked(claim, handle));
        }
        CompletableFuture<Void> answered =
                availability.callEach(asked, each -> each.handle.location.partition(), this::command, (part, reply) -> {
                    synchronized (answers) {
                        part.forEach(each -> answers.put(each.claim, admission(each, reply)));
                    }
                });
        return waitStrategy.awaitStore(answered).handle((ignored, failure) -> {
            for (Asked each : asked) {
                if (!(answers.get(each.claim) instanceof Admission.Held) || each.claim.need() == Need.REFRESH) {
                    each.handle.freed.complete(true);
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
        Command command = Command.withDeadline(Script.ADMIT, partition)
                .with(variant, lease / 1000, ticketLife.toMillis() * 1000)
                .with(policy.leaseMinInterval().toNanos() / 1000);
        for (Asked each : part) {
            Claim claim = each.claim;
            command.key(each.handle.location.key())
                    .with(claim.ticket().id(), RedisEntry.versionOf(claim.seen()), claim.need(), claim.ready())
                    .with(claim.replaces());
            describe(command, each.handle.location, claim.ticket().address(), claim.began());
        }
        return command;
    }

    /** Adds the arguments that say since when an entry must not have been evicted, and which groups it is in. */
    void describe(Command command, Location location, Address address, @Nullable Long began) {
        command.with(began == null ? 0 : availability.since(location.partition(), began))
                .withList(began == null ? List.of() : KeyLayout.buckets(location, address.groups()))
                .withList(address.groups());
    }

    private Admission admission(Asked asked, Reply reply) {
        String verdict = reply.text();
        long duration = reply.nanos();
        return switch (verdict) {
            case "G" -> {
                Ticket ticket = asked.claim.ticket();
                hold(
                        asked.claim,
                        new Grant(asked.handle, availability.connectionEpoch(), reply.serverTime(), reply.received()));
                if (lease > 0) {
                    context.leases().keepRenewing(new LeaseHandle(asked.handle.location, variant, ticket.id(), lease));
                }

                yield Admission.Verdict.GRANTED;
            }
            case "R" -> Admission.Verdict.REFRESHED;
            case "O" -> Admission.Verdict.OUTDATED;
            case "B" -> new Admission.BackedOff(duration);
            default -> {
                context.leases().pollWithin(asked.handle, duration);
                yield new Admission.Held(asked.handle.freed, verdict.equals("Q"));
            }
        };
    }

    private Admission admitOffline(Claim claim) {
        if (policy.onRedisFailure() == OnRedisFailure.FAIL) {
            return new Admission.Denied(
                    new UpstreamBusyException("Cache '" + cache + "' cannot load while Redis is out," + " because "
                            + Setting.ON_REDIS_FAILURE.of(cache) + " is fail."));
        }
        long connectionEpoch = availability.connectionEpoch();
        Admission held = behindOtherSide(claim, grant -> grant.isLocalTo(connectionEpoch));
        Admission admission = held == null ? local.admit(claim) : held;
        if (admission == Admission.Verdict.GRANTED && claim.ready()) {
            Grant reservation = hold(claim, new Grant(null, connectionEpoch, 0, 0));
            if (reservation != null && reservation.handle != null) {
                context.leases().end(Leases.Action.ABANDON, List.of(reservation.handle), 0);
            }
        }
        return admission;
    }

    private @Nullable Admission behindOtherSide(Claim claim, Predicate<Grant> thisSide) {
        Running load = running.get(claim.ticket().address().key());
        return load == null || load.ticket == claim.replaces() || thisSide.test(load.grant)
                ? null
                : new Admission.Held(load.ended, false);
    }

    /** Answers the reservation that the grant replaces, if any. */
    private @Nullable Grant hold(Claim claim, Grant grant) {
        Ticket ticket = claim.ticket();
        Running before = claim.ready()
                ? running.put(ticket.address().key(), new Running(ticket.id(), grant, new CompletableFuture<>()))
                : null;
        if (before != null) {
            before.ended.complete(true);
        }
        return grants.put(ticket.id(), grant);
    }

    private void letOthersLoad(Ticket ticket) {
        Running load = running.get(ticket.address().key());
        if (load != null
                && load.ticket == ticket.id()
                && running.remove(ticket.address().key(), load)) {
            load.ended.complete(true);
        }
    }

    /** What the local store has. A ticket from an earlier spell offline says nothing of the evictions since. */
    Lookup readOffline(Address address) {
        Lookup lookup = local.read(address);
        Set<Long> good = new HashSet<>();
        for (long ticket : lookup.tickets()) {
            Grant grant = grants.get(ticket);
            if (grant != null && grant.isLocalTo(availability.connectionEpoch())) {
                good.add(ticket);
            }
        }
        return new Lookup(lookup.entry(), good);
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

    @Nullable
    Grant grant(Ticket ticket) {
        return grants.get(ticket.id());
    }

    /** Forgets a ticket whose write is over. */
    void spent(Ticket ticket) {
        context.leases().stopRenewing(ticket.id());
        grants.remove(ticket.id());
        local.abandon(List.of(ticket), 0);
        letOthersLoad(ticket);
    }

    CompletableFuture<?> abandon(List<Ticket> tickets, long pause) {
        List<LeaseHandle> handles = handles(tickets);
        tickets.forEach(ticket -> grants.remove(ticket.id()));
        local.abandon(tickets, pause);
        tickets.forEach(this::letOthersLoad);
        CompletableFuture<?> ended = context.leases().end(Leases.Action.ABANDON, handles, pause);
        return availability.isOnline() ? ended : Futures.DONE;
    }

    void releaseLease(List<Ticket> tickets) {
        context.leases().end(Leases.Action.GIVE_WAY, handles(tickets), 0);
        tickets.forEach(this::letOthersLoad);
    }

    private List<LeaseHandle> handles(List<Ticket> tickets) {
        List<LeaseHandle> handles = new ArrayList<>();
        for (Ticket ticket : tickets) {
            Grant grant = grants.get(ticket.id());
            if (grant != null && grant.handle != null) {
                handles.add(grant.handle);
            }
        }
        return handles;
    }
}
