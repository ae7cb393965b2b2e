package io.stampede.redis;

import io.stampede.core.budget.Allowance;
import io.stampede.core.budget.Budget;
import io.stampede.core.budget.PermitQueue;
import io.stampede.core.budget.PermitQueue.Demand;
import io.stampede.core.budget.PermitQueue.IssuedPermit;
import io.stampede.core.concurrent.Futures;
import io.stampede.core.concurrent.Time;
import io.stampede.core.policy.Limits;
import io.stampede.core.policy.Rate;
import io.stampede.redis.client.RedisContext;
import io.stampede.redis.partition.Partition;
import io.stampede.redis.partition.ServerClock;
import io.stampede.redis.protocol.Command;
import io.stampede.redis.protocol.KeyLayout;
import io.stampede.redis.protocol.Reply;
import io.stampede.redis.protocol.Script;
import io.stampede.redis.protocol.Tokens;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;

/**
 * Makes a budget span the fleet. Callers queue on their own node, and the nodes share a <em>ledger</em> in Redis.
 *
 * <p>In a <em>turn</em> at the ledger, a node reports its running loads and its oldest waiters, and is told how many
 * permits it may hand out. It takes a turn when its queue or its loads change, when another node says that a permit
 * is free, and often enough that its report does not expire. A node that is offline, or whose commands have stalled, keeps
 * to its <em>share</em>, which is the budget divided by the number of nodes.
 *
 * <p>A permit that the ledger counts as this node's passes to the next local caller without waiting for a turn, unless
 * a caller on another node came several round trips earlier. Otherwise a distant Redis would leave permits idle.
 *
 * <p>A turn is a round of the budget, so one runs at a time. The monitor covers only changes to the lease.
 */
final class LedgerAllowance implements Allowance {

    private static final int MOST_ARRIVALS = 64;
    private static final int MOST_REPORTED = 1000;
    private static final int NO_LIMIT = 1 << 30;
    private static final int ROUND_TRIPS_OUT_OF_ORDER = 8;
    private static final long POLL = Duration.ofMillis(100).toNanos();
    private static final long IDLE = Duration.ofSeconds(1).toNanos();
    private static final long WHILE_NODE_IS_IDLE = Duration.ofSeconds(15).toNanos();

    /**
     * For so long after an outage or a failed turn this node still keeps to its share, because the ledger may not yet
     * know that others are using theirs.
     */
    private static final long OTHERS_MAY_BE_OFFLINE = Duration.ofSeconds(2).toNanos();

    /**
     * The concurrency and quota that this node could have used at its last turn without taking any from other nodes.
     */
    private record LastSeen(long at, int running, int concurrency, int quota) {}

    private final String upstream;
    private final Limits limits;
    private final int quota;
    private final long window;
    private final RedisContext redis;
    private final Partition partition;
    private final KeyLayout.Location ledger;
    private final Time time;
    private final PermitQueue queue;
    private final Budget budget;
    private final AtomicLong turns = new AtomicLong();
    /** How long the ledger keeps a report. The permits of a node that has died are free again after that. */
    private volatile long lease;

    private volatile long lastTurn;
    private volatile long lastFailedTurn;
    private volatile LastSeen lastSeen;
    /** Names the ledger as last seen. It changes if Redis loses the ledger. */
    private volatile String epoch = "";

    /** The id of the first permit that Redis may not have counted against the quota. */
    private volatile long unreported;

    private volatile CompletableFuture<?> offlineReport = Futures.DONE;
    private volatile CompletableFuture<Reply> awaitedReply = new CompletableFuture<>();

    LedgerAllowance(String upstream, Budget budget, long lease, RedisContext redis, Time time) {
        this.upstream = upstream;
        this.budget = budget;
        this.limits = budget.declared();
        this.lease = lease;
        this.redis = redis;
        this.ledger = redis.layout().ledger(upstream);
        this.partition = redis.partition(ledger.partition());
        this.time = time;
        Rate rate = limits.rate();
        quota = rate == null ? 0 : rate.loads();
        window = rate == null ? 0 : rate.windowNanos();
        queue = budget.queue();
        lastTurn = time.now() - IDLE;
        lastFailedTurn = time.now() - OTHERS_MAY_BE_OFFLINE;
        lastSeen = new LastSeen(time.now(), 0, limits.concurrency(), quota);
    }

    synchronized void shortenLease(long nanos) {
        lease = Math.min(lease, nanos);
    }

    @Override
    public int quota(int declared) {
        return partition.isOnline() ? lastSeen.quota : Math.min(lastSeen.quota, share(declared));
    }

    @Override
    public void queueChanged() {
        if (partition.isOnline() && time.now() - lastSeen.at < lease / 2) {
            queue.handOver();
        }
    }

    /** @param nodeIsIdle whether nobody has used the node lately, so that it takes fewer turns */
    void tick(boolean nodeIsIdle) {
        if (isStalled() && !awaitedReply.isDone()) {
            awaitedReply.completeExceptionally(new TimeoutException("Another command has timed out"));
        }
        boolean callersQueue = queue.queued() > 0;
        boolean busy = callersQueue || queue.running() > 0 || lastSeen.running > 0;
        long whileUnused = nodeIsIdle ? WHILE_NODE_IS_IDLE : IDLE;
        long interval = busy ? Math.min(callersQueue ? POLL : IDLE, lease / 4) : whileUnused;
        if (time.now() - lastTurn >= interval) {
            takeTurn();
        }
    }

    /** Takes a turn. All the requests that come while one turn runs are served by a single further turn. */
    void takeTurn() {
        budget.requestRound();
    }

    @Override
    public CompletableFuture<?> grant(int most) {
        lastTurn = time.now();
        Demand demand = queue.demand(Math.min(Math.min(most, limits.concurrency()) + 1, MOST_ARRIVALS));
        boolean stalled = isStalled();
        if (stalled || !partition.isOnline()) {
            lastFailedTurn = stalled ? lastTurn : lastFailedTurn;
            grantOffline(demand, most);
            // While the fleet recovers, report the running loads, so that nodes which are online allow for them.
            if (partition.isReachable() && offlineReport.isDone()) {
                offlineReport = send(new Demand(queue.running(), List.of(), List.of()), 0);
            }
            return Futures.DONE;
        }
        int ownShare = othersMayBeOffline() ? queue.room(share(limits.concurrency()), share(quota)) : NO_LIMIT;
        awaitedReply = send(demand.atMost(most), ownShare).copy();
        return awaitedReply
                .handle((reply, failure) -> {
                    if (failure == null) {
                        grant(demand, reply);
                    } else {
                        lastFailedTurn = time.now();
                        grantOffline(demand, most);
                    }
                    return true;
                })
                .thenAccept(ignored -> {});
    }

    private boolean isStalled() {
        return redis.partition(ledger.partition()).isStalled();
    }

    private boolean othersMayBeOffline() {
        return partition.recoveredWithin(OTHERS_MAY_BE_OFFLINE) || time.now() - lastFailedTurn < OTHERS_MAY_BE_OFFLINE;
    }

    /**
     * Sends a turn, with the recent permits that Redis may not have counted against the quota, such as those handed out
     * offline. A new ledger knows of none, so all are then reported again.
     */
    private CompletableFuture<Reply> send(Demand demand, int most) {
        List<IssuedPermit> report = queue.recentGrants(unreported, MOST_REPORTED);
        return redis.commands().call(command(demand, most, report)).thenApply(reply -> {
            String seen = reply.text();
            boolean newLedger = !seen.equals(epoch);
            epoch = seen;
            if (newLedger || !report.isEmpty()) {
                unreported = newLedger ? 0 : report.get(report.size() - 1).id() + 1;
            }
            if (newLedger || report.size() == MOST_REPORTED) {
                takeTurn();
            }
            return reply;
        });
    }

    private void grant(Demand demand, Reply reply) {
        int granted = (int) reply.number();
        // If this process was paused for longer than its lease, the ledger has given these permits to other nodes.
        boolean stale = time.now() - reply.sent() > lease;
        handOut(demand, stale ? 0 : granted);
        lastSeen = new LastSeen(
                reply.sent(),
                demand.running() + granted,
                demand.running() + granted + ceilingShare(reply.number()),
                quota - queue.room(Integer.MAX_VALUE, quota) + ceilingShare(reply.number()));
        int ours = (int) reply.number();
        long othersFirstArrival = reply.sent() - reply.nanos();
        // Only the ledger can count a permit against the quota, or knows when this node may exceed its share again.
        boolean keeps = !stale && quota == 0 && !othersMayBeOffline();
        long roundTrip = redis.partition(ledger.partition()).clock().roundTrip();
        queue.keep(keeps ? ours : 0, othersFirstArrival + ROUND_TRIPS_OUT_OF_ORDER * roundTrip);
        queue.handOver();
    }

    /**
     * Hands out permits from this node's share. At first it also keeps to what was free at its last turn, because other
     * nodes may have had more than their shares. Their loads are taken to last as long as ours do, and the quota that
     * they used stays used for one window. If only this node's commands have stalled, the others still use the ledger, so
     * it never takes more than was free.
     */
    private void grantOffline(Demand demand, int most) {
        queue.keep(0, 0);
        LastSeen seen = lastSeen;
        long since = time.now() - seen.at;
        int concurrency = share(limits.concurrency());
        int quotaShare = share(quota);
        long othersGoOn = queue.lastHeld() == 0 ? lease : Math.min(queue.lastHeld(), lease);
        boolean othersUseLedger = isStalled() && partition.isOnline() && !partition.missedHeartbeat();
        int room = queue.room(
                since < othersGoOn || othersUseLedger ? Math.min(concurrency, seen.concurrency) : concurrency,
                since < window ? Math.min(quotaShare, seen.quota) : quotaShare);
        handOut(demand, Math.min(room, demand.atMost(most).size()));
    }

    private void handOut(Demand demand, int permits) {
        queue.grant(demand, permits);
        if (permits > 0 && permits >= demand.arrivals().size() && queue.queued() > 0) {
            takeTurn();
        }
    }

    private int share(int total) {
        return Math.max(1, total / partition.nodes());
    }

    private int ceilingShare(long left) {
        return (int) ((left + partition.nodes() - 1) / partition.nodes());
    }

    /** Tells the fleet that this node's permits are free. */
    CompletableFuture<?> leave() {
        queue.keep(0, 0);
        return partition.isOnline()
                ? redis.commands().call(command(new Demand(0, List.of(), List.of()), 1, List.of()))
                : Futures.DONE;
    }

    private Command command(Demand demand, int most, List<IssuedPermit> report) {
        ServerClock clock = redis.partition(ledger.partition()).clock();
        // If Redis has lost the ledger, it grants nothing for this long, so that every busy node can report first.
        long quiet = (quota > 0 ? Math.max(IDLE, lease / 4) : lease / 4) + POLL;
        String arrivals = demand.arrivals().stream()
                .map(arrival -> Long.toString(clock.at(arrival)))
                .collect(Collectors.joining(" "));
        Command command = Command.withDeadline(Script.BUDGET, ledger.partition())
                .key(ledger.key())
                .touching("u:" + upstream + ":quota")
                .with(upstream, redis.node(), turns.incrementAndGet(), epoch, Tokens.random())
                .with(quiet / 1000, lease / 1000, limits.concurrency(), quota, window / 1000, demand.running(), most)
                .with(arrivals, demand.spares().size(), queue.nextGrantId());
        report.forEach(grant -> command.with(grant.id(), clock.at(grant.at())));
        return command;
    }
}
