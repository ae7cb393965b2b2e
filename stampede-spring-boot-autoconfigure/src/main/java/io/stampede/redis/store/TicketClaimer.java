package io.stampede.redis.store;

import io.stampede.Mode;
import io.stampede.core.concurrent.Futures;
import io.stampede.core.policy.Policy;
import io.stampede.core.store.Store.Admission;
import io.stampede.core.store.Store.Claim;
import io.stampede.core.store.Store.Need;
import io.stampede.core.store.Store.Ticket;
import io.stampede.redis.client.RedisContext;
import io.stampede.redis.eviction.EvictionFeed;
import io.stampede.redis.eviction.EvictionFeed.Position;
import io.stampede.redis.partition.ServerClock;
import io.stampede.redis.protocol.Command;
import io.stampede.redis.protocol.KeyLayout.Location;
import io.stampede.redis.protocol.Reply;
import io.stampede.redis.protocol.Script;
import io.stampede.redis.store.PendingClaim.Stamp;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Function;

/** Asks Redis for one store's tickets and leases, through admit.lua. */
final class TicketClaimer {

    private record Request(PendingClaim pending, Lease lease) {}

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
    }

    /** Answers the claims. Those in a partition that has stalled stay unanswered, as do those of a command that fails. */
    CompletableFuture<Void> answer(List<PendingClaim> claims) {
        List<Request> requests = new ArrayList<>(claims.size());
        long duration = claims.stream().allMatch(pending -> pending.claim().need() == Need.REFRESH)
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
            Ticket ticket = pending.ticket();
            Location location = redis.layout().entry(name, ticket.address().key());
            if (redis.partition(location.partition()).isStalled()) {
                continue;
            }
            Lease lease = new Lease(location, ticket.address().groups(), variant, ticket.id(), duration);
            leases.watch(lease, pending.freed());
            requests.add(new Request(pending, lease));
        }
        Queue<CompletableFuture<?>> checks = new ConcurrentLinkedQueue<>();
        return redis.commands()
                .callEach(
                        requests,
                        request -> request.lease.location().partition(),
                        (partition, part) -> command(partition, part, duration),
                        (part, reply) -> part.forEach(request -> read(request, reply, checks)))
                .handle((ignored, failure) -> Futures.all(List.copyOf(checks))
                        .thenCompose(checked ->
                                failure == null ? Futures.DONE : CompletableFuture.<Void>failedFuture(failure)))
                .thenCompose(Function.identity());
    }

    private Command command(int partition, List<Request> part, long duration) {
        Command command = Command.withDeadline(Script.ADMIT, partition)
                .with(variant, duration / 1000, ticketLife.toMillis() * 1000, minInterval / 1000, recent / 1000);
        ServerClock clock = redis.partition(partition).clock();
        for (Request request : part) {
            Claim claim = request.pending.claim();
            Location location = request.lease.location();
            command.key(location.key())
                    .with(claim.ticket().id(), RedisEntry.versionOf(claim.seen()), claim.need(), claim.ready())
                    .with(claim.replaces());
            FenceArguments.add(command, location, claim.ticket().address(), claim.began(), clock);
        }
        return command;
    }

    private void read(Request request, Reply reply, Queue<CompletableFuture<?>> checks) {
        String verdict = reply.text();
        long duration = reply.nanos();
        String epoch = reply.text();
        long evictions = reply.number();
        if (!epoch.isEmpty()) {
            int partition = request.lease.location().partition();
            request.pending.setStamp(new Stamp(reply.received() - duration, partition, new Position(epoch, evictions)));
        }
        if (verdict.equals("U")) {
            checks.add(checkStamps(request, reply));
        } else {
            request.pending.answerWith(admission(request, verdict, duration, reply));
        }
    }

    /**
     * Finishes a transaction's claim that was granted while the slot was moving. Checking after the grant is as safe as
     * checking with it: an eviction stamps its bucket before it deletes, so one that the check misses removes the ticket.
     */
    private CompletableFuture<?> checkStamps(Request request, Reply granted) {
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

    private Admission admission(Request request, String verdict, long duration, Reply reply) {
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
