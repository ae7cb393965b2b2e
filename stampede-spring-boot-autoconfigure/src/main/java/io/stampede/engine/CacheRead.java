package io.stampede.engine;

import io.stampede.concurrent.Futures;
import io.stampede.concurrent.Time;
import io.stampede.engine.Flights.Seat;
import io.stampede.store.Address;
import io.stampede.store.Count;
import io.stampede.store.Entry;
import io.stampede.store.Store.Lookup;
import io.stampede.store.Store.Need;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One call's way through the cache, in rounds: look up, judge, join or lead flights, wait. A round loads all that the
 * caller leads before it waits for anybody, so callers with overlapping keys cannot deadlock.
 */
final class CacheRead {

    private final TypedCache typedCache;
    private final NamedCache cache;
    private final ReadRequest request;
    private final Time time;
    private final FlightWaiter waiting;
    private final List<PendingKey> pendingKeys = new ArrayList<>();
    private final CompletableFuture<List<@Nullable Object>> result = new CompletableFuture<>();

    CacheRead(TypedCache typedCache, ReadRequest request) {
        this.typedCache = typedCache;
        this.request = request;
        cache = typedCache.cache();
        time = cache.context().time();
        waiting = new FlightWaiter(typedCache, request);
    }

    CompletableFuture<List<@Nullable Object>> start() {
        Transaction transaction = request.transaction();
        for (Address address : request.addresses()) {
            PendingKey pending = new PendingKey(
                    pendingKeys.size(), address, typedCache.store().keyState(address.key()));
            pending.alone = transaction != null && transaction.bypasses(cache.name(), address);
            pendingKeys.add(pending);
        }
        proceed();
        return result;
    }

    /** Loops for as long as rounds end at once, as a blocking caller's always do, so that the stack stays flat. */
    private void proceed() {
        while (!finishes()) {
            CompletableFuture<?> round = Futures.attempt(this::round).exceptionally(failure -> {
                result.completeExceptionally(Futures.unwrap(failure));
                return null;
            });
            if (!round.isDone()) {
                round.thenRun(this::proceed);
                return;
            }
        }
    }

    private boolean finishes() {
        List<@Nullable Object> values = new ArrayList<>(pendingKeys.size());
        for (PendingKey pending : pendingKeys) {
            Throwable failure = pending.failure();
            if (failure != null) {
                result.completeExceptionally(failure);
            } else if (pending.isSettled()) {
                values.add(pending.value());
            }
        }
        if (values.size() == pendingKeys.size()) {
            result.complete(values);
        }
        return result.isDone();
    }

    private CompletableFuture<Void> round() {
        List<PendingKey> open = new ArrayList<>();
        List<Address> addresses = new ArrayList<>();
        Round round = new Round(typedCache.flights().order());
        for (PendingKey pending : pendingKeys) {
            if (!pending.isSettled() && pending.alone) {
                round.loadAlone(pending);
            } else if (!pending.isSettled()) {
                open.add(pending);
                addresses.add(pending.address);
            }
        }
        return typedCache.store().read(addresses, request.waitStrategy()).thenCompose(lookups -> {
            for (int i = 0; i < open.size(); i++) {
                round.judge(open.get(i), lookups.get(i));
            }
            return round.run();
        });
    }

    /** The flights that one round leads, and the waits that follow. */
    private final class Round {

        private final long order;
        private final double random = typedCache.random();
        private final List<PendingKey> due = new ArrayList<>();
        private final List<Runnable> boardings = new ArrayList<>();
        private final List<Flight> led = new ArrayList<>();
        private final List<Flight> detached = new ArrayList<>();
        private final List<Supplier<CompletableFuture<Void>>> waits = new ArrayList<>();
        private @Nullable Loader background;

        Round(long order) {
            this.order = order;
        }

        void loadAlone(PendingKey pending) {
            if (request.transaction() != null) {
                cache.counts().add(Count.BYPASSED_BY_TRANSACTION);
            }
            pending.held = null;
            Flight flight = new Flight(pending, Need.COLD, request.transaction());
            led.add(flight);
            waits.add(() -> waiting.asLeader(pending, flight));
        }

        void judge(PendingKey pending, Lookup lookup) {
            Entry entry = lookup.entry();
            long now = time.now();
            pending.held = entry;
            if (entry != null && typedCache.isServable(entry)) {
                if (!pending.followed
                        && typedCache.claimsRefresh(pending.key(), pending.keyState, entry, now, random)) {
                    due.add(pending);
                } else {
                    waiting.serveHeld(pending, entry);
                }
            } else if (entry != null && waiting.hasFallback(pending) && isKnownToFail(pending, now)) {
                waiting.serveHeld(pending, entry);
            } else {
                boardings.add(() -> board(pending, lookup));
            }
        }

        private boolean isKnownToFail(PendingKey pending, long now) {
            return pending.keyState.consecutiveFailures() > 0
                    && (pending.keyState.isPaused(now) || typedCache.flights().isBusy(pending.key()));
        }

        /** From the first boarding until the leads have begun, nothing may throw: joiners would be left waiting. */
        CompletableFuture<Void> run() {
            boolean mayDetach =
                    !due.isEmpty() || (!boardings.isEmpty() && cache.policy().softTimeout() != null);
            background = mayDetach && cache.refreshesInBackground()
                    ? request.loader().detached()
                    : null;
            boardings.forEach(Runnable::run);
            boolean loadsAnyway = !led.isEmpty();
            List<PendingKey> served = new ArrayList<>();
            for (PendingKey pending : due) {
                if (!refresh(pending, loadsAnyway)) {
                    served.add(pending);
                }
            }
            if (background != null && !detached.isEmpty()) {
                LoadAdmission.inBackground(typedCache, background, detached);
            }
            if (!led.isEmpty()) {
                boolean awaited = loadsAnyway || !request.loader().isAsynchronous();
                new LoadAdmission(typedCache, request, awaited ? request.parent() : null, waiting.started(), led).run();
            }
            served.forEach(waiting::serveOrLookAgain);
            return Futures.inTurn(waits);
        }

        private void board(PendingKey pending, Lookup lookup) {
            LoadContext parent = request.parent();
            if (parent != null && parent.isLoading(typedCache, pending.key())) {
                pending.fail(cache.cycle());
                return;
            }
            if (waiting.givesUp(pending)) {
                return;
            }
            boolean fallback = waiting.hasFallback(pending);
            boolean detaches = fallback && background != null && cache.policy().softTimeout() != null;
            Transaction transaction = detaches ? null : request.transaction();
            Flight own = new Flight(pending, fallback ? Need.FALLBACK : Need.COLD, transaction);
            Seat seat = typedCache
                    .flights()
                    .board(own, flight -> flight.ticketed > order || vouches(lookup, flight), waiting::overtakes);
            if (seat instanceof Seat.Waits full) {
                waits.add(() -> waiting.forRoom(pending, full.anyLanding()));
            } else if (seat instanceof Seat.Joins joins) {
                Flight flight = joins.flight();
                // A load that began after this call did is good. One in a transaction began when that did.
                boolean entitled = vouches(lookup, flight) || flight.transaction == null;
                waits.add(() -> waiting.asJoiner(pending, flight, entitled));
            } else if (detaches) {
                detached.add(own);
                waits.add(() -> waiting.asJoiner(pending, own, true));
            } else {
                led.add(own);
                waits.add(() -> waiting.asLeader(pending, own));
            }
        }

        /** Begins a refresh if it is this caller's to begin, and says whether they wait for it. */
        private boolean refresh(PendingKey pending, boolean loadsAnyway) {
            Transaction transaction = request.transaction();
            boolean detaches = background != null && !loadsAnyway;
            Entry entry = pending.held;
            boolean early = entry != null && entry.isWithin(0, time.now());
            if (!detaches && early && transaction != null && transaction.writes()) {
                return false;
            }
            Flight own = new Flight(pending, Need.REFRESH, detaches ? null : transaction);
            if (!(typedCache.flights().board(own, flight -> true, flight -> false) instanceof Seat.Leads)) {
                return false;
            }
            pending.keyState.setRefreshClaimed(false);
            (detaches ? detached : led).add(own);
            if (detaches || (request.loader().isAsynchronous() && !loadsAnyway)) {
                return false;
            }
            waits.add(() -> waiting.asLeader(pending, own));
            return true;
        }
    }

    /** Whether the flight's ticket was still good after this call began, so that no eviction came between the two. */
    private static boolean vouches(Lookup lookup, Flight flight) {
        return lookup.tickets().contains(flight.ticket.id());
    }
}
