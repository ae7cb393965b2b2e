package io.stampede.engine;

import io.stampede.engine.Budget.Permit;
import io.stampede.engine.Outcome.Failed;
import io.stampede.engine.Outcome.Signal;
import io.stampede.engine.Store.Admission;
import io.stampede.engine.Store.Claim;
import io.stampede.engine.Store.Need;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Gets the flights that one caller leads their tickets and one permit, then hands them to a {@link Landing}. Whatever
 * happens, every flight lands and the permit is released.
 *
 * <p>With a budget the keys are claimed twice. The first claim reserves them, so that one node queues for each. The
 * second, with the permit in hand, takes the tickets, so that an eviction during the wait wastes no load.
 */
final class Lead {

    /** How long a key's refresh rests after finding another node at work, or no permit. */
    private static final long REST = Duration.ofMillis(50).toNanos();

    private final Shelf shelf;
    private final NamedCache cache;
    private final Request request;
    private final @Nullable Load parent;
    private final long arrival;
    private final Time time;

    /** The flights that are still on their way to a load. */
    private List<Flight> flights;

    private Permit permit = () -> {};

    Lead(Shelf shelf, Request request, @Nullable Load parent, long arrival, List<Flight> flights) {
        this.shelf = shelf;
        this.request = request;
        this.parent = parent;
        this.arrival = arrival;
        this.flights = flights;
        cache = shelf.cache();
        time = cache.services().time();
    }

    static void inBackground(Shelf shelf, Loader loader, List<Flight> flights) {
        Services services = shelf.cache().services();
        Request request = new Request(List.of(), loader, Pace.BLOCKING, null, null);
        Lead lead = new Lead(shelf, request, null, services.time().now(), flights);
        try {
            services.refreshes().execute(lead::run);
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
                new Landing(shelf, request, flights).load(parent, permit);
            }
        });
    }

    private CompletableFuture<Void> prepare() {
        Upstream upstream = cache.upstream();
        Lender lender = parent == null ? null : parent.lender(upstream);
        Optional<Permit> loan = lender == null ? Optional.empty() : lender.lendNow();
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
        return shelf.store().admit(claims, request.pace()).thenAccept(admissions -> {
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
                    shelf.flights().ticketed(flight);
                }
            }
            kept.sort((one, other) -> one.position - other.position);
            flights = kept;
        });
    }

    private void turnedAway(Flight flight, Admission admission) {
        if (admission instanceof Admission.Held held && flight.need != Need.REFRESH) {
            Runnable lookAgain = () -> shelf.flights().land(flight, Signal.RETRY);
            // A waiter with a permit to lend could pass the other node's reservation.
            flight.borrower = waiter -> {
                Lender lender = waiter.lender(cache.upstream());
                if (held.reserved() && lender != null && lender.isFree()) {
                    lookAgain.run();
                }
            };
            flight.own.complete(Signal.FOLLOW);
            held.freed().thenRun(lookAgain);
        } else if (admission instanceof Admission.BackedOff backedOff) {
            flight.slot.pause(time.now() + backedOff.pause(), true);
            drop(flight, Signal.STALLED, Signal.STALLED);
        } else if (admission instanceof Admission.Denied denied) {
            drop(flight, new Failed(denied.reason()), new Failed(denied.reason()));
        } else {
            if (admission instanceof Admission.Held) {
                flight.slot.pause(time.now() + REST, false);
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
        Consumer<Load> borrower = waiter -> {
            Lender lender = waiter.lender(upstream);
            if (lender != null) {
                lender.offerTo(asked);
            }
        };
        flights.forEach(flight -> flight.borrower = borrower);
        if (parent != null) {
            borrower.accept(parent);
        }
        CompletableFuture<Optional<Permit>> answer = queues
                ? request.pace()
                        .afterOthers(time.within(
                                arrival + cache.policy().maxWait().toNanos() - began, asked, Optional.empty()))
                : request.pace().afterStore(asked);
        return answer.whenComplete((ignored, failure) -> {
                    // A permit that came just as the wait ended is taken all the same, so that it is released.
                    if (!asked.cancel(false)) {
                        asked.join().ifPresent(granted -> permit = granted);
                    }
                    if (queues) {
                        cache.services().telemetry().waited(cache, time.now() - began);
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
                flight.slot.pause(time.now() + REST, false);
            }
        }
        dropAll(Signal.STALLED, Signal.STALLED);
    }

    private void dropAll(Outcome own, Outcome shared) {
        List<Flight> dropped = flights;
        flights = List.of();
        shelf.store().abandon(Landing.tickets(dropped), 0);
        dropped.forEach(flight -> drop(flight, own, shared));
    }

    private void drop(Flight flight, Outcome own, Outcome shared) {
        shelf.flights().land(flight, shared);
        flight.own.complete(own);
    }
}
