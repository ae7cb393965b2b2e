package io.stampede.core.load;

import io.stampede.core.cache.TypedCache;
import io.stampede.core.concurrent.Futures;
import io.stampede.core.load.Outcome.Failed;
import io.stampede.core.load.Outcome.Signal;
import io.stampede.core.store.SmallLists;
import io.stampede.core.store.Store.Need;
import io.stampede.core.store.Store.Ticket;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The flights that one caller leads and that one call of the method will load, together with their permit. Only a batch
 * has more than one flight in a group.
 *
 * <p>The group sees to it that a throwable anywhere in the read path leaves nothing behind. Every step of the leader goes
 * through {@link #run}, and a step that fails aborts the group: the leader gets the throwable, the joiners look again,
 * and the tickets, leases and permit are given up. The abort may itself fail, as it does when the stack has overflowed.
 * The flights then stay in their table, where a timer finds them within a second and calls {@link #abortIfFailed}.
 *
 * <p>The leader's thread adds all flights before the first step. The other fields are volatile for that timer.
 */
final class FlightGroup {

    /** The transaction that the method will run in. A background load has none, even if its caller has one. */
    final TransactionRules transaction;

    /**
     * A throwable that a catch block has met. Catch blocks assign it directly, because with a full stack a call of a
     * setter could throw again.
     */
    volatile @Nullable Throwable failure;

    /** Whether this is a background load that waits for a limit on concurrent calls, which a joiner might be holding. */
    volatile boolean queuesAtLimit;

    private final TypedCache typedCache;
    private final List<Flight> flights = new ArrayList<>(1);
    private volatile CompletableFuture<?> step = Futures.DONE;
    private volatile Runnable permitRelease = () -> {};

    FlightGroup(TypedCache typedCache, TransactionRules transaction) {
        this.typedCache = typedCache;
        this.transaction = transaction;
    }

    /** The tickets of those of the flights that have one. */
    static List<Ticket> ticketsOf(List<Flight> flights) {
        return SmallLists.map(shared(flights), flight -> flight.ticket);
    }

    /** Those of the flights that others may join. */
    static List<Flight> shared(List<Flight> flights) {
        return SmallLists.filter(flights, flight -> !flight.unshared);
    }

    Flight add(PendingKey pending, Need need, long replaces) {
        return add(pending, need, replaces, Ticket.random(pending.address));
    }

    Flight add(PendingKey pending, Need need, long replaces, Ticket ticket) {
        Flight flight = new Flight(Flights.of(typedCache), this, pending, need, replaces, ticket);
        flights.add(flight);
        return flight;
    }

    boolean isEmpty() {
        return flights.isEmpty();
    }

    /** The flights in the order of the leader's request. */
    List<Flight> flights() {
        return flights.size() == 1
                ? List.of(flights.get(0))
                : flights.stream()
                        .sorted(Comparator.comparingInt(flight -> flight.position))
                        .toList();
    }

    /**
     * Makes the group answer for a permit from the moment that it is asked for.
     *
     * @param release releases the permit, or withdraws the request for it. It must be harmless to run it twice.
     */
    void holdPermit(Runnable release) {
        permitRelease = release;
    }

    void releasePermit() {
        permitRelease.run();
    }

    /** Runs a step of the leader, and aborts the group if the step throws or its future fails. */
    CompletableFuture<?> run(Supplier<CompletableFuture<?>> work) {
        try {
            Flights.of(typedCache).trackUnshared(flights);
            CompletableFuture<?> started = work.get();
            step = started;
            if (Futures.hasSucceeded(started)) {
                return started;
            }
            return started.whenComplete((ignored, thrown) -> {
                if (thrown != null) {
                    failure = Futures.unwrap(thrown);
                    abortIfFailed();
                }
            });
        } catch (Throwable thrown) {
            failure = thrown;
            abortIfFailed();
            return CompletableFuture.failedFuture(thrown);
        }
    }

    /** Aborts the group if a step has failed. Any thread may call this, any number of times. */
    void abortIfFailed() {
        Throwable cause = failure == null ? Futures.failureOf(step) : failure;
        if (cause == null) {
            return;
        }
        try {
            releasePermit();
            typedCache.store().abandon(ticketsOf(flights), 0);
            // Last, because the timer can try again only while the flights are in their table.
            flights.forEach(flight -> flight.finish(Signal.RETRY));
        } finally {
            for (Flight flight : flights) {
                flight.answerLeader(new Failed(cause));
            }
        }
    }
}
