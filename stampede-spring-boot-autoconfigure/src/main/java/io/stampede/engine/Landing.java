package io.stampede.engine;

import io.stampede.engine.Budget.Permit;
import io.stampede.engine.Outcome.Failed;
import io.stampede.engine.Outcome.Loaded;
import io.stampede.engine.Outcome.Signal;
import io.stampede.engine.Store.Need;
import io.stampede.engine.Store.Parcel;
import io.stampede.engine.Store.Ticket;
import io.stampede.engine.Store.Write;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Runs the load of some ticketed flights, and takes its result to the store, the joiners and the leader. */
final class Landing {

    /** @param write null where the value is not to be stored */
    private record Cargo(
            Flight flight,
            @Nullable Object value,
            Outcome forJoiners,
            @Nullable Write write) {}

    private final Shelf shelf;
    private final NamedCache cache;
    private final Request request;
    private final List<Flight> flights;
    private final Time time;

    /** A future ends on any thread, an event loop perhaps, and that thread must not wait for the store. */
    private final Pace pace;

    /** One place in the jitter window for all keys, so that a batch stays a batch. */
    private final double chance;

    Landing(Shelf shelf, Request request, List<Flight> flights) {
        this.shelf = shelf;
        this.request = request;
        this.flights = flights;
        pace = request.loader().isAsynchronous() ? Pace.resumingOn(Runnable::run) : request.pace();
        chance = shelf.chance();
        cache = shelf.cache();
        time = cache.services().time();
    }

    static List<Ticket> tickets(List<Flight> flights) {
        return flights.stream()
                .filter(flight -> !flight.alone)
                .map(flight -> flight.ticket)
                .toList();
    }

    void load(@Nullable Load parent, Permit permit) {
        Load load = new Load(
                shelf, flights.stream().map(Flight::key).collect(Collectors.toSet()), parent, permit, time.now());
        for (Flight flight : flights) {
            boolean early = flight.seen != null && flight.seen.isWithin(0, load.began());
            flight.begin(load);
            flight.slot.countLoad(early);
            cache.countLoad(early);
        }
        Future<?> alarm = time.after(cache.policy().loadTimeout().toNanos(), this::hang);
        call(load).whenComplete((values, failure) -> {
            long ended = time.now();
            load.end();
            alarm.cancel(false);
            if (failure != null) {
                fail(failure);
                return;
            }
            cache.noteLoad(ended - load.began(), flights.size());
            List<Cargo> cargo = new ArrayList<>();
            try {
                for (int i = 0; i < flights.size(); i++) {
                    cargo.add(pack(flights.get(i), values.get(i), ended - load.began(), ended));
                }
            } catch (RuntimeException | Error e) {
                fail(e);
                return;
            }
            deliver(cargo);
        });
    }

    /** The future fails with exactly what the method threw, even if that is itself a {@code CompletionException}. */
    private CompletableFuture<List<@Nullable Object>> call(Load load) {
        CompletableFuture<List<@Nullable Object>> result = new CompletableFuture<>();
        Load outer = Load.current();
        Load.setCurrent(load);
        try {
            request.loader().inContext(() -> callWatched(load, result));
        } catch (RuntimeException | Error failure) {
            result.completeExceptionally(failure);
        } finally {
            Load.setCurrent(outer);
        }
        return result;
    }

    private void callWatched(Load load, CompletableFuture<List<@Nullable Object>> result) {
        boolean refresh = flights.stream().allMatch(flight -> flight.need == Need.REFRESH);
        Telemetry.LoadWatch watch = cache.services().telemetry().loadBegins(cache, refresh);
        List<Integer> positions =
                flights.stream().map(flight -> flight.position).toList();
        try {
            Futures.forward(request.loader().load(positions, load), result);
        } catch (Throwable failure) {
            result.completeExceptionally(failure);
        } finally {
            watch.returned();
        }
        result.whenComplete((values, failure) -> watch.ended(failure));
    }

    /** The load goes on and keeps its permit and tickets, but nobody need wait for it. */
    private void hang() {
        shelf.store().giveWay(tickets(flights));
        for (Flight flight : flights) {
            flight.slot.pause(time.now(), true);
            flight.shared.complete(Signal.STALLED);
            if (request.loader().isAsynchronous() && shelf.isOfUse(flight.seen)) {
                flight.own.complete(Signal.STALLED);
            }
        }
    }

    private Cargo pack(Flight flight, @Nullable Object value, long took, long ended) {
        flight.slot.loadTook(took);
        if (flight.alone || !request.loader().isShareable(flight.position, value)) {
            return new Cargo(flight, value, Signal.RETRY, null);
        }
        double previous = flight.seen == null ? 0 : flight.seen.delta();
        Lifetime lifetime = shelf.lifetime(value, ended, cache.timing().nextDelta(previous, took), chance);
        flight.freshUntil = ended + lifetime.life();
        boolean wanted = request.loader().keeps(flight.position, value);
        if (!wanted) {
            cache.counts().add(Count.BYPASSED_BY_UNLESS);
        }
        boolean keeps = wanted && lifetime.life() > 0;
        Parcel parcel = keeps ? shelf.pack(value) : shelf.store().pack(value);
        return new Cargo(
                flight,
                value,
                parcel.isShareable() ? new Loaded(parcel.content()) : Signal.RETRY,
                keeps && parcel.refusal() == null ? new Write(flight.ticket, parcel, lifetime) : null);
    }

    private void deliver(List<Cargo> cargo) {
        Transaction transaction = request.transaction();
        Runnable serveLeader = () -> cargo.forEach(each -> each.flight.own.complete(new Loaded(each.value)));
        if (transaction == null || !transaction.writes() || tickets(flights).isEmpty()) {
            store(cargo, pace).whenComplete((ignored, failure) -> serveLeader.run());
            return;
        }
        for (Cargo each : cargo) {
            each.flight.uncommitted = each.write == null ? null : (Loaded) each.forJoiners;
        }
        Future<?> patience = time.after(Waiting.TRANSACTION_PATIENCE, () -> {
            shelf.store().giveWay(tickets(flights));
            landAll(Signal.RETRY);
        });
        // What will not be stored has nothing to wait for, and must not reach joiners.
        List<Cargo> held = cargo.stream().filter(each -> each.write != null).toList();
        discard(cargo.stream().filter(each -> each.write == null).toList());
        transaction.whenDecided(committed -> {
            patience.cancel(false);
            return committed ? store(held, Pace.resumingOn(Runnable::run)) : discard(held);
        });
        serveLeader.run();
    }

    private CompletableFuture<?> discard(List<Cargo> cargo) {
        List<Flight> discarded = cargo.stream().map(Cargo::flight).toList();
        CompletableFuture<?> abandoned = shelf.store().abandon(tickets(discarded), 0);
        discarded.forEach(flight -> shelf.flights().land(flight, Signal.RETRY));
        return abandoned;
    }

    private CompletableFuture<?> store(List<Cargo> cargo, Pace waiting) {
        List<Write> writes = new ArrayList<>();
        List<Flight> unstored = new ArrayList<>();
        for (Cargo each : cargo) {
            if (each.write == null) {
                unstored.add(each.flight);
            } else {
                writes.add(each.write);
            }
        }
        // Waited for, or this node's next caller would always take the lease again before another node's waiter could.
        CompletableFuture<?> released = shelf.store().abandon(tickets(unstored), 0);
        List<Runnable> recalls = cargo.stream()
                .map(each -> shelf.flights().recall(each.flight.key()))
                .toList();
        return Futures.attempt(() -> waiting.afterStore(CompletableFuture.allOf(released, evictSuperseded(unstored)))
                        .thenCompose(ignored -> shelf.store().write(writes, waiting)))
                .whenComplete((verdicts, failure) -> {
                    int written = 0;
                    for (int i = 0; i < cargo.size(); i++) {
                        Cargo each = cargo.get(i);
                        boolean stored = each.write != null && failure == null && verdicts.get(written++);
                        shelf.flights().land(each.flight, forJoiners(each, stored));
                        if (stored) {
                            recalls.get(i).run();
                        } else if (each.write != null) {
                            cache.counts().add(Count.FENCED_WRITE);
                        }
                    }
                    cache.recount();
                });
    }

    /** A value that a load has replaced must go even if the new one is not kept, or it would be served and reloaded. */
    private CompletableFuture<?> evictSuperseded(List<Flight> unstored) {
        List<Change> superseded = unstored.stream()
                .filter(flight -> !flight.alone && shelf.isOfUse(flight.seen))
                .<Change>map(flight -> new Change.Evict(cache.name(), flight.key()))
                .toList();
        return superseded.isEmpty() ? Futures.DONE : cache.backend().apply(superseded);
    }

    /** While a value waited for a commit, its transaction may have changed and evicted it, or it may have grown old. */
    private Outcome forJoiners(Cargo cargo, boolean stored) {
        boolean doubtful = cargo.flight.uncommitted != null && (!stored || time.now() >= cargo.flight.freshUntil);
        return doubtful ? Signal.RETRY : cargo.forJoiners;
    }

    private void fail(Throwable failure) {
        Transaction transaction = request.transaction();
        boolean contextLost = failure instanceof Loader.ContextLostException;
        // These say something of the leader's thread or uncommitted data, and nothing of the key.
        boolean personal = contextLost
                || failure instanceof InterruptedException
                || Thread.currentThread().isInterrupted();
        long pause = 0;
        if (contextLost) {
            cache.stayOnCallers(String.valueOf(failure.getMessage()));
        } else if (!personal) {
            for (Flight flight : flights) {
                pause = flight.slot.backOff(
                        time.now(), cache.services().random().getAsDouble());
                cache.noteFailure(failure, flight.need != Need.COLD);
            }
        }
        Outcome forJoiners = personal
                ? Signal.RETRY
                : transaction != null && transaction.writes()
                        ? new Outcome.FailedInTransaction(failure)
                        : new Failed(failure);
        pace.afterStore(shelf.store().abandon(tickets(flights), pause)).whenComplete((ignored, alsoFailed) -> {
            landAll(forJoiners);
            flights.forEach(flight -> flight.own.complete(new Failed(failure)));
        });
    }

    private void landAll(Outcome outcome) {
        flights.forEach(flight -> shelf.flights().land(flight, outcome));
    }
}
