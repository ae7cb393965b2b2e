package io.stampede.engine;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * The flights that have not landed, oldest first for each key. A key has a second only when the first is no good to a
 * caller, and never a third, except for a transaction that would otherwise deadlock. A flight removes only itself.
 */
final class Flights {

    private static final int MOST_PER_KEY = 2;

    /** A caller's place. */
    sealed interface Seat {
        record Leads(Flight flight) implements Seat {}

        record Joins(Flight flight) implements Seat {}

        /** The key has its fill of flights, and none is any good to the caller. */
        record Waits(List<Flight> flights) implements Seat {
            CompletableFuture<Outcome> anyLanding() {
                CompletableFuture<Outcome> any = new CompletableFuture<>();
                flights.forEach(flight -> flight.landed.thenAccept(any::complete));
                return any;
            }
        }
    }

    private final ConcurrentHashMap<Object, List<Flight>> byKey = new ConcurrentHashMap<>();
    private final AtomicLong order = new AtomicLong();

    /** A logical clock that ticks with each ticket, to tell which were granted before a read was sent. */
    long order() {
        return order.get();
    }

    void ticketed(Flight flight) {
        flight.ticketed = order.incrementAndGet();
    }

    /**
     * Joins the key's newest flight that is good to the caller, or else puts theirs in the table.
     *
     * @param overtakes flights that the caller neither joins nor waits for
     */
    Seat board(Flight own, Predicate<Flight> good, Predicate<Flight> overtakes) {
        AtomicReference<Seat> seat = new AtomicReference<>(new Seat.Leads(own));
        byKey.compute(own.key(), (key, present) -> {
            List<Flight> flights = present == null ? List.of() : present;
            List<Flight> inTheWay = new ArrayList<>();
            for (int i = flights.size() - 1; i >= 0; i--) {
                Flight flight = flights.get(i);
                if (overtakes.test(flight)) {
                    own.replaces = own.replaces == 0 ? flight.ticket.id() : own.replaces;
                } else if (!flight.shared.isDone() && good.test(flight)) {
                    seat.set(new Seat.Joins(flight));
                    return flights;
                } else if (flight.uncommitted == null) {
                    inTheWay.add(flight);
                }
            }
            if (inTheWay.size() >= MOST_PER_KEY) {
                seat.set(new Seat.Waits(inTheWay));
                return flights;
            }
            return Stream.concat(flights.stream(), Stream.of(own)).toList();
        });
        return seat.get();
    }

    /** Whether a caller who came now would find somebody at work on the key, or no room to begin. */
    boolean isBusy(Object key) {
        List<Flight> flights = byKey.get(key);
        return flights != null
                && (flights.size() >= MOST_PER_KEY || !flights.get(0).shared.isDone());
    }

    /** Removes a flight, and only then tells its joiners, so that one who calls again does not meet it. */
    void land(Flight flight, Outcome outcome) {
        byKey.computeIfPresent(flight.key(), (key, flights) -> {
            List<Flight> rest =
                    flights.stream().filter(other -> other != flight).toList();
            return rest.isEmpty() ? null : rest;
        });
        flight.shared.complete(outcome);
        flight.landed.complete(Outcome.Signal.RETRY);
    }

    /**
     * What sends the joiners of the key's present flights back to the store, once a value has arrived there. It spares
     * later flights, which may be loading because that value has already gone.
     */
    Runnable recall(Object key) {
        List<Flight> present = byKey.getOrDefault(key, List.of());
        return () -> present.forEach(flight -> flight.shared.complete(Outcome.Signal.RETRY));
    }

    Stream<Flight> all() {
        return byKey.values().stream().flatMap(List::stream);
    }
}
