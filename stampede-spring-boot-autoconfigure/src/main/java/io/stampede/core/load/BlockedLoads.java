package io.stampede.core.load;

import io.stampede.core.budget.Budget.Permit;
import io.stampede.core.budget.SharedPermit;
import io.stampede.core.cache.NamedCache;
import io.stampede.core.cache.Transaction;
import io.stampede.core.cache.Upstream;
import io.stampede.core.concurrent.Futures;
import io.stampede.core.concurrent.SerialTask;
import io.stampede.core.concurrent.Time;
import io.stampede.core.concurrent.WaitStrategy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Finds this node's <em>blocked</em> loads, which are waiting for a pooled connection. Callers who hold the connections
 * may in turn be waiting for those loads or for their permits, and then nobody could go on.
 *
 * <p>A blocked load is not using its upstream, so it lends its permit to a queued caller who holds a connection. When the
 * pool gives the load a connection, its thread waits until it has a permit again: its own, or one that another blocked
 * load lends it in exchange.
 *
 * <p>Keeping the last permit for callers who hold a connection would work with any pool, but cannot replace this class.
 * Loads would pass one at a time while the pool is empty, and a holder would wait a second for each blocked load.
 *
 * <p>The class has no lock. Each thread changes only its own entry in the map, and one round of lending runs at a time.
 */
final class BlockedLoads {

    /** A pool does not say when a thread begins to wait, so we look this often while a connection's holder waits. */
    private static final long POLL = Duration.ofMillis(5).toNanos();

    /** Reading a thread's stack pauses the thread, so a load that was not blocked is left alone for this long. */
    private static final long PAUSE = Duration.ofMillis(20).toNanos();

    /** A load whose method is on a thread's stack, inside those that it is nested in. */
    private static final class Running {
        final LoadContext load;
        final NamedCache cache;
        final @Nullable Running outer;
        volatile long nextLook;

        Running(LoadContext load, NamedCache cache, @Nullable Running outer) {
            this.load = load;
            this.cache = cache;
            this.outer = outer;
            nextLook = load.began();
        }
    }

    /** @param counts whether the loan starts a new load, which must then count against the upstream's quota */
    private record LoanRequest(Upstream upstream, CompletableFuture<Optional<Permit>> permit, boolean counts) {}

    /** A caller who holds a connection, and waits for a flight whose leader holds none. */
    private record Joiner(Flight flight, CompletableFuture<Outcome> outcome) {}

    private final ConnectionPools pools;
    private final Time time;
    private final Map<Thread, Running> running = new ConcurrentHashMap<>();
    private final Queue<LoanRequest> requests = new ConcurrentLinkedQueue<>();
    private final Set<Joiner> joiners = ConcurrentHashMap.newKeySet();
    private final SerialTask rounds = new SerialTask(this::lend);
    private final AtomicBoolean polling = new AtomicBoolean();

    BlockedLoads(ConnectionPools pools, Time time) {
        this.pools = pools;
        this.time = time;
    }

    /** Whether the calling thread holds a connection, given the transaction that it is in. */
    boolean holdsConnection(@Nullable Transaction transaction) {
        return transaction != null || pools.isHeldOutsideTransaction();
    }

    /** Calls a load's method on this thread, where it may come to be blocked. */
    <T> T watch(LoadContext load, NamedCache cache, Supplier<T> method) {
        Thread thread = Thread.currentThread();
        Running outer = running.get(thread);
        try {
            running.put(thread, new Running(load, cache, outer));
            return method.get();
        } finally {
            if (outer == null) {
                running.remove(thread);
            } else {
                running.put(thread, outer);
            }
        }
    }

    /** The loads that are blocked now, with those that they are nested in. Only a caller's thread may call this. */
    Set<LoadContext> find() {
        Set<LoadContext> blocked = new HashSet<>();
        if (pools.find() && pools.haveWaiters(this::takePermitsBack)) {
            running.forEach((thread, innermost) -> {
                if (pools.isWaiting(thread)) {
                    chain(innermost).forEach(each -> blocked.add(each.load));
                }
            });
        }
        return blocked;
    }

    /**
     * Ends a connection holder's wait for a flight with {@code RETRY} once its load is blocked, or, while it has no load,
     * once any is. The caller then looks again, and overtakes the flight. Only a caller's thread may call this.
     */
    void endWaitIfBlocked(Flight flight, CompletableFuture<Outcome> wait) {
        if (wait.isDone() || !pools.find()) {
            return;
        }
        Joiner joiner = new Joiner(flight, wait);
        joiners.add(joiner);
        wait.whenComplete((outcome, failure) -> joiners.remove(joiner));
        schedulePoll();
    }

    /** One timer serves all joiners and all requests for a loan, and runs only while there are any. */
    private void schedulePoll() {
        if (polling.compareAndSet(false, true)) {
            time.after(POLL, () -> {
                polling.set(false);
                rounds.request();
                endBlockedWaits();
            });
        }
    }

    private void endBlockedWaits() {
        if (joiners.isEmpty()) {
            return;
        }
        schedulePoll();
        if (!pools.haveWaiters(this::takePermitsBack)) {
            return;
        }
        Map<@Nullable LoadContext, Boolean> blocked = new HashMap<>();
        for (Joiner joiner : joiners) {
            if (joiner.flight.state() != Flight.FlightState.FOLLOWING
                    && blocked.computeIfAbsent(joiner.flight.load(), this::isBlocked)) {
                joiner.outcome.complete(Outcome.Signal.RETRY);
            }
        }
    }

    /** @param load null for any load */
    private boolean isBlocked(@Nullable LoadContext load) {
        for (Map.Entry<Thread, Running> entry : running.entrySet()) {
            Running innermost = entry.getValue();
            if (time.now() - innermost.nextLook >= 0
                    && (load == null || chain(innermost).stream().anyMatch(each -> each.load.equals(load)))) {
                if (pools.isWaiting(entry.getKey())) {
                    return true;
                }
                innermost.nextLook = time.now() + PAUSE;
            }
        }
        return false;
    }

    /** Lets a blocked load answer the request of a caller who holds a connection, unless the budget does so first. */
    void offerLoanTo(Upstream upstream, CompletableFuture<Optional<Permit>> permit) {
        if (!permit.isDone() && pools.find()) {
            enqueue(new LoanRequest(upstream, permit, true));
        }
    }

    private void enqueue(LoanRequest request) {
        requests.add(request);
        rounds.request();
    }

    private CompletableFuture<Void> lend() {
        requests.removeIf(request -> request.permit.isDone());
        if (requests.isEmpty()) {
            return Futures.DONE;
        }
        schedulePoll();
        if (pools.haveWaiters(this::takePermitsBack)) {
            Set<Upstream> exhausted = new HashSet<>();
            for (LoanRequest request : requests) {
                if (!request.permit.isDone() && !exhausted.contains(request.upstream) && !lendTo(request)) {
                    exhausted.add(request.upstream);
                }
            }
        }
        return Futures.DONE;
    }

    private boolean lendTo(LoanRequest request) {
        for (Map.Entry<Thread, Running> entry : running.entrySet()) {
            Running innermost = entry.getValue();
            SharedPermit permit = innermost.load.sharedPermit(request.upstream);
            if (permit == null || time.now() - innermost.nextLook < 0) {
                continue;
            }
            // The loan comes before the look. A thread that gets its connection after the look then finds the loan.
            Optional<Permit> loan = permit.lendWhileBlocked();
            if (loan.isEmpty()) {
                continue;
            }
            boolean blocked = pools.isWaiting(entry.getKey());
            boolean allowed =
                    blocked && (!request.counts || request.upstream.budget().countAgainstRate());
            if (!allowed || !request.permit.complete(loan)) {
                loan.get().release();
            }
            if (allowed) {
                return true;
            }
            innermost.nextLook = time.now() + PAUSE;
        }
        return false;
    }

    /** Runs on each thread that has just got a connection. */
    private void takePermitsBack() {
        for (Running each : chain(running.get(Thread.currentThread()))) {
            Upstream upstream = each.cache.upstream();
            SharedPermit permit = each.load.sharedPermit(upstream);
            CompletableFuture<?> back = permit == null ? Futures.DONE : permit.loanReturned();
            if (upstream == null || permit == null || back.isDone()) {
                continue;
            }
            // The borrower may have needed a connection after all, so waiting only for it could deadlock.
            CompletableFuture<Optional<Permit>> other = new CompletableFuture<>();
            back.thenRun(() -> other.complete(Optional.empty()));
            enqueue(new LoanRequest(upstream, other, false));
            awaitLoan(each.cache, other);
            other.complete(Optional.empty());
            other.join().ifPresent(permit::exchange);
        }
    }

    /** A nested load that has ended waits here, because the load around it goes on with the permit that it had lent. */
    void awaitLoansOf(LoadContext ended, NamedCache cache) {
        if (running.containsKey(Thread.currentThread())) {
            awaitLoan(cache, ended.loansReturned());
        }
    }

    /** A borrower that has hung must not hold up the lender for good. An interrupt ends the wait too, and stays set. */
    private void awaitLoan(NamedCache cache, CompletableFuture<?> loan) {
        if (!loan.isDone()) {
            long limit = cache.policy().loadTimeout().toNanos();
            WaitStrategy.BLOCKING.awaitOthers(time.within(limit, loan.thenApply(ignored -> true), false));
        }
    }

    private static List<Running> chain(@Nullable Running innermost) {
        List<Running> chain = new ArrayList<>();
        for (Running each = innermost; each != null; each = each.outer) {
            chain.add(each);
        }
        return chain;
    }
}
