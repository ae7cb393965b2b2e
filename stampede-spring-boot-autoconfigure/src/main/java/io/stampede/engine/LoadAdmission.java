package io.stampede.engine;

import io.stampede.budget.Budget;
import io.stampede.budget.Budget.Permit;
import io.stampede.budget.SharedPermit;
import io.stampede.concurrent.Futures;
import io.stampede.concurrent.Time;
import io.stampede.concurrent.WaitStrategy;
import io.stampede.engine.Outcome.Failed;
import io.stampede.engine.Outcome.Signal;
import io.stampede.store.Count;
import io.stampede.store.Store.Admission;
import io.stampede.store.Store.Claim;
import io.stampede.store.Store.Need;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Gets the flights that one caller leads their tickets and one permit, then hands them to a {@link LoadExecution}. Whatever
 * happens, every flight lands and the permit is released.
 *
 * <p>With a budget the keys are claimed twice. The first claim reserves them, so that one node queues for each. The
 * second, with the permit in hand, takes the tickets, so that an eviction during the wait wastes no load.
 */
final class LoadAdmission {

    /** How long a key's refresh rests after finding another node at work, or no permit. */
    private static final long REST = Duration.ofMillis(50).toNanos();

    private final TypedCache typedCache;
    private final NamedCache cache;
    private final ReadRequest request;
    private final @Nullable LoadContext parent;
    private final long arrival;
    private final Time time;

    /** The flights that are still on their way to a load. */
    private List<Flight> flights;

    private Permit permit = () -> {};

    LoadAdmission(
            TypedCache typedCache,
            ReadRequest request,
            @Nullable LoadContext parent,
            long arrival,
            List<Flight> flights) {
        this.typedCache = typedCache;
        this.request = request;
        this.parent = parent;
        this.arrival = arrival;
        this.flights = flights;
        cache = typedCache.cache();
        time = cache.context().time();
    }

    static void inBackground(TypedCache typedCache, Loader loader, List<Flight> flights) {
        EngineContext context = typedCache.cache().context();
        ReadRequest request = new ReadRequest(List.of(), loader, WaitStrategy.BLOCKING, null, null);
        LoadAdmission lead =
                new LoadAdmission(typedCache, request, null, context.time().now(), flights);
        try {
            context.refreshes().execute(lead::run);
        } catch (RejectedExecutionException e) {
            lead.skip();
        }
    }

    void run() {
        if (parent != null) {
            flights.forEach(parent::awaits);
        }
        Futures.attempt(this::prepare).whenComplete((ignored, failure) -> {
            if (failure != null) {
                dropAll(new Failed(Futures.unwrap(failure)), Signal.RETRY);
            }
            if (flights.isEmpty()) {
                permit.release();
            } else {
                new LoadExecution(typedCache, request, flights).load(parent, permit);
            }
        });
    }

    private CompletableFuture<Void> prepare() {
        Upstream upstream = cache.upstream();
        SharedPermit sharedPermit = parent == null ? null : parent.sharedPermit(upstream);
        Optional<Permit> loan = sharedPermit == null ? Optional.empty() : sharedPermit.lendNow();
        if (upstream == null || loan.isPresent()) {
            loan.ifPresent(borrowed -> permit = borrowed);
            return claim(true);
        }
        return claim(false)
                .thenCompose(ignored -> flights.isEmpty() ? Futures.DONE : spend(upstream))
                .thenCompose(ignored -> claim(true));
    }

    private CompletableFuture<Void> claim(boolean ready) {
        Transaction transaction = request.transaction();
        Long began = transaction == null ? null : transaction.began();
        List<Flight> claiming = flights.stream().filter(flight -> !flight.alone).toList();
        List<Claim> claims = claiming.stream()
                .map(flight -> new Claim(flight.ticket, flight.seen, flight.need, began, ready, flight.replaces))
                .toList();
        return typedCache.store().admit(claims, request.waitStrategy()).thenAccept(admissions -> {
            List<Flight> kept = new ArrayList<>(
                    flights.stream().filter(flight -> flight.alone).toList());
            for (int i = 0; i < claiming.size(); i++) {
                Flight flight = claiming.get(i);
                if (admissions.get(i) != Admission.Verdict.GRANTED) {
                    turnedAway(flight, admissions.get(i));
                    continue;
                }
                kept.add(flight);
                if (ready) {
                    typedCache.flights().ticketed(flight);
                }
            }
            kept.sort((one, other) -> one.position - other.position);
            flights = kept;
        });
    }

    private void turnedAway(Flight flight, Admission admission) {
        if (admission instanceof Admission.Held held && flight.need != Need.REFRESH) {
            Runnable lookAgain = () -> typedCache.flights().land(flight, Signal.RETRY);
            // A waiter with a permit to lend could pass the other node's reservation.
            flight.borrower = waiter -> {
                SharedPermit sharedPermit = waiter.sharedPermit(cache.upstream());
                if (held.reserved() && sharedPermit != null && sharedPermit.isFree()) {
                    lookAgain.run();
                }
            };
            flight.own.complete(Signal.FOLLOW);
            held.freed().thenRun(lookAgain);
        } else if (admission instanceof Admission.BackedOff backedOff) {
            flight.keyState.pause(time.now() + backedOff.pause(), true);
            drop(flight, Signal.STALLED, Signal.STALLED);
        } else if (admission instanceof Admission.Denied denied) {
            drop(flight, new Failed(denied.reason()), new Failed(denied.reason()));
        } else {
            if (admission instanceof Admission.Held) {
                flight.keyState.pause(time.now() + REST, false);
            }
            drop(flight, admission == Admission.Verdict.OUTDATED ? Signal.ALONE : Signal.RETRY, Signal.RETRY);
        }
    }

    /** Only callers with nothing to serve queue. */
    private CompletableFuture<Void> spend(Upstream upstream) {
        boolean queues = flights.stream().anyMatch(flight -> flight.need == Need.COLD);
        long began = time.now();
        Budget budget = upstream.budget();
        CompletableFuture<Optional<Permit>> asked = queues ? budget.acquire(arrival) : budget.acquireSpare();
        upstream.noteDemand();
        Consumer<LoadContext> borrower = waiter -> {
            SharedPermit sharedPermit = waiter.sharedPermit(upstream);
            if (sharedPermit != null) {
                sharedPermit.offerTo(asked);
            }
        };
        flights.forEach(flight -> flight.borrower = borrower);
        if (parent != null) {
            borrower.accept(parent);
        }
        CompletableFuture<Optional<Permit>> answer = queues
                ? request.waitStrategy()
                        .awaitOthers(time.within(
                                arrival + cache.policy().maxWait().toNanos() - began, asked, Optional.empty()))
                : request.waitStrategy().awaitStore(asked);
        return answer.whenComplete((ignored, failure) -> {
                    // A permit that came just as the wait ended is taken all the same, so that it is released.
                    if (!asked.cancel(false)) {
                        asked.join().ifPresent(granted -> permit = granted);
                    }
                    if (queues) {
                        cache.context().telemetry().waited(cache, time.now() - began);
                    }
                })
                .thenAccept(ignored -> {
                    if (asked.isCancelled()) {
                        upstream.countRejected();
                        dropAll(new Failed(cache.waitedTooLong()), Signal.RETRY);
                    } else if (asked.join().isEmpty() && queues) {
                        upstream.countRejected();
                        Failed refused = new Failed(upstream.queueIsFull());
                        dropAll(refused, refused);
                    } else if (asked.join().isEmpty()) {
                        skip();
                    }
                });
    }

    private void skip() {
        for (Flight flight : flights) {
            cache.counts().add(Count.SKIPPED_REFRESH);
            if (flight.need == Need.REFRESH) {
                flight.keyState.pause(time.now() + REST, false);
            }
        }
        dropAll(Signal.STALLED, Signal.STALLED);
    }

    private void dropAll(Outcome own, Outcome shared) {
        List<Flight> dropped = flights;
        flights = List.of();
        typedCache.store().abandon(LoadExecution.tickets(dropped), 0);
        dropped.forEach(flight -> drop(flight, own, shared));
    }

    private void drop(Flight flight, Outcome own, Outcome shared) {
        typedCache.flights().land(flight, shared);
        flight.own.complete(own);
    }
}
