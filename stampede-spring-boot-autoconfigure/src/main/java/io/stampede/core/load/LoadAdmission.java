package io.stampede.core.load;

import io.stampede.core.budget.Budget;
import io.stampede.core.budget.Budget.Permit;
import io.stampede.core.budget.Budget.Priority;
import io.stampede.core.budget.SharedPermit;
import io.stampede.core.cache.EngineContext;
import io.stampede.core.cache.NamedCache;
import io.stampede.core.cache.TypedCache;
import io.stampede.core.cache.Upstream;
import io.stampede.core.concurrent.Futures;
import io.stampede.core.concurrent.Time;
import io.stampede.core.concurrent.WaitStrategy;
import io.stampede.core.load.Outcome.Failed;
import io.stampede.core.load.Outcome.Signal;
import io.stampede.core.store.Count;
import io.stampede.core.store.Store.Admission;
import io.stampede.core.store.Store.Claim;
import io.stampede.core.store.Store.Need;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Gets a {@link FlightGroup} the right to load: a ticket for each key, which in {@code LEASE} comes with the lease, and
 * one permit if the cache has a budget. It then hands the admitted flights to a {@link LoadExecution}, and finishes the
 * others.
 *
 * <p>With a budget the keys are claimed twice. The first claim only reserves them, so that one node of the fleet queues
 * for each. The second claim takes the tickets once the permit has come, so that an eviction during the wait in the queue
 * does not waste the load. With a distant Redis that claim would take up most of the permit's time, so there the first
 * claim takes the tickets, and is the only one. An automatic limit {@linkplain Upstream#reservesKeys makes only the second}.
 */
final class LoadAdmission {

    /** How long a key is left unrefreshed after its refresh found another node loading, or found no permit. */
    private static final long REFRESH_PAUSE = Duration.ofMillis(50).toNanos();

    /**
     * A call may queue with a ticket for this part of {@code max-wait}, and then starts again with a reservation. Only a
     * reservation gives way to a nested load on another node, whose outer load may hold the permit that this call needs.
     */
    private static final int EARLY_TICKET_DIVISOR = 8;

    private enum ClaimKind {
        RESERVATION,
        /** A ticket that is taken before the wait for a permit. */
        EARLY_TICKET,
        TICKET
    }

    private final TypedCache typedCache;
    private final NamedCache cache;
    private final ReadRequest request;
    private final @Nullable LoadContext parent;
    private final long arrival;
    private final FlightGroup group;
    private final Time time;

    /** The group's flights that have not been turned away. */
    private List<Flight> flights = List.of();

    private Permit permit = () -> {};
    private volatile boolean foundNoSparePermit;

    /** See {@link TransactionRules#snapshotTime}. It is that of the last claim. */
    private @Nullable Long snapshotTime;

    /**
     * @param parent the running load that waits for this one, and that may lend its permit
     * @param arrival when the call began, which is its place in the budget's queue
     */
    LoadAdmission(
            TypedCache typedCache, ReadRequest request, @Nullable LoadContext parent, long arrival, FlightGroup group) {
        this.typedCache = typedCache;
        this.request = request;
        this.parent = parent;
        this.arrival = arrival;
        this.group = group;
        cache = typedCache.cache();
        time = cache.context().time();
    }

    /** Admits and loads the group on one of the refresh threads, or skips it if they are all busy. */
    static void startInBackground(TypedCache typedCache, Loader loader, FlightGroup group) {
        EngineContext context = typedCache.cache().context();
        ReadRequest request = new ReadRequest(List.of(), loader, WaitStrategy.BLOCKING, null, null);
        LoadAdmission admission =
                new LoadAdmission(typedCache, request, null, context.time().now(), group);
        admission.flights = group.flights();
        Supplier<CompletableFuture<?>> load = () -> {
            group.queuesAtLimit = false;
            return admission.admitAndLoad();
        };
        Supplier<CompletableFuture<?>> step = () -> loader.withinLimits(load).thenAccept(ran -> {
            if (!ran) {
                admission.skipRefresh();
            }
        });
        try {
            context.refreshes().execute(() -> group.run(step));
        } catch (RejectedExecutionException e) {
            admission.skipRefresh();
        }
    }

    /** This is a step for {@link FlightGroup#run}. The future completes when the result has been stored or held back. */
    CompletableFuture<?> admitAndLoad() {
        flights = group.flights();
        if (parent != null) {
            flights.forEach(parent::awaits);
        }
        return admit().thenCompose(ignored -> {
            if (flights.isEmpty()) {
                group.releasePermit();
                return Futures.DONE;
            }
            return new LoadExecution(typedCache, request, group, flights).run(parent, permit, snapshotTime);
        });
    }

    /** A leader with unsaved changes takes no ticket. They load for themselves, and one of the joiners leads instead. */
    private void turnAwayIfUnsavedChanges() {
        List<Flight> shared = withUnshared(false);
        if (!shared.isEmpty() && request.loader().seesUnsavedChanges()) {
            flights = withUnshared(true);
            typedCache.store().abandon(FlightGroup.ticketsOf(shared), 0);
            shared.forEach(flight -> turnAway(flight, Admission.Verdict.OUTDATED));
        }
    }

    /** A new list of the flights that are unshared, or of those that are not. */
    private List<Flight> withUnshared(boolean unshared) {
        List<Flight> found = new ArrayList<>(flights.size());
        for (Flight flight : flights) {
            if (flight.unshared == unshared) {
                found.add(flight);
            }
        }
        return found;
    }

    private CompletableFuture<Void> admit() {
        turnAwayIfUnsavedChanges();
        if (flights.isEmpty()) {
            return Futures.DONE;
        }
        Upstream upstream = cache.upstream();
        if (upstream == null || borrowFromParent(upstream)) {
            return claim(ClaimKind.TICKET);
        }
        if (!upstream.reservesKeys()) {
            return acquirePermit(upstream, false).thenCompose(ignored -> claim(ClaimKind.TICKET));
        }
        if (takesTicketsEarly()) {
            return claim(ClaimKind.EARLY_TICKET)
                    .thenCompose(ignored -> flights.isEmpty() ? Futures.DONE : acquirePermit(upstream, true))
                    .thenRun(() -> withUnshared(false).forEach(Flight::ticketGranted));
        }
        return claim(ClaimKind.RESERVATION)
                .thenCompose(ignored -> flights.isEmpty() ? Futures.DONE : acquirePermit(upstream, false))
                .thenCompose(ignored -> claim(ClaimKind.TICKET));
    }

    /** {@code lease.min-interval} counts from the ticket, so a cache that has it must take that when the load begins. */
    private boolean takesTicketsEarly() {
        return typedCache.store().hasDistantLeases()
                && queues()
                && timeLeft(true) > 0
                && cache.policy().leaseMinInterval().isZero();
    }

    private boolean queues() {
        return flights.stream().anyMatch(flight -> flight.need == Need.COLD);
    }

    private long timeLeft(boolean hasTickets) {
        return arrival + cache.policy().maxWait().toNanos() / (hasTickets ? EARLY_TICKET_DIVISOR : 1) - time.now();
    }

    private boolean borrowFromParent(Upstream upstream) {
        SharedPermit parents = parent == null ? null : parent.sharedPermit(upstream);
        Optional<Permit> loan = parents == null ? Optional.empty() : parents.lendNow();
        loan.ifPresent(borrowed -> {
            permit = borrowed;
            group.holdPermit(borrowed);
        });
        return loan.isPresent();
    }

    private CompletableFuture<Void> claim(ClaimKind kind) {
        Long began = group.transaction.snapshotTime(request.loader().firstRead());
        snapshotTime = began;
        boolean ready = kind != ClaimKind.RESERVATION;
        List<Flight> claiming = withUnshared(false);
        List<Claim> claims = new ArrayList<>(claiming.size());
        for (Flight flight : claiming) {
            claims.add(new Claim(flight.ticket, flight.seen, flight.need, began, ready, flight.replaces));
        }
        return typedCache.store().admit(claims, request.waitStrategy()).thenAccept(admissions -> {
            List<Flight> admitted = withUnshared(true);
            for (int i = 0; i < claiming.size(); i++) {
                Flight flight = claiming.get(i);
                if (admissions.get(i) != Admission.Verdict.GRANTED) {
                    turnAway(flight, admissions.get(i));
                    continue;
                }
                admitted.add(flight);
                if (kind == ClaimKind.TICKET) {
                    flight.ticketGranted();
                }
            }
            admitted.sort(Comparator.comparingInt(flight -> flight.position));
            flights = admitted;
        });
    }

    private void turnAway(Flight flight, Admission admission) {
        if (admission instanceof Admission.Held held && flight.need != Need.REFRESH) {
            // The other node may only have reserved the key, and be queueing for the permit that an outer load here
            // holds. A claim that comes with that permit passes a reservation, so the callers look again.
            flight.whenAwaitedByLoad(outer -> {
                SharedPermit outers = outer.sharedPermit(cache.upstream());
                if (held.reserved() && outers != null && outers.isFree()) {
                    flight.finish(Signal.RETRY);
                }
            });
            flight.followOtherNode(held.freed());
        } else if (admission instanceof Admission.BackedOff backedOff) {
            flight.keyState.pauseAsFailing(time.now() + backedOff.pause());
            finish(flight, Signal.STALLED, Signal.STALLED);
        } else if (admission instanceof Admission.Denied denied) {
            Failed refused = Failed.rejected(denied.reason(), Count.REJECTED_BY_OUTAGE);
            finish(flight, refused, refused);
        } else {
            if (admission instanceof Admission.Held) {
                flight.keyState.pauseRefreshes(time.now() + REFRESH_PAUSE);
            }
            finish(flight, admission == Admission.Verdict.OUTDATED ? Signal.LOAD_UNSHARED : Signal.RETRY, Signal.RETRY);
        }
    }

    /**
     * A caller with nothing to serve queues for a permit. A caller with a value takes one only if it is free now. A value
     * that is kept for errors does not count as one until the upstream is known to have no room.
     */
    private CompletableFuture<Void> acquirePermit(Upstream upstream, boolean hasTickets) {
        Budget budget = upstream.budget();
        boolean queues = queues()
                || (flights.stream().anyMatch(flight -> flight.need == Need.FALLBACK) && !budget.isKnownLimit());
        CompletableFuture<Optional<Permit>> asked = budget.acquire(priority(queues), arrival);
        group.holdPermit(asked);
        cache.context().telemetry().permitRequested(upstream);
        if (asked.isDone() && asked.join().isPresent()) {
            permit = asked.join().get();
            return Futures.DONE;
        }
        acceptLoans(upstream, asked);
        if (queues && group.transaction.holdsConnection() && budget.automatic() == null) {
            Flights.of(typedCache).blockedLoads().offerLoanTo(upstream, asked);
        }

        CompletableFuture<Optional<Permit>> answer = queues
                ? awaitFirstRound(budget, asked, hasTickets)
                        .thenCompose(ignored -> cache.awaitOthers(
                                request.waitStrategy(), time.within(timeLeft(hasTickets), asked, Optional.empty())))
                : request.waitStrategy().awaitStore(asked);
        return answer.thenAccept(ignored -> {
            // Cancelling fails if the permit came just as the wait ended, and the load then goes ahead after all.
            boolean withdrawn = asked.cancel(false);
            if (withdrawn && hasTickets) {
                finishAll(Signal.RETRY, Signal.RETRY);
            } else if (withdrawn) {
                cache.counts().add(Count.REFUSED_LOAD);
                finishAll(Failed.rejected(cache.waitedTooLong(), Count.REJECTED_BY_WAIT), Signal.RETRY);
            } else if (asked.join().isPresent()) {
                permit = asked.join().get();
            } else if (queues) {
                cache.counts().add(Count.REFUSED_LOAD);
                Failed refused = Failed.rejected(upstream.queueIsFull(), Count.REJECTED_BY_QUEUE);
                finishAll(refused, refused);
            } else {
                skipRefresh();
            }
        });
    }

    /**
     * Even a free permit takes a round trip if the budget spans a fleet. An asynchronous caller waits for that as for any
     * answer of the store, so that they give up their thread only if they really have to queue.
     */
    private CompletableFuture<?> awaitFirstRound(Budget budget, CompletableFuture<?> asked, boolean hasTickets) {
        if (!request.loader().isAsynchronous()) {
            return Futures.DONE;
        }
        CompletableFuture<Object> answered = CompletableFuture.anyOf(asked, budget.requestsConsidered());
        return request.waitStrategy().awaitStore(time.within(timeLeft(hasTickets), answered, false));
    }

    private Priority priority(boolean queues) {
        if (queues) {
            return group.transaction.holdsConnection() ? Priority.CALLER_WITH_CONNECTION : Priority.CALLER;
        }
        if (reloadsOverdue()) {
            return Priority.RELOAD;
        }
        return request.purpose() == ReadRequest.Purpose.KEEP_WARM ? Priority.SPARE : Priority.REFRESH;
    }

    private boolean reloadsOverdue() {
        long now = time.now();
        return flights.stream().allMatch(flight -> flight.need == Need.REFRESH)
                && flights.stream()
                        .anyMatch(flight ->
                                flight.seen != null && typedCache.store().isOverdue(flight.seen, now));
    }

    /** Lets any running load that waits for these flights answer the request with a loan of its own permit. */
    private void acceptLoans(Upstream upstream, CompletableFuture<Optional<Permit>> asked) {
        Consumer<LoadContext> borrow = outer -> {
            SharedPermit outers = outer.sharedPermit(upstream);
            if (outers != null) {
                outers.offerTo(asked);
            }
        };
        flights.forEach(flight -> flight.whenAwaitedByLoad(borrow));
        if (parent != null) {
            borrow.accept(parent);
        }
    }

    boolean foundNoSparePermit() {
        return foundNoSparePermit;
    }

    private void skipRefresh() {
        foundNoSparePermit = true;
        // A key that is kept warm is only put off, and keeps its place in line.
        List<Flight> skipped = request.purpose() == ReadRequest.Purpose.KEEP_WARM ? List.of() : flights;
        for (Flight flight : skipped) {
            cache.counts().add(Count.SKIPPED_REFRESH);
            if (flight.need == Need.REFRESH) {
                flight.keyState.pauseRefreshes(time.now() + REFRESH_PAUSE);
            }
        }
        finishAll(Signal.STALLED, Signal.STALLED);
    }

    private void finishAll(Outcome forLeader, Outcome forJoiners) {
        List<Flight> finishing = flights;
        flights = List.of();
        typedCache.store().abandon(FlightGroup.ticketsOf(finishing), 0);
        finishing.forEach(flight -> finish(flight, forLeader, forJoiners));
    }

    private static void finish(Flight flight, Outcome forLeader, Outcome forJoiners) {
        flight.finish(forJoiners);
        flight.answerLeader(forLeader);
    }
}
