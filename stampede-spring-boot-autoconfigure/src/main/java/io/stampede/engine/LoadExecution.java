package io.stampede.engine;

import io.stampede.budget.Budget.Permit;
import io.stampede.concurrent.Futures;
import io.stampede.concurrent.Time;
import io.stampede.concurrent.WaitStrategy;
import io.stampede.engine.Outcome.Failed;
import io.stampede.engine.Outcome.Loaded;
import io.stampede.engine.Outcome.Signal;
import io.stampede.store.Change;
import io.stampede.store.Count;
import io.stampede.store.Lifetime;
import io.stampede.store.Store.Need;
import io.stampede.store.Store.PreparedValue;
import io.stampede.store.Store.Ticket;
import io.stampede.store.Store.Write;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Runs the load of some ticketed flights, and takes its result to the store, the joiners and the leader. */
final class LoadExecution {

    /** @param write null where the value is not to be stored */
    private record Cargo(
            Flight flight,
            @Nullable Object value,
            Outcome forJoiners,
            @Nullable Write write) {}

    private final TypedCache typedCache;
    private final NamedCache cache;
    private final ReadRequest request;
    private final List<Flight> flights;
    private final Time time;

    /** A future ends on any thread, an event loop perhaps, and that thread must not wait for the store. */
    private final WaitStrategy waitStrategy;

    /** One place in the jitter window for all keys, so that a batch stays a batch. */
    private final double random;

    LoadExecution(TypedCache typedCache, ReadRequest request, List<Flight> flights) {
        this.typedCache = typedCache;
        this.request = request;
        this.flights = flights;
        waitStrategy =
                request.loader().isAsynchronous() ? WaitStrategy.resumingOn(Runnable::run) : request.waitStrategy();
        random = typedCache.random();
        cache = typedCache.cache();
        time = cache.context().time();
    }

    static List<Ticket> tickets(List<Flight> flights) {
        return flights.stream()
                .filter(flight -> !flight.alone)
                .map(flight -> flight.ticket)
                .toList();
    }

    void load(@Nullable LoadContext parent, Permit permit) {
        LoadContext load = new LoadContext(
                typedCache, flights.stream().map(Flight::key).collect(Collectors.toSet()), parent, permit, time.now());
        for (Flight flight : flights) {
            boolean early = flight.seen != null && flight.seen.isWithin(0, load.began());
            flight.begin(load);
            flight.keyState.countLoad(early);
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
            cache.stats().recordLoadTime(ended - load.began(), flights.size());
            List<Cargo> cargo = new ArrayList<>();
            try {
                for (int i = 0; i < flights.size(); i++) {
                    cargo.add(prepare(flights.get(i), values.get(i), ended - load.began(), ended));
                }
            } catch (RuntimeException | Error e) {
                fail(e);
                return;
            }
            deliver(cargo);
        });
    }

    /** The future fails with exactly what the method threw, even if that is itself a {@code CompletionException}. */
    private CompletableFuture<List<@Nullable Object>> call(LoadContext load) {
        CompletableFuture<List<@Nullable Object>> result = new CompletableFuture<>();
        LoadContext outer = LoadContext.current();
        LoadContext.setCurrent(load);
        try {
            request.loader().inContext(() -> callWatched(load, result));
        } catch (RuntimeException | Error failure) {
            result.completeExceptionally(failure);
        } finally {
            LoadContext.setCurrent(outer);
        }
        return result;
    }

    private void callWatched(LoadContext load, CompletableFuture<List<@Nullable Object>> result) {
        boolean refresh = flights.stream().allMatch(flight -> flight.need == Need.REFRESH);
        Telemetry.LoadWatch watch = cache.context().telemetry().loadBegins(cache, refresh);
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
        typedCache.store().releaseLease(tickets(flights));
        for (Flight flight : flights) {
            flight.keyState.pause(time.now(), true);
            flight.shared.complete(Signal.STALLED);
            if (request.loader().isAsynchronous() && typedCache.isOfUse(flight.seen)) {
                flight.own.complete(Signal.STALLED);
            }
        }
    }

    private Cargo prepare(Flight flight, @Nullable Object value, long took, long ended) {
        flight.keyState.loadTook(took);
        if (flight.alone || !request.loader().isShareable(flight.position, value)) {
            return new Cargo(flight, value, Signal.RETRY, null);
        }
        double previous = flight.seen == null ? 0 : flight.seen.delta();
        Lifetime lifetime = typedCache.lifetime(value, ended, cache.timing().nextDelta(previous, took), random);
        flight.freshUntil = ended + lifetime.life();
        boolean wanted = request.loader().keeps(flight.position, value);
        if (!wanted) {
            cache.counts().add(Count.BYPASSED_BY_UNLESS);
        }
        boolean keeps = wanted && lifetime.life() > 0;
        PreparedValue prepared =
                keeps ? typedCache.prepare(value) : typedCache.store().prepare(value);
        return new Cargo(
                flight,
                value,
                prepared.isShareable() ? new Loaded(prepared.content()) : Signal.RETRY,
                keeps && prepared.refusal() == null ? new Write(flight.ticket, prepared, lifetime) : null);
    }

    private void deliver(List<Cargo> cargo) {
        Transaction transaction = request.transaction();
        Runnable serveLeader = () -> cargo.forEach(each -> each.flight.own.complete(new Loaded(each.value)));
        if (transaction == null || !transaction.writes() || tickets(flights).isEmpty()) {
            store(cargo, waitStrategy).whenComplete((ignored, failure) -> serveLeader.run());
            return;
        }
        for (Cargo each : cargo) {
            each.flight.uncommitted = each.write == null ? null : (Loaded) each.forJoiners;
        }
        Future<?> patience = time.after(FlightWaiter.TRANSACTION_PATIENCE, () -> {
            typedCache.store().releaseLease(tickets(flights));
            landAll(Signal.RETRY);
        });
        // What will not be stored has nothing to wait for, and must not reach joiners.
        List<Cargo> held = cargo.stream().filter(each -> each.write != null).toList();
        discard(cargo.stream().filter(each -> each.write == null).toList());
        transaction.whenDecided(committed -> {
            patience.cancel(false);
            return committed ? store(held, WaitStrategy.resumingOn(Runnable::run)) : discard(held);
        });
        serveLeader.run();
    }

    private CompletableFuture<?> discard(List<Cargo> cargo) {
        List<Flight> discarded = cargo.stream().map(Cargo::flight).toList();
        CompletableFuture<?> abandoned = typedCache.store().abandon(tickets(discarded), 0);
        discarded.forEach(flight -> typedCache.flights().land(flight, Signal.RETRY));
        return abandoned;
    }

    private CompletableFuture<?> store(List<Cargo> cargo, WaitStrategy waiting) {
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
        CompletableFuture<?> released = typedCache.store().abandon(tickets(unstored), 0);
        List<Runnable> recalls = cargo.stream()
                .map(each -> typedCache.flights().recall(each.flight.key()))
                .toList();
        return Futures.attempt(() -> waiting.awaitStore(CompletableFuture.allOf(released, evictSuperseded(unstored)))
                        .thenCompose(ignored -> typedCache.store().write(writes, waiting)))
                .whenComplete((verdicts, failure) -> {
                    int written = 0;
                    for (int i = 0; i < cargo.size(); i++) {
                        Cargo each = cargo.get(i);
                        boolean stored = each.write != null && failure == null && verdicts.get(written++);
                        typedCache.flights().land(each.flight, forJoiners(each, stored));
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
                .filter(flight -> !flight.alone && typedCache.isOfUse(flight.seen))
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
            cache.disableBackgroundRefresh(String.valueOf(failure.getMessage()));
        } else if (!personal) {
            for (Flight flight : flights) {
                pause = flight.keyState.backOff(
                        time.now(), cache.context().random().getAsDouble());
                cache.stats().recordFailure(failure);
                if (flight.need != Need.COLD) {
                    cache.stats().warnOfHiddenFailure(failure);
                }
            }
        }
        Outcome forJoiners = personal
                ? Signal.RETRY
                : transaction != null && transaction.writes()
                        ? new Outcome.FailedInTransaction(failure)
                        : new Failed(failure);
        waitStrategy
                .awaitStore(typedCache.store().abandon(tickets(flights), pause))
                .whenComplete((ignored, alsoFailed) -> {
                    landAll(forJoiners);
                    flights.forEach(flight -> flight.own.complete(new Failed(failure)));
                });
    }

    private void landAll(Outcome outcome) {
        flights.forEach(flight -> typedCache.flights().land(flight, outcome));
    }
}
