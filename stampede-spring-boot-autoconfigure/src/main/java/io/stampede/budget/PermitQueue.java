package io.stampede.budget;

import io.stampede.budget.Budget.Permit;
import io.stampede.concurrent.Time;
import io.stampede.policy.Limits;
import io.stampede.policy.Rate;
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
 * how many permits there are. The budget that owns it does, in rounds: it takes the {@link #demand}, works out how much
 * of that can be met, and calls {@link #grant}. The owner runs one round at a time.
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
    public record Demand(int running, List<Long> arrivals, List<CompletableFuture<Optional<Permit>>> spares) {
        public int size() {
            return arrivals.size() + spares.size();
        }
    }

    /** A permit that counts against the quota. Ids rise by one from each to the next. */
    public record Grant(long id, long at) {}

    private record Waiter(long arrival, long id, CompletableFuture<Optional<Permit>> future) {}

    private final Limits limits;
    private final Time time;
    private final Runnable onChange;
    private final UnaryOperator<Permit> decorator;
    private final TreeSet<Waiter> waiters =
            new TreeSet<>(Comparator.comparingLong(Waiter::arrival).thenComparingLong(Waiter::id));
    private final Set<CompletableFuture<Optional<Permit>>> spares = new LinkedHashSet<>();
    private final Deque<Grant> grants = new ArrayDeque<>();
    private long waiterIds;
    private long grantIds;
    private int running;
    private long lastHeld;

    // What the owner has let this queue {@link #keep}.
    private int kept;
    private long keptForArrivalsBefore;

    /** Creates an empty queue. It calls {@code onChange} when a request or a release makes a new round worthwhile. */
    public PermitQueue(Limits limits, Time time, Runnable onChange) {
        this(limits, time, onChange, UnaryOperator.identity());
    }

    /** Creates a queue that passes each permit through {@code decorator}, outside its monitor, as it hands it out. */
    PermitQueue(Limits limits, Time time, Runnable onChange, UnaryOperator<Permit> decorator) {
        this.decorator = decorator;
        this.limits = limits;
        this.time = time;
        this.onChange = onChange;
    }

    public CompletableFuture<Optional<Permit>> join(long arrival) {
        Waiter waiter;
        synchronized (this) {
            waiter = new Waiter(arrival, waiterIds++, new CompletableFuture<>());
            waiters.add(waiter);
        }
        waiter.future.whenComplete((permit, withdrawn) -> leave(waiter));
        return announce(waiter.future);
    }

    private synchronized void leave(Waiter waiter) {
        waiters.remove(waiter);
    }

    public CompletableFuture<Optional<Permit>> askForSpare() {
        CompletableFuture<Optional<Permit>> future = new CompletableFuture<>();
        synchronized (this) {
            if (!waiters.isEmpty() || running >= limits.concurrency()) {
                return CompletableFuture.completedFuture(Optional.empty());
            }
            spares.add(future);
        }
        return announce(future);
    }

    /**
     * Takes a permit at once, with no round, if fewer than {@code most} are held. It counts against no quota.
     *
     * @param passesQueue whether to take it even though callers are waiting
     */
    Optional<Permit> takeNow(int most, boolean passesQueue) {
        Permit permit = new HeldPermit(time.now());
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

    /** How many of the waiting callers began their calls before this time. */
    synchronized int waitingSince(long arrival) {
        return waiters.headSet(new Waiter(arrival, -1, new CompletableFuture<>()))
                .size();
    }

    /** Asks the owner for a round. If that throws, the caller never gets their request, so it is withdrawn here. */
    private CompletableFuture<Optional<Permit>> announce(CompletableFuture<Optional<Permit>> request) {
        try {
            onChange.run();
            return request;
        } catch (Throwable thrown) {
            Budget.giveUp(request);
            throw thrown;
        }
    }

    /** The owner may report the demand to others, so the queue keeps no more permits than it names as running. */
    public synchronized Demand demand(int mostArrivals) {
        kept = Math.min(kept, running);
        return new Demand(
                running,
                waiters.stream().limit(mostArrivals).map(Waiter::arrival).toList(),
                List.copyOf(spares));
    }

    /**
     * Hands out permits, first to the queue and then to the requests for a spare one. If there were too few for the
     * queue, the callers beyond its maximum length are refused.
     */
    public void grant(Demand demand, int permits) {
        List<CompletableFuture<Optional<Permit>>> served = new ArrayList<>();
        List<CompletableFuture<Optional<Permit>>> refused = new ArrayList<>();
        long now = time.now();
        synchronized (this) {
            while (served.size() < permits && !waiters.isEmpty()) {
                served.add(waiters.pollFirst().future);
            }
            demand.spares.forEach(spares::remove);
            demand.spares.forEach(spare -> (served.size() < permits ? served : refused).add(spare));
            while (permits < demand.arrivals.size() && waiters.size() > limits.queue()) {
                refused.add(waiters.pollLast().future);
            }
            running += served.size();
            for (int i = 0; i < permits && limits.rate() != null; i++) {
                grants.add(new Grant(grantIds++, now));
            }
            forgetOldGrants();
        }
        refused.forEach(future -> future.complete(Optional.empty()));
        for (CompletableFuture<Optional<Permit>> future : served) {
            Permit permit = decorator.apply(new HeldPermit(now));
            if (!future.complete(Optional.of(permit))) {
                permit.release();
            }
        }
    }

    /** Lets {@link #handOver} fill up to so many permits, for callers who arrived before this time. */
    public synchronized void keep(int permits, long arrivalsBefore) {
        kept = permits;
        keptForArrivalsBefore = arrivalsBefore;
    }

    /** Passes the kept permits that are free to the first callers in the queue. It needs no round, and ignores the quota. */
    public void handOver() {
        for (Waiter next = nextForKeptPermit(); next != null; next = nextForKeptPermit()) {
            Permit permit = decorator.apply(new HeldPermit(time.now()));
            if (!next.future.complete(Optional.of(permit))) {
                permit.release();
            }
        }
    }

    private synchronized @Nullable Waiter nextForKeptPermit() {
        if (running >= kept || waiters.isEmpty() || waiters.first().arrival >= keptForArrivalsBefore) {
            return null;
        }
        running++;
        return waiters.pollFirst();
    }

    /** Counts one load against the quota without granting a permit, unless so many count already. */
    public synchronized boolean countAgainst(int quota) {
        forgetOldGrants();
        return grants.size() < quota && grants.add(new Grant(grantIds++, time.now()));
    }

    private final class HeldPermit implements Permit {

        private final long grantedAt;
        private boolean released;

        HeldPermit(long grantedAt) {
            this.grantedAt = grantedAt;
        }

        @Override
        public void release() {
            synchronized (PermitQueue.this) {
                if (!released) {
                    released = true;
                    running--;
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
    public synchronized List<Grant> recentGrants(long from, int most) {
        forgetOldGrants();
        Deque<Grant> recent = new ArrayDeque<>();
        Iterator<Grant> newestFirst = grants.descendingIterator();
        for (long left = grantIds - from; left > 0 && newestFirst.hasNext(); left--) {
            recent.addFirst(newestFirst.next());
        }
        return recent.stream().limit(most).toList();
    }

    /** How long until the oldest permit stops counting against the quota; 0 if none counts. */
    synchronized long untilQuotaGrows() {
        Rate rate = limits.rate();
        Grant oldest = grants.peek();
        return rate == null || oldest == null ? 0 : Math.max(1, oldest.at + rate.windowNanos() - time.now());
    }

    public synchronized long nextGrantId() {
        return grantIds;
    }

    private void forgetOldGrants() {
        Rate rate = limits.rate();
        while (rate != null && !grants.isEmpty() && time.now() - grants.element().at >= rate.windowNanos()) {
            grants.remove();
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
