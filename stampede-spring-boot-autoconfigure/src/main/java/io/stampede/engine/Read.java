package io.stampede.engine;

import io.stampede.engine.Flights.Seat;
import io.stampede.engine.Store.Lookup;
import io.stampede.engine.Store.Need;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One call's way through the cache, in rounds: look up, judge, join or lead flights, wait. A round loads all that the
 * caller leads before it waits for anybody, so callers with overlapping keys cannot deadlock.
 */
final class Read {

    private final Shelf shelf;
    private final NamedCache cache;
    private final Request request;
    private final Time time;
    private final Waiting waiting;
    private final List<Want> wants = new ArrayList<>();
    private final CompletableFuture<List<@Nullable Object>> result = new CompletableFuture<>();

    Read(Shelf shelf, Request request) {
        this.shelf = shelf;
        this.request = request;
        cache = shelf.cache();
        time = cache.services().time();
        waiting = new Waiting(shelf, request);
    }

    CompletableFuture<List<@Nullable Object>> start() {
        Transaction transaction = request.transaction();
        for (Address address : request.addresses()) {
            Want want = new Want(wants.size(), address, shelf.store().slot(address.key()));
            want.alone = transaction != null && transaction.bypasses(cache.name(), address);
            wants.add(want);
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
        List<@Nullable Object> values = new ArrayList<>(wants.size());
        for (Want want : wants) {
            Throwable failure = want.failure();
            if (failure != null) {
                result.completeExceptionally(failure);
            } else if (want.isSettled()) {
                values.add(want.value());
            }
        }
        if (values.size() == wants.size()) {
            result.complete(values);
        }
        return result.isDone();
    }

    private CompletableFuture<Void> round() {
        List<Want> open = new ArrayList<>();
        List<Address> addresses = new ArrayList<>();
        Round round = new Round(shelf.flights().order());
        for (Want want : wants) {
            if (!want.isSettled() && want.alone) {
                round.loadAlone(want);
            } else if (!want.isSettled()) {
                open.add(want);
                addresses.add(want.address);
            }
        }
        return shelf.store().read(addresses, request.pace()).thenCompose(lookups -> {
            for (int i = 0; i < open.size(); i++) {
                round.judge(open.get(i), lookups.get(i));
            }
            return round.run();
        });
    }

    /** The flights that one round leads, and the waits that follow. */
    private final class Round {

        private final long order;
        private final double chance = shelf.chance();
        private final List<Want> due = new ArrayList<>();
        private final List<Runnable> boardings = new ArrayList<>();
        private final List<Flight> led = new ArrayList<>();
        private final List<Flight> detached = new ArrayList<>();
        private final List<Supplier<CompletableFuture<Void>>> waits = new ArrayList<>();
        private @Nullable Loader background;

        Round(long order) {
            this.order = order;
        }

        void loadAlone(Want want) {
            if (request.transaction() != null) {
                cache.counts().add(Count.BYPASSED_BY_TRANSACTION);
            }
            want.held = null;
            Flight flight = new Flight(want, Need.COLD, request.transaction());
            led.add(flight);
            waits.add(() -> waiting.asLeader(want, flight));
        }

        void judge(Want want, Lookup lookup) {
            Entry entry = lookup.entry();
            long now = time.now();
            want.held = entry;
            if (entry != null && shelf.isServable(entry)) {
                if (!want.followed && shelf.draws(want.key(), want.slot, entry, now, chance)) {
                    due.add(want);
                } else {
                    waiting.serveHeld(want, entry);
                }
            } else if (entry != null && waiting.hasFallback(want) && isKnownToFail(want, now)) {
                waiting.serveHeld(want, entry);
            } else {
                boardings.add(() -> board(want, lookup));
            }
        }

        private boolean isKnownToFail(Want want, long now) {
            return want.slot.streak() > 0
                    && (want.slot.isPaused(now) || shelf.flights().isBusy(want.key()));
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
            List<Want> served = new ArrayList<>();
            for (Want want : due) {
                if (!refresh(want, loadsAnyway)) {
                    served.add(want);
                }
            }
            if (background != null && !detached.isEmpty()) {
                Lead.inBackground(shelf, background, detached);
            }
            if (!led.isEmpty()) {
                boolean awaited = loadsAnyway || !request.loader().isAsynchronous();
                new Lead(shelf, request, awaited ? request.parent() : null, waiting.started(), led).run();
            }
            served.forEach(waiting::serveOrLookAgain);
            return Futures.inTurn(waits);
        }

        private void board(Want want, Lookup lookup) {
            Load parent = request.parent();
            if (parent != null && parent.isLoading(shelf, want.key())) {
                want.fail(cache.cycle());
                return;
            }
            if (waiting.givesUp(want)) {
                return;
            }
            boolean fallback = waiting.hasFallback(want);
            boolean detaches = fallback && background != null && cache.policy().softTimeout() != null;
            Transaction transaction = detaches ? null : request.transaction();
            Flight own = new Flight(want, fallback ? Need.FALLBACK : Need.COLD, transaction);
            Seat seat = shelf.flights()
                    .board(own, flight -> flight.ticketed > order || vouches(lookup, flight), waiting::overtakes);
            if (seat instanceof Seat.Waits full) {
                waits.add(() -> waiting.forRoom(want, full.anyLanding()));
            } else if (seat instanceof Seat.Joins joins) {
                Flight flight = joins.flight();
                // A load that began after this call did is good. One in a transaction began when that did.
                boolean entitled = vouches(lookup, flight) || flight.transaction == null;
                waits.add(() -> waiting.asJoiner(want, flight, entitled));
            } else if (detaches) {
                detached.add(own);
                waits.add(() -> waiting.asJoiner(want, own, true));
            } else {
                led.add(own);
                waits.add(() -> waiting.asLeader(want, own));
            }
        }

        /** Begins a refresh if it is this caller's to begin, and says whether they wait for it. */
        private boolean refresh(Want want, boolean loadsAnyway) {
            Transaction transaction = request.transaction();
            boolean detaches = background != null && !loadsAnyway;
            Entry entry = want.held;
            boolean early = entry != null && entry.isWithin(0, time.now());
            if (!detaches && early && transaction != null && transaction.writes()) {
                return false;
            }
            Flight own = new Flight(want, Need.REFRESH, detaches ? null : transaction);
            if (!(shelf.flights().board(own, flight -> true, flight -> false) instanceof Seat.Leads)) {
                return false;
            }
            want.slot.setDrawn(false);
            (detaches ? detached : led).add(own);
            if (detaches || (request.loader().isAsynchronous() && !loadsAnyway)) {
                return false;
            }
            waits.add(() -> waiting.asLeader(want, own));
            return true;
        }
    }

    /** Whether the flight's ticket was still good after this call began, so that no eviction came between the two. */
    private static boolean vouches(Lookup lookup, Flight flight) {
        return lookup.tickets().contains(flight.ticket.id());
    }
}
