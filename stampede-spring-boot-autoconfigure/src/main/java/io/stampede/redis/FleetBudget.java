package io.stampede.redis;

import io.stampede.budget.Budget;
import io.stampede.budget.PermitQueue;
import io.stampede.budget.PermitQueue.Demand;
import io.stampede.budget.PermitQueue.Grant;
import io.stampede.concurrent.Futures;
import io.stampede.concurrent.Time;
import io.stampede.policy.Limits;
import io.stampede.policy.Rate;
import io.stampede.redis.client.Command;
import io.stampede.redis.client.KeyLayout;
import io.stampede.redis.client.RedisAvailability;
import io.stampede.redis.client.Reply;
import io.stampede.redis.client.Script;
import io.stampede.redis.client.ServerClock;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;

/**
 * A budget that spans the fleet. Callers queue on their own node, which takes turns at the ledger in Redis: when its
 * queue or its loads change, when another node leaves it a permit, and often enough to keep its lease. Offline, it keeps
 * to its share. One turn runs at a time.
 */
final class FleetBudget implements Budget {

    private static final int MOST_ARRIVALS = 64;
    private static final int MOST_REPORTED = 1000;
    private static final long POLL = Duration.ofMillis(100).toNanos();
    private static final long IDLE = Duration.ofSeconds(1).toNanos();

    /** After an outage, other nodes may still be offline and using their shares. */
    private static final long STRAGGLERS = Duration.ofSeconds(2).toNanos();

    /** What this node could have had at its last turn without taking from the others. */
    private record LastSeen(long at, int running, int concurrency, int quota) {}

    private final String upstream;
    private final Limits limits;
    private final int quota;
    private final long window;
    private final RedisAvailability availability;
    private final KeyLayout.Location ledger;
    private final Time time;
    private final PermitQueue queue;
    private final AtomicInteger wanted = new AtomicInteger();
    private final AtomicLong turns = new AtomicLong();
    private volatile long lease;
    private volatile long lastTurn;
    private volatile LastSeen lastSeen;
    private volatile String epoch = "";

    /** The id of the first permit that Redis may not have counted against the quota. */
    private volatile long unreported;

    private volatile CompletableFuture<?> offlineReport = Futures.DONE;

    FleetBudget(
            String upstream, Limits limits, long lease, RedisAvailability availability, KeyLayout layout, Time time) {
        this.upstream = upstream;
        this.limits = limits;
        this.lease = lease;
        this.availability = availability;
        this.ledger = layout.ledger(upstream);
        this.time = time;
        Rate rate = limits.rate();
        quota = rate == null ? 0 : rate.loads();
        window = rate == null ? 0 : rate.windowNanos();
        queue = new PermitQueue(limits, time, this::takeTurn);
        lastTurn = time.now() - IDLE;
        lastSeen = new LastSeen(time.now(), 0, limits.concurrency(), quota);
    }

    synchronized void shortenLease(long nanos) {
        lease = Math.min(lease, nanos);
    }

    @Override
    public CompletableFuture<Optional<Permit>> acquire(long arrival) {
        return queue.join(arrival);
    }

    @Override
    public CompletableFuture<Optional<Permit>> acquireSpare() {
        return queue.askForSpare();
    }

    @Override
    public int running() {
        return queue.running();
    }

    @Override
    public int queued() {
        return queue.queued();
    }

    void tick() {
        boolean busy = queue.running() > 0 || lastSeen.running > 0;
        long interval = Math.min(queue.queued() > 0 ? POLL : IDLE, busy || queue.queued() > 0 ? lease / 4 : IDLE);
        if (time.now() - lastTurn >= interval) {
            takeTurn();
        }
    }

    /** However many turns are asked for while one runs, one more follows it. */
    void takeTurn() {
        if (wanted.getAndIncrement() == 0) {
            runTurns();
        }
    }

    private void runTurns() {
        while (true) {
            int answered = wanted.get();
            CompletableFuture<Void> turn = turn();
            if (!turn.isDone()) {
                turn.whenComplete((ignored, failure) -> {
                    if (wanted.addAndGet(-answered) > 0) {
                        runTurns();
                    }
                });
                return;
            }
            if (wanted.addAndGet(-answered) == 0) {
                return;
            }
        }
    }

    private CompletableFuture<Void> turn() {
        lastTurn = time.now();
        Demand demand = queue.demand(Math.min(limits.concurrency() + 1, MOST_ARRIVALS));
        if (!availability.isOnline()) {
            grantOffline(demand);
            if (availability.isReachable() && offlineReport.isDone()) {
                offlineReport = send(new Demand(queue.running(), List.of(), List.of()), 0);
            }
            return Futures.DONE;
        }
        int most = availability.recoveredWithin(STRAGGLERS)
                ? queue.room(share(limits.concurrency()), share(quota))
                : 1 << 30;
        return send(demand, most)
                .handle((reply, failure) -> {
                    if (failure == null) {
                        grant(demand, reply);
                    } else {
                        grantOffline(demand);
                    }
                    return true;
                })
                .thenAccept(ignored -> {});
    }

    /** Reports some permits along the way. A ledger that is new knows of none, so they are all reported again. */
    private CompletableFuture<Reply> send(Demand demand, int most) {
        List<Grant> report = queue.recentGrants(unreported, MOST_REPORTED);
        return availability.call(command(demand, most, report)).thenApply(reply -> {
            String seen = reply.text();
            boolean renewed = !seen.equals(epoch);
            epoch = seen;
            if (renewed || !report.isEmpty()) {
                unreported = renewed ? 0 : report.get(report.size() - 1).id() + 1;
            }
            if (renewed || report.size() == MOST_REPORTED) {
                takeTurn();
            }
            return reply;
        });
    }

    private void grant(Demand demand, Reply reply) {
        int granted = (int) reply.number();
        // If this process was paused for longer than its lease, those permits have gone to others.
        boolean stale = time.now() - reply.sent() > lease;
        hand(demand, stale ? 0 : granted);
        lastSeen = new LastSeen(
                reply.sent(),
                demand.running() + granted,
                demand.running() + granted + ceilingShare(reply.number()),
                quota - queue.room(Integer.MAX_VALUE, quota) + ceilingShare(reply.number()));
    }

    /** The others' loads go on for about as long as ours take, and their part of the quota stays spent for a window. */
    private void grantOffline(Demand demand) {
        LastSeen seen = lastSeen;
        long since = time.now() - seen.at;
        int concurrency = share(limits.concurrency());
        int quotaShare = share(quota);
        long othersGoOn = queue.lastHeld() == 0 ? lease : Math.min(queue.lastHeld(), lease);
        int room = queue.room(
                since < othersGoOn ? Math.min(concurrency, seen.concurrency) : concurrency,
                since < window ? Math.min(quotaShare, seen.quota) : quotaShare);
        hand(demand, Math.min(room, demand.size()));
    }

    private void hand(Demand demand, int permits) {
        queue.grant(demand, permits);
        if (permits > 0 && permits >= demand.arrivals().size() && queue.queued() > 0) {
            takeTurn();
        }
    }

    private int share(int total) {
        return Math.max(1, total / availability.nodes());
    }

    private int ceilingShare(long left) {
        return (int) ((left + availability.nodes() - 1) / availability.nodes());
    }

    /** Tells the fleet that this node's permits are free. */
    CompletableFuture<?> leave() {
        return availability.isOnline()
                ? availability.call(command(new Demand(0, List.of(), List.of()), 1, List.of()))
                : Futures.DONE;
    }

    private Command command(Demand demand, int most, List<Grant> report) {
        ServerClock clock = availability.commands().clock(ledger.partition());
        // Long enough for every node that has something to report to take a turn.
        long quiet = (quota > 0 ? Math.max(IDLE, lease / 4) : lease / 4) + POLL;
        String arrivals = demand.arrivals().stream()
                .map(arrival -> Long.toString(clock.at(arrival)))
                .collect(Collectors.joining(" "));
        Command command = Command.withDeadline(Script.BUDGET, ledger.partition())
                .key(ledger.key())
                .key(ledger.key() + ":quota")
                .with(upstream, availability.node(), turns.incrementAndGet(), epoch, RedisAvailability.token())
                .with(quiet / 1000, lease / 1000, limits.concurrency(), quota, window / 1000, demand.running(), most)
                .with(arrivals, demand.spares().size(), queue.nextGrantId());
        report.forEach(grant -> command.with(grant.id(), clock.at(grant.at())));
        return command;
    }
}
