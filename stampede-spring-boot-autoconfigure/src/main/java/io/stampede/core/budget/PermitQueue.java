package io.stampede.core.budget;

import io.stampede.core.budget.Budget.Permit;
import io.stampede.core.budget.Budget.Priority;
import io.stampede.core.concurrent.Time;
import io.stampede.core.policy.Limits;
import io.stampede.core.policy.Rate;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * One node's side of a budget: which loads wait, how many run, and when their permits were granted. It does not decide
 * how many permits there are. The budget's {@link Allowance} does, in rounds: it takes the {@link #demand}, works out how
 * much of that can be met, and calls {@link #grant}. One round runs at a time.
 *
 * <p>The monitor covers all state. Futures are completed outside it.
 */
@SuppressWarnings("CollectionUndefinedEquality") // requests are compared by identity
public final class PermitQueue {

    /**
     * What this node asks for in one round.
     *
     * @param arrivals when each of the first callers in the queue began their call
     * @param spares the requests for a spare permit. They do not queue, so this round must grant or refuse them.
     */
    public record Demand(int running, List<Long> arrivals, List<QueuedRequest> spares) {
        public int size() {
            return arrivals.size() + spares.size();
        }

        /** The first so many requests. */
        public Demand atMost(int most) {
            int callers = Math.min(most, arrivals.size());
            return new Demand(
                    running, arrivals.subList(0, callers), spares.subList(0, Math.min(most - callers, spares.size())));
        }
    }

    /** A permit that counts against the quota. Ids rise by one from each to the next. */
    public record IssuedPermit(long id, long at) {}

    public record QueuedRequest(Priority priority, long arrival, long id, CompletableFuture<Optional<Permit>> future) {}

    private final Limits limits;
    private final Time time;
    private final Runnable onChange;
    private final UnaryOperator<Permit> decorator;
    private final TreeSet<QueuedRequest> waiters = new TreeSet<>(Comparator.comparing(QueuedRequest::priority)
            .thenComparingLong(QueuedRequest::arrival)
            .thenComparingLong(QueuedRequest::id));
    private final Set<QueuedRequest> spares = new LinkedHashSet<>();
    private final Deque<IssuedPermit> grants = new ArrayDeque<>();
    private final Deque<IssuedPermit> reloadGrants = new ArrayDeque<>();
    private long requestIds;

    // The latest round covers the requests with an id below this. Each future completes when its round has granted.
    private long idsInRound;
    private CompletableFuture<Boolean> latestRound = CompletableFuture.completedFuture(true);
    private CompletableFuture<Boolean> nextRound = new CompletableFuture<>();

    private long grantIds;
    private int running;
    private int reloading;
    private long lastHeld;

    // What the allowance has let this queue {@link #keep}.
    private int kept;
    private long keptForArrivalsBefore;

    /**
     * @param onChange is called when a request or a release makes a new round worthwhile
     * @param decorator is given each permit as it is handed out, outside the monitor
     */
    PermitQueue(Limits limits, Time time, Runnable onChange, UnaryOperator<Permit> decorator) {
        this.decorator = decorator;
        this.limits = limits;
        this.time = time;
        this.onChange = onChange;
    }

    CompletableFuture<Optional<Permit>> join(Priority priority, long arrival) {
        QueuedRequest waiter;
        synchronized (this) {
            waiter = new QueuedRequest(priority, arrival, requestIds++, new CompletableFuture<>());
            waiters.add(waiter);
        }
        waiter.future.whenComplete((permit, withdrawn) -> leave(waiter));
        return announce(waiter.future);
    }

    private synchronized void leave(QueuedRequest waiter) {
        waiters.remove(waiter);
    }

    /** @param limit the concurrency in force, which so many nodes share */
    CompletableFuture<Optional<Permit>> askForSpare(Priority priority, int limit, int nodes) {
        CompletableFuture<Optional<Permit>> future = new CompletableFuture<>();
        synchronized (this) {
            boolean busy = !waiters.isEmpty() || running >= limits.concurrency();
            if (busy || (priority == Priority.RELOAD && reloadsHaveHalf(limit, nodes))) {
                return CompletableFuture.completedFuture(Optional.empty());
            }
            spares.add(new QueuedRequest(priority, 0, requestIds++, future));
        }
        return announce(future);
    }

    /** Half of a share of one is one. */
    private boolean reloadsHaveHalf(int limit, int nodes) {
        forgetOldGrants();
        Rate rate = limits.rate();
        long asking = spares.stream()
                .filter(spare -> spare.priority == Priority.RELOAD)
                .count();
        return asking + reloading >= Math.max(1, limit / nodes / 2)
                || (rate != null && asking + reloadGrants.size() >= Math.max(1, rate.loads() / nodes / 2));
    }

    /**
     * Takes a permit at once, with no round, if fewer than {@code most} are held. It counts against no quota.
     *
     * @param passesQueue whether to take it even though callers are waiting
     */
    Optional<Permit> takeNow(int most, boolean passesQueue) {
        Permit permit = new HeldPermit(time.now(), false);
        synchronized (this) {
            if (running >= most || !(passesQueue || waiters.isEmpty())) {
                return Optional.empty();
            }
            running++;
        }
        try {
            return Optional.of(decorator.apply(permit));
        } catch (Throwable thrown) {
            permit.release();
            throw thrown;
        }
    }

    /** When the first caller in the queue began their call, or 0 if nobody waits. */
    synchronized long oldestArrival() {
        return waiters.isEmpty() ? 0 : waiters.first().arrival;
    }

    synchronized int queuedWithConnection() {
        return waiters.headSet(new QueuedRequest(Priority.CALLER, Long.MIN_VALUE, -1, new CompletableFuture<>()))
                .size();
    }

    /** Asks for a round. If that throws, the caller never gets their request, so it is withdrawn here. */
    private CompletableFuture<Optional<Permit>> announce(CompletableFuture<Optional<Permit>> request) {
        try {
            onChange.run();
            return request;
        } catch (Throwable thrown) {
            Budget.giveUp(request);
            throw thrown;
        }
    }

    /** The allowance may report the demand to others, so the queue keeps no more permits than it names as running. */
    public synchronized Demand demand(int mostArrivals) {
        kept = Math.min(kept, running);
        idsInRound = requestIds;
        latestRound = nextRound;
        nextRound = new CompletableFuture<>();
        return new Demand(
                running,
                waiters.stream().limit(mostArrivals).map(QueuedRequest::arrival).toList(),
                List.copyOf(spares));
    }

    /**
     * Hands out permits, first to the queue and then to the requests for a spare one. If there were too few for the
     * queue, the callers beyond its maximum length are refused.
     */
    public void grant(Demand demand, int permits) {
        List<QueuedRequest> served = new ArrayList<>();
        List<QueuedRequest> refused = new ArrayList<>();
        long now = time.now();
        CompletableFuture<Boolean> round;
        synchronized (this) {
            round = latestRound;
            while (served.size() < permits && !waiters.isEmpty()) {
                served.add(waiters.pollFirst());
            }
            demand.spares.forEach(spares::remove);
            demand.spares.forEach(spare -> (served.size() < permits ? served : refused).add(spare));
            while (permits < demand.arrivals.size() && waiters.size() > limits.queue()) {
                refused.add(waiters.pollLast());
            }
            running += served.size();
            for (int i = 0; i < permits && limits.rate() != null; i++) {
                grants.add(new IssuedPermit(grantIds++, now));
            }
            for (QueuedRequest request : served) {
                if (request.priority == Priority.RELOAD) {
                    reloading++;
                    if (limits.rate() != null) {
                        reloadGrants.add(grants.getLast());
                    }
                }
            }
            forgetOldGrants();
        }
        refused.forEach(request -> request.future.complete(Optional.empty()));
        served.forEach(request -> serve(request, now));
        round.complete(true);
    }

    synchronized CompletableFuture<Boolean> requestsConsidered() {
        return (requestIds > idsInRound ? nextRound : latestRound).copy();
    }

    private void serve(QueuedRequest request, long now) {
        Permit permit = decorator.apply(new HeldPermit(now, request.priority == Priority.RELOAD));
        if (!request.future.complete(Optional.of(permit))) {
            permit.release();
        }
    }

    /** Lets {@link #handOver} fill up to so many permits, for callers who arrived before this time. */
    public synchronized void keep(int permits, long arrivalsBefore) {
        kept = permits;
        keptForArrivalsBefore = arrivalsBefore;
    }

    /** Passes the kept permits that are free to the first callers in the queue. It needs no round, and ignores the quota. */
    public void handOver() {
        for (QueuedRequest next = nextForKeptPermit(); next != null; next = nextForKeptPermit()) {
            serve(next, time.now());
        }
    }

    private synchronized @Nullable QueuedRequest nextForKeptPermit() {
        if (running >= kept || waiters.isEmpty() || waiters.first().arrival >= keptForArrivalsBefore) {
            return null;
        }
        running++;
        return waiters.pollFirst();
    }

    /** Counts one load against the quota without granting a permit, unless so many count already. */
    synchronized boolean countAgainst(int quota) {
        forgetOldGrants();
        return grants.size() < quota && grants.add(new IssuedPermit(grantIds++, time.now()));
    }

    private final class HeldPermit implements Permit {

        private final long grantedAt;
        private final boolean reload;
        private boolean released;

        HeldPermit(long grantedAt, boolean reload) {
            this.reload = reload;
            this.grantedAt = grantedAt;
        }

        @Override
        public void release() {
            synchronized (PermitQueue.this) {
                if (!released) {
                    released = true;
                    running--;
                    reloading -= reload ? 1 : 0;
                    lastHeld = time.now() - grantedAt;
                }
            }
            // A second call asks for a round too, because the first may have thrown before it could.
            onChange.run();
        }
    }

    /** How many more permits this node could grant, if it had this concurrency and this quota all to itself. */
    public synchronized int room(int concurrency, int quota) {
        forgetOldGrants();
        int room = concurrency - running;
        return Math.max(0, limits.rate() == null ? room : Math.min(room, quota - grants.size()));
    }

    /** The oldest permits, from this id on, that still count against the quota. */
    public synchronized List<IssuedPermit> recentGrants(long from, int most) {
        forgetOldGrants();
        Deque<IssuedPermit> recent = new ArrayDeque<>();
        Iterator<IssuedPermit> newestFirst = grants.descendingIterator();
        for (long left = grantIds - from; left > 0 && newestFirst.hasNext(); left--) {
            recent.addFirst(newestFirst.next());
        }
        return recent.stream().limit(most).toList();
    }

    /** How long until the oldest permit stops counting against the quota; 0 if none counts. */
    synchronized long untilQuotaGrows() {
        Rate rate = limits.rate();
        IssuedPermit oldest = grants.peek();
        return rate == null || oldest == null ? 0 : Math.max(1, oldest.at + rate.windowNanos() - time.now());
    }

    public synchronized long nextGrantId() {
        return grantIds;
    }

    private void forgetOldGrants() {
        Rate rate = limits.rate();
        while (rate != null && !grants.isEmpty() && time.now() - grants.element().at >= rate.windowNanos()) {
            if (grants.remove().equals(reloadGrants.peek())) {
                reloadGrants.remove();
            }
        }
    }

    public synchronized int running() {
        return running;
    }

    public synchronized int queued() {
        return waiters.size();
    }

    /** How long the permit that was last released had been held, in nanoseconds. */
    public synchronized long lastHeld() {
        return lastHeld;
    }
}
