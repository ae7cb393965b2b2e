package io.stampede.core.load;

import io.stampede.core.cache.NamedCache;
import io.stampede.core.cache.TypedCache;
import io.stampede.core.concurrent.Futures;
import io.stampede.core.load.Flights.JoinResult;
import io.stampede.core.load.ReadDecision.Action;
import io.stampede.core.load.ReadDecision.Finding;
import io.stampede.core.store.Address;
import io.stampede.core.store.Count;
import io.stampede.core.store.Entry;
import io.stampede.core.store.Store.Lookup;
import io.stampede.core.store.Store.Need;
import io.stampede.core.store.Store.Ticket;
import io.stampede.objects.key.Keys;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One pass over a call's unsettled keys. It looks them up in the store, serves what it can, joins or starts a flight for
 * each other key, loads the keys that this caller leads, and only then waits for the flights of others. Because every
 * caller loads before they wait, two batches with overlapping keys cannot deadlock.
 */
final class ReadRound {

    private record Item(PendingKey pending, Lookup lookup, Finding found) {}

    private final TypedCache typedCache;
    private final NamedCache cache;
    private final Flights flights;
    private final ReadRequest request;
    private final TransactionRules transaction;
    private final FlightWaiter waiter;
    private final long ticketsBeforeLookup;

    /** One random number for all keys, so that the keys of a batch are refreshed together. */
    private final double random;

    private final FlightGroup onThisThread;
    private final FlightGroup inBackground;
    private final List<Supplier<CompletableFuture<Void>>> waits = new ArrayList<>();

    /** The keys that are due, and whose old value the caller takes without waiting for the refresh. */
    private final List<PendingKey> servedOldValue = new ArrayList<>();

    private @Nullable Set<LoadContext> blockedLoads;

    ReadRound(TypedCache typedCache, ReadRequest request, TransactionRules transaction, FlightWaiter waiter) {
        this.typedCache = typedCache;
        this.request = request;
        this.transaction = transaction;
        this.waiter = waiter;
        cache = typedCache.cache();
        flights = Flights.of(typedCache);
        ticketsBeforeLookup = flights.ticketsGranted();
        random = typedCache.random();
        onThisThread = new FlightGroup(typedCache, transaction);
        inBackground = new FlightGroup(typedCache, TransactionRules.NONE);
        inBackground.queuesAtLimit = request.loader().hasLimits();
    }

    /** The future completes when the round's waits are over. Keys that are still unsettled then need another round. */
    CompletableFuture<Void> run(List<PendingKey> keys) {
        List<PendingKey> shared = new ArrayList<>();
        List<Address> addresses = new ArrayList<>();
        for (PendingKey pending : keys) {
            if (pending.isSettled()) {
                continue;
            }
            if (pending.unshared) {
                loadUnshared(pending);
            } else {
                shared.add(pending);
                addresses.add(pending.address);
            }
        }
        CompletableFuture<List<Lookup>> read = loadsAtOnceIfMissing(shared)
                ? typedCache.store().readToLoad(addresses, request.waitStrategy())
                : typedCache.store().read(addresses, request.waitStrategy());
        return read.thenCompose(lookups -> {
            List<Item> items = new ArrayList<>(shared.size());
            for (int i = 0; i < shared.size(); i++) {
                PendingKey pending = shared.get(i);
                pending.found = lookups.get(i).entry();
                pending.lacksThreadState = request.lacksThreadState();
                items.add(new Item(pending, lookups.get(i), classify(pending)));
            }
            return act(items);
        });
    }

    private long now() {
        return cache.context().time().now();
    }

    /**
     * Whether a missing key would be claimed straight after its look-up. A budget comes between the two, and a transaction's
     * claim must be checked against its snapshot. A caller who has waited looks again together with all who waited.
     */
    private boolean loadsAtOnceIfMissing(List<PendingKey> keys) {
        if (request.purpose() != ReadRequest.Purpose.READ || cache.upstream() != null || transaction.isActive()) {
            return false;
        }
        for (PendingKey pending : keys) {
            if (pending.hasWaited || flights.isBusy(pending.key())) {
                return false;
            }
        }
        return true;
    }

    private boolean loadsAnew() {
        return request.purpose() == ReadRequest.Purpose.REFRESH;
    }

    private Finding classify(PendingKey pending) {
        Entry entry = pending.found;
        if (entry == null) {
            return loadsAnew() ? Finding.REFUSED : Finding.NOTHING;
        }
        long now = now();
        if (loadsAnew() || !request.loader().accepts(entry, now)) {
            return Finding.REFUSED;
        }
        if (request.parent() != null && entry.isPastReplicaLag(now)) {
            // The value may have come from a replica that lagged, and the outer load would keep it for a whole ttl.
            return Finding.REFUSED;
        }
        if (typedCache.isServable(entry)) {
            // A caller who has already waited for somebody's load is not made to wait for a refresh as well.
            if (pending.hasWaited
                    || pending.lacksThreadState
                    || !request.loader().mayRefresh(entry)
                    || !typedCache.claimsRefresh(pending.key(), pending.keyState, entry, now, random)) {
                return Finding.SERVABLE;
            }
            return entry.isWithin(0, now) && !typedCache.store().isOverdue(entry, now) ? Finding.DUE : Finding.STALE;
        }
        if (!typedCache.isUsableAsFallback(entry)) {
            return Finding.NOTHING;
        }
        boolean failing = pending.keyState.consecutiveFailures() > 0
                && (pending.keyState.isPaused(now) || flights.isBusy(pending.key()));
        return failing ? Finding.FALLBACK_WHILE_FAILING : Finding.FALLBACK;
    }

    private CompletableFuture<Void> act(List<Item> items) {
        ReadDecision decision = new ReadDecision(
                cache.refreshesInBackground(),
                cache.policy().softTimeout() != null,
                request.loader().isAsynchronous(),
                transaction.mayRefreshEarly());
        try {
            // The keys that are due come last, because what to do with them depends on whether any other key loads.
            for (Item item : items) {
                if (!isDue(item)) {
                    act(item, decision.decide(item.found, false));
                }
            }
            boolean loadsMissingKeys = !onThisThread.isEmpty();
            for (Item item : items) {
                if (isDue(item)) {
                    act(item, decision.decide(item.found, loadsMissingKeys));
                }
            }
            if (!inBackground.isEmpty()) {
                LoadAdmission.startInBackground(typedCache, request.loader().detached(), inBackground);
            }
            if (!onThisThread.isEmpty()) {
                // An outer load lends its permit only to a nested load that it waits for.
                boolean awaited = loadsMissingKeys || !request.loader().isAsynchronous();
                LoadContext parent = awaited ? request.parent() : null;
                LoadAdmission admission =
                        new LoadAdmission(typedCache, request, parent, waiter.started(), onThisThread);
                // This is the load. A blocking method has run, and its result is stored, by the time that it returns.
                onThisThread.run(admission::admitAndLoad);
            }
        } catch (Throwable thrown) {
            // The flights are in their table already, and their joiners must not be left waiting.
            onThisThread.failure = thrown;
            inBackground.failure = thrown;
            onThisThread.abortIfFailed();
            inBackground.abortIfFailed();
            throw thrown;
        }
        // The flights have noted what they replace. The caller must not fall back on it.
        for (Item item : items) {
            if (item.found == Finding.REFUSED) {
                item.pending.found = null;
            }
        }
        servedOldValue.forEach(waiter::serveIfStillServable);
        return Futures.inTurn(waits);
    }

    private static boolean isDue(Item item) {
        return item.found == Finding.DUE || item.found == Finding.STALE;
    }

    private void act(Item item, Action action) {
        PendingKey pending = item.pending;
        switch (action) {
            case SERVE -> {
                if (isDue(item)) {
                    servedOldValue.add(pending);
                } else {
                    waiter.serveFound(pending);
                }
            }
            case LOAD -> joinOrLoad(item, onThisThread);
            case LOAD_IN_BACKGROUND -> joinOrLoad(item, inBackground);
            case REFRESH_AND_WAIT -> {
                Flight refresh = startRefresh(pending, onThisThread);
                if (refresh != null) {
                    waits.add(() -> waiter.awaitAsLeader(pending, refresh));
                } else {
                    servedOldValue.add(pending);
                }
            }
            case REFRESH_WITHOUT_WAITING -> {
                Flight refresh = startRefresh(pending, onThisThread);
                if (refresh != null) {
                    waits.add(() -> serveOldValueUnlessRollbackOnly(pending, refresh));
                } else {
                    servedOldValue.add(pending);
                }
            }
            case REFRESH_IN_BACKGROUND -> {
                startRefresh(pending, inBackground);
                servedOldValue.add(pending);
            }
        }
    }

    /** An asynchronous method that fails at once may mark the caller's transaction, who must then learn why. */
    private CompletableFuture<Void> serveOldValueUnlessRollbackOnly(PendingKey pending, Flight refresh) {
        if (transaction.isRollbackOnly()) {
            return waiter.awaitAsLeader(pending, refresh);
        }
        waiter.serveIfStillServable(pending);
        return Futures.DONE;
    }

    private void loadUnshared(PendingKey pending) {
        if (transaction.isActive() && !pending.innerLayer && !Keys.isUnusable(pending.key())) {
            cache.counts().add(Count.BYPASSED_BY_TRANSACTION);
        }
        pending.found = pending.keepsFallback ? pending.found : null;
        pending.keepsFallback = false;
        Flight flight = onThisThread.add(pending, Need.COLD, 0);
        waits.add(() -> waiter.awaitAsLeader(pending, flight));
    }

    private void joinOrLoad(Item item, FlightGroup group) {
        PendingKey pending = item.pending;
        LoadContext parent = request.parent();
        if (parent != null && parent.isLoading(typedCache, pending.key())) {
            pending.fail(cache.cycle());
            return;
        }
        if (waiter.giveUpIfOutOfTime(pending)) {
            return;
        }
        Need need = item.found == Finding.FALLBACK ? Need.FALLBACK : Need.COLD;
        Set<LoadContext> blocked = blockedLoadsIfRelevant(pending);
        JoinResult result = flights.joinOrStart(
                pending.key(),
                flight -> flight.isTicketedAfter(ticketsBeforeLookup) || hadValidTicket(flight, item.lookup),
                flight -> transaction.overtakes(flight, now(), blocked, pending.hasWaited)
                        || (flight.lacksThreadState() && !pending.lacksThreadState)
                        || (flight.group.queuesAtLimit && group == onThisThread)
                        || (waiter.waitsOnlyBrieflyFor(flight)
                                && flight.hasRunFor(TransactionRules.LONGEST_WAIT, now())),
                replaces -> group.add(pending, need, replaces, ticketFor(item)));
        if (!(result instanceof JoinResult.Started)) {
            typedCache.store().decline(item.lookup.tickets());
        }

        if (result instanceof JoinResult.Full full) {
            waits.add(() -> waiter.awaitRoom(pending, full.anyFinished()));
        } else if (result instanceof JoinResult.Joined joined && transaction.refusesUncommittedValue(joined.flight())) {
            pending.unshared = true;
        } else if (result instanceof JoinResult.Joined joined) {
            Flight flight = joined.flight();
            // A flight whose ticket came after this call began may be joined, but its value is new enough only if it
            // does not come from a transaction's older snapshot. If it is not, the caller waits for the end and looks
            // again.
            boolean newEnough = !loadsAnew()
                    && (hadValidTicket(flight, item.lookup) || flight.group.transaction.readsCurrentData());
            waits.add(() -> newEnough ? waiter.awaitValue(pending, flight) : waiter.awaitEnd(pending, flight));
        } else if (result instanceof JoinResult.Started started) {
            Flight flight = started.flight();
            waits.add(() ->
                    group == inBackground ? waiter.awaitValue(pending, flight) : waiter.awaitAsLeader(pending, flight));
        }
    }

    /** A refresh that the application has asked for needs a ticket that is newer than those of all earlier loads. */
    private Ticket ticketFor(Item item) {
        return typedCache.store().newTicket(item.pending.address, loadsAnew() ? Set.of() : item.lookup.tickets());
    }

    /** Finding the blocked loads is slow, so a round does it once, and only for a connection's holder who would wait. */
    private Set<LoadContext> blockedLoadsIfRelevant(PendingKey pending) {
        if (!transaction.holdsConnection() || !flights.isBusy(pending.key())) {
            return Set.of();
        }
        if (blockedLoads == null) {
            blockedLoads = flights.blockedLoads().find();
        }
        return blockedLoads;
    }

    /** Whether the flight's ticket was still valid when this call looked, which shows that no eviction came in between. */
    private static boolean hadValidTicket(Flight flight, Lookup lookup) {
        return lookup.tickets().contains(flight.ticket.id());
    }

    private @Nullable Flight startRefresh(PendingKey pending, FlightGroup group) {
        Flight refresh = flights.startRefresh(pending, group);
        if (refresh != null) {
            pending.keyState.setRefreshClaimed(false);
        }
        return refresh;
    }
}
