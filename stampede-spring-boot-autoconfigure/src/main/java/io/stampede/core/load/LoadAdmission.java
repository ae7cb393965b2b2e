package io.stampede.core.load;

import io.stampede.core.budget.Budget.Permit;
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
import io.stampede.core.store.SmallLists;
import io.stampede.core.store.Store.Admission;
import io.stampede.core.store.Store.Claim;
import io.stampede.core.store.Store.Need;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Gets a {@link FlightGroup} the right to load: a ticket for each key, which in {@code LEASE} comes with the lease, and
 * a {@linkplain PermitRequest permit} if the cache has a budget. It then hands the admitted flights to a
 * {@link LoadExecution}, and finishes the others.
 *
 * <p>With a budget the keys are claimed twice. The first claim only reserves them, so that one node of the fleet queues
 * for each. The second claim takes the tickets once the permit has come, so that an eviction during the wait in the queue
 * does not waste the load. With a distant Redis that claim would take up most of the permit's time, so there the first
 * claim takes the tickets, and is the only one. An automatic limit {@linkplain Upstream#reservesKeys makes only the second}.
 */
final class LoadAdmission {

    /** How long a key is left unrefreshed after its refresh found another node loading, or found no permit. */
    private static final long REFRESH_PAUSE = Duration.ofMillis(50).toNanos();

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
    private final FlightGroup group;
    private final Time time;

    /** Null if the cache has no budget. */
    private final @Nullable PermitRequest permits;

    /** The group's flights that have not been turned away. */
    private List<Flight> flights = List.of();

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
        this.group = group;
        cache = typedCache.cache();
        time = cache.context().time();
        Upstream upstream = cache.upstream();
        permits = upstream == null ? null : new PermitRequest(typedCache, upstream, request, parent, arrival, group);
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
        turnAwayIfUnsavedChanges();
        return Futures.then(admit(), ignored -> {
            if (flights.isEmpty()) {
                group.releasePermit();
                return Futures.DONE;
            }
            Permit permit = permits == null ? Permit.NONE : permits.permit();
            return new LoadExecution(typedCache, request, group, flights, parent, permit).run(snapshotTime);
        });
    }

    /** A leader with unsaved changes takes no ticket. They load for themselves, and one of the joiners leads instead. */
    private void turnAwayIfUnsavedChanges() {
        List<Flight> shared = FlightGroup.shared(flights);
        if (!shared.isEmpty() && request.loader().seesUnsavedChanges()) {
            flights = SmallLists.filter(flights, flight -> flight.unshared);
            typedCache.store().abandon(FlightGroup.ticketsOf(shared), 0);
            shared.forEach(flight -> turnAway(flight, Admission.Verdict.OUTDATED));
        }
    }

    private CompletableFuture<Void> admit() {
        if (flights.isEmpty()) {
            return Futures.DONE;
        }
        PermitRequest needed = permits;
        if (needed == null || needed.borrowFromParent()) {
            return claim(ClaimKind.TICKET);
        }
        if (!upstream().reservesKeys()) {
            return acquirePermit(needed, false).thenCompose(ignored -> claim(ClaimKind.TICKET));
        }
        // lease.min-interval counts from the ticket, so a cache that has it must take that when the load begins.
        if (typedCache.store().hasDistantLeases()
                && needed.mayQueueWithTickets(flights)
                && cache.policy().leaseMinInterval().isZero()) {
            return claim(ClaimKind.EARLY_TICKET)
                    .thenCompose(ignored -> acquirePermit(needed, true))
                    .thenRun(() -> FlightGroup.shared(flights).forEach(Flight::ticketGranted));
        }
        return claim(ClaimKind.RESERVATION)
                .thenCompose(ignored -> acquirePermit(needed, false))
                .thenCompose(ignored -> claim(ClaimKind.TICKET));
    }

    private Upstream upstream() {
        return Objects.requireNonNull(cache.upstream());
    }

    private CompletableFuture<Void> claim(ClaimKind kind) {
        Long began = group.transaction.snapshotTime(request.loader().firstRead());
        snapshotTime = began;
        boolean ready = kind != ClaimKind.RESERVATION;
        List<Flight> claiming = FlightGroup.shared(flights);
        List<Claim> claims = SmallLists.map(
                claiming, flight -> new Claim(flight.ticket, flight.seen, flight.need, began, ready, flight.replaces));
        return Futures.then(typedCache.store().admit(claims, request.waitStrategy()), admissions -> {
            Iterator<Admission> answers = admissions.iterator();
            flights = SmallLists.filter(flights, flight -> flight.unshared || goesOn(flight, answers.next(), kind));
            return Futures.DONE;
        });
    }

    /** Acts on the store's answer to a flight's claim, and returns whether that was granted. */
    private boolean goesOn(Flight flight, Admission admission, ClaimKind kind) {
        if (admission != Admission.Verdict.GRANTED) {
            turnAway(flight, admission);
        } else if (kind == ClaimKind.TICKET) {
            flight.ticketGranted();
        }
        return admission == Admission.Verdict.GRANTED;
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

    private CompletableFuture<Void> acquirePermit(PermitRequest needed, boolean hasTickets) {
        if (flights.isEmpty()) {
            return Futures.DONE;
        }
        return needed.acquire(flights, hasTickets).thenAccept(answer -> {
            if (answer == PermitRequest.PermitResult.TIMED_OUT && hasTickets) {
                finishAll(Signal.RETRY, Signal.RETRY);
            } else if (answer == PermitRequest.PermitResult.TIMED_OUT) {
                cache.counts().add(Count.REFUSED_LOAD);
                finishAll(Failed.rejected(cache.waitedTooLong(), Count.REJECTED_BY_WAIT), Signal.RETRY);
            } else if (answer == PermitRequest.PermitResult.QUEUE_FULL) {
                cache.counts().add(Count.REFUSED_LOAD);
                Failed refused = Failed.rejected(upstream().queueIsFull(), Count.REJECTED_BY_QUEUE);
                finishAll(refused, refused);
            } else if (answer == PermitRequest.PermitResult.NONE_SPARE) {
                skipRefresh();
            }
        });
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
