package io.stampede.redis.store;

import io.stampede.Mode;
import io.stampede.core.concurrent.Futures;
import io.stampede.core.concurrent.Time;
import io.stampede.core.policy.Policy;
import io.stampede.core.store.Address;
import io.stampede.core.store.Store.Admission;
import io.stampede.core.store.Store.Claim;
import io.stampede.core.store.Store.Need;
import io.stampede.core.store.Store.Ticket;
import io.stampede.redis.client.CommandExecutor;
import io.stampede.redis.client.Gathering;
import io.stampede.redis.client.RedisContext;
import io.stampede.redis.eviction.EvictionFeed;
import io.stampede.redis.eviction.EvictionFeed.Position;
import io.stampede.redis.partition.ServerClock;
import io.stampede.redis.protocol.Command;
import io.stampede.redis.protocol.KeyLayout;
import io.stampede.redis.protocol.KeyLayout.Location;
import io.stampede.redis.protocol.Reply;
import io.stampede.redis.protocol.Script;
import io.stampede.redis.store.EntryReader.Wanted;
import io.stampede.redis.store.Offers.Offer;
import io.stampede.redis.store.PendingClaim.Stamp;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Asks Redis for one store's tickets and leases: through admit.lua, or with a look-up through claim.lua. */
final class TicketClaimer {

    /** An offer that no load has used by then is given back, since callers on other nodes may be waiting for its lease. */
    private static final long LONGEST_OFFER = Duration.ofMillis(100).toNanos();

    private record ClaimRequest(PendingClaim pending, Lease lease) {}

    /** @param lines the groups as claim.lua reads them */
    private record GroupLines(List<String> groups, String lines) {}

    private final String name;
    private final String variant;
    private final Tickets tickets;
    private final NearCache nearCache;
    private final RedisContext redis;
    private final Leases leases;
    private final long leaseDuration;

    /** A refresh never waits, so in XFETCH it can take a lease too. One node then refreshes a key that is kept warm. */
    private final long refreshLeaseDuration;

    private final long minInterval;
    private final Duration ticketLife;

    /** An eviction matters to a load for this long: while the node may not have heard of it, or a replica may lag. */
    private final long recent;

    private final long offerLife;
    private final Time time;
    private final List<Gathering<ClaimRequest, CompletableFuture<?>>> gatherings;

    /** Most entries of a cache have the same groups. */
    private volatile GroupLines lastGroups = new GroupLines(List.of(), "");

    /** @param name the cache's name, as {@link KeyLayout#name} escapes it */
    TicketClaimer(
            String name, String variant, Policy policy, Tickets tickets, NearCache nearCache, StoreContext context) {
        this.nearCache = nearCache;
        this.name = name;
        this.variant = variant;
        this.tickets = tickets;
        redis = context.redis();
        leases = context.leases();
        leaseDuration = policy.mode() == Mode.LEASE ? policy.leaseDuration().toNanos() : 0;
        refreshLeaseDuration = policy.keepWarm().isZero()
                ? leaseDuration
                : policy.leaseDuration().toNanos();
        minInterval = policy.leaseMinInterval().toNanos();
        recent = Math.max(EvictionFeed.LEASE.toNanos(), policy.replicaLag().toNanos());
        // A ticket must outlast a load that always overruns its timeout, and the commit of that load's transaction.
        ticketLife = Duration.ofMinutes(5).plus(policy.loadTimeout().multipliedBy(2));
        offerLife = Math.min(LONGEST_OFFER, policy.leaseDuration().toNanos() / 4);
        time = context.time();
        gatherings = redis.commands().gathering(this::send, request -> 0, 0);
    }

    /** Whether a look-up may claim a key that it finds absent. {@code lease.min-interval} counts from a load's start. */
    boolean claimsWithLookups() {
        return minInterval == 0 && !nearCache.hasOnlyCopies();
    }

    /** Adds the arguments of claim.lua that hold for all entries of a read. */
    void addToRead(Command read) {
        read.touching(KeyLayout.STAMPS)
                .with(variant, leaseDuration / 1000, ticketLife.toMillis() * 1000, recent / 1000);
    }

    /** Adds the arguments of claim.lua for the latest entry of a read. */
    void addToRead(Command read, Wanted entry) {
        if (entry.ticket() == 0) {
            read.with("", "", "");
            return;
        }
        GroupLines last = lastGroups;
        if (!last.groups.equals(entry.groups())) {
            last = new GroupLines(entry.groups(), KeyLayout.bucketsAndNames(entry.groups()));
            lastGroups = last;
        }
        read.with(entry.ticket(), entry.location().bucket(), last.lines);
    }

    /**
     * Offers the ticket that a read has listed as its own.
     *
     * @param complete false if an earlier attempt of the read got the ticket, whose stamp is then unknown. The load must
     *     claim that ticket again.
     */
    void offer(Wanted entry, Reply reply, @Nullable Stamp stamp, boolean complete) {
        Lease lease = new Lease(entry.location(), entry.groups(), variant, entry.ticket(), leaseDuration);
        Grant.InRedis grant = new Grant.InRedis(lease, reply.serverTime(), reply.received());
        leases.offers().add(new Offer(grant, stamp, complete, reply.received() + offerLife));
    }

    /** Gives a new flight the ticket that is on offer among these, or else a new one. */
    Ticket ticketFor(Address address, Set<Long> valid) {
        long offered = leases.offers().assign(valid, variant);
        return offered == 0 ? Ticket.random(address) : new Ticket(offered, address);
    }

    void decline(Set<Long> valid) {
        leases.giveBack(leases.offers().withdraw(valid, variant));
    }

    /** Grants a claim if its offer has settled all that admit.lua would look at. */
    private boolean grantAsOffered(PendingClaim pending) {
        Offer offer = pending.offer();
        Claim claim = pending.claim();
        if (offer == null
                || !offer.complete
                || time.now() >= offer.ends
                || claim.seen() != null
                || claim.began() != null
                || !claim.ready()
                || claim.replaces() != 0
                || !offer.grant.lease().groups().equals(claim.ticket().address().groups())) {
            return false;
        }
        if (offer.stamp != null) {
            pending.setStamp(offer.stamp);
        }
        tickets.accept(pending, offer.grant);
        pending.answerWith(Admission.Verdict.GRANTED);
        return true;
    }

    /** Answers the claims. Those in a partition that has stalled stay unanswered, as do those of a command that fails. */
    CompletableFuture<?> answer(List<PendingClaim> claims) {
        List<ClaimRequest> requests = new ArrayList<>(claims.size());
        long duration = refreshLeaseDuration != leaseDuration
                        && claims.stream().allMatch(pending -> pending.claim().need() == Need.REFRESH)
                ? refreshLeaseDuration
                : leaseDuration;
        for (PendingClaim pending : claims) {
            Admission known = nearCache.hasGainedValue(pending.claim())
                    ? Admission.Verdict.REFRESHED
                    : tickets.waitForUnknownLoad(pending.claim(), Grant.InRedis.class::isInstance);
            if (known != null) {
                pending.answerWith(known);
                continue;
            }
            if (grantAsOffered(pending)) {
                continue;
            }
            Ticket ticket = pending.ticket();
            Location location = redis.layout().entry(name, ticket.address().key());
            if (redis.partition(location.partition()).isStalled()) {
                continue;
            }
            Lease lease = new Lease(location, ticket.address().groups(), variant, ticket.id(), duration);
            leases.watch(lease, pending.freed());
            requests.add(new ClaimRequest(pending, lease));
        }
        if (requests.isEmpty()) {
            return Futures.DONE;
        }
        // A command has one duration for all its leases, so claims for another are not gathered.
        return CommandExecutor.byPartition(
                requests,
                request -> request.lease.location().partition(),
                (partition, part) -> (duration == leaseDuration
                                ? gatherings.get(partition).send(part)
                                : send(partition, part))
                        .thenCompose(Futures::all));
    }

    /** Each claim has its answer once its own future has completed too. */
    private CompletableFuture<List<CompletableFuture<?>>> send(int partition, List<ClaimRequest> part) {
        return redis.commands()
                .callIfOnline(command(partition, part, part.get(0).lease.duration()), part, this::read);
    }

    private Command command(int partition, List<ClaimRequest> part, long duration) {
        Command command = Command.withDeadline(Script.ADMIT, partition)
                .with(variant, duration / 1000, ticketLife.toMillis() * 1000, minInterval / 1000, recent / 1000);
        ServerClock clock = redis.partition(partition).clock();
        for (ClaimRequest request : part) {
            Claim claim = request.pending.claim();
            Location location = request.lease.location();
            command.key(location.key())
                    .with(claim.ticket().id(), RedisEntry.versionOf(claim.seen()), claim.need(), claim.ready())
                    .with(claim.replaces());
            FenceArguments.add(command, location, claim.ticket().address(), claim.began(), clock);
        }
        return command;
    }

    private CompletableFuture<?> read(ClaimRequest request, Reply reply) {
        String verdict = reply.text();
        long duration = reply.nanos();
        String epoch = reply.text();
        long evictions = reply.number();
        if (!epoch.isEmpty()) {
            int partition = request.lease.location().partition();
            request.pending.setStamp(new Stamp(reply.received() - duration, partition, new Position(epoch, evictions)));
        }
        if (verdict.equals("U")) {
            return checkStamps(request, reply);
        }
        request.pending.answerWith(admission(request, verdict, duration, reply));
        return Futures.DONE;
    }

    /**
     * Finishes a transaction's claim that was granted while the slot was moving. Checking after the grant is as safe as
     * checking with it: an eviction stamps its bucket before it deletes, so one that the check misses removes the ticket.
     */
    private CompletableFuture<?> checkStamps(ClaimRequest request, Reply granted) {
        Claim claim = request.pending.claim();
        Location location = request.lease.location();
        int partition = location.partition();
        Command command =
                new Command(Script.OUTDATED, partition).key(redis.layout().stamps(partition));
        FenceArguments.addBuckets(
                command,
                location,
                claim.ticket().address(),
                claim.began(),
                redis.partition(partition).clock());
        return redis.commands().call(command).whenComplete((reply, failure) -> {
            if (failure == null && reply.number() == 0) {
                request.pending.answerWith(admission(request, "G", 0, granted));
            } else {
                leases.abandon(List.of(request.lease), 0);
                request.pending.answerWith(Admission.Verdict.OUTDATED);
            }
        });
    }

    private Admission admission(ClaimRequest request, String verdict, long duration, Reply reply) {
        return switch (verdict) {
            case "G" -> {
                tickets.accept(request.pending, new Grant.InRedis(request.lease, reply.serverTime(), reply.received()));
                yield Admission.Verdict.GRANTED;
            }
            case "R" -> Admission.Verdict.REFRESHED;
            case "O" -> Admission.Verdict.OUTDATED;
            case "B" -> new Admission.BackedOff(duration);
            default -> {
                leases.pollWithin(request.lease, duration);
                yield new Admission.Held(request.pending.freed(), verdict.equals("Q"));
            }
        };
    }
}
