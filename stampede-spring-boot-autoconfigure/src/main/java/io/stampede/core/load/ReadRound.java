package io.stampede.core.load;

import io.stampede.core.cache.NamedCache;
import io.stampede.core.cache.TypedCache;
import io.stampede.core.concurrent.Futures;
import io.stampede.core.load.Flights.JoinResult;
import io.stampede.core.load.LoadPublisher.LoadResult;
import io.stampede.core.load.ReadDecision.Finding;
import io.stampede.core.load.ReadDecision.ReadAction;
import io.stampede.core.store.Address;
import io.stampede.core.store.Count;
import io.stampede.core.store.Entry;
import io.stampede.core.store.SmallLists;
import io.stampede.core.store.Store.Lookup;
import io.stampede.core.store.Store.Need;
import io.stampede.core.store.Store.Ticket;
import io.stampede.objects.key.Keys;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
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

    private final TypedCache typedCache;
    private final NamedCache cache;
    private final Flights flights;
    private final ReadRequest request;
    private final TransactionRules transaction;
    private final FlightWaiter waiter;
    private final List<PendingKey> keys;
    private final long ticketsBeforeLookup;

    /** One random number for all keys, so that the keys of a batch are refreshed together. */
    private final double random;

    private final FlightGroup onThisThread;
    private @Nullable FlightGroup inBackground;

    /** The keys that are due, and whose old value the caller takes without waiting for the refresh. */
    private final List<PendingKey> servedOldValue = new ArrayList<>();

    private @Nullable Set<LoadContext> blockedLoads;

    ReadRound(
            TypedCache typedCache,
            ReadRequest request,
            TransactionRules transaction,
            FlightWaiter waiter,
            List<PendingKey> keys) {
        this.typedCache = typedCache;
        this.request = request;
        this.transaction = transaction;
        this.waiter = waiter;
        this.keys = SmallLists.filter(keys, pending -> !pending.isSettled());
        cache = typedCache.cache();
        flights = Flights.of(typedCache);
        ticketsBeforeLookup = flights.ticketsGranted();
        random = typedCache.random();
        onThisThread = new FlightGroup(typedCache, transaction);
    }

    /** The future completes when the round's waits are over. Keys that are still unsettled then need another round. */
    CompletableFuture<Void> run() {
        for (PendingKey pending : keys) {
            pending.wait = null;
            if (pending.unshared) {
                loadUnshared(pending);
            }
        }
        List<PendingKey> shared = SmallLists.filter(keys, pending -> !pending.unshared);
        List<Address> addresses = SmallLists.map(shared, pending -> pending.address);
        CompletableFuture<List<Lookup>> read = loadsAtOnceIfMissing(shared)
                ? typedCache.store().readToLoad(addresses, request.waitStrategy())
                : typedCache.store().read(addresses, request.waitStrategy());
        return Futures.then(read, lookups -> {
            for (int i = 0; i < shared.size(); i++) {
                PendingKey pending = shared.get(i);
                pending.found = lookups.get(i).entry();
                pending.validTickets = lookups.get(i).tickets();
                pending.lacksThreadState = request.lacksThreadState();
                pending.finding = classify(pending);
            }
            act(shared);
            return awaitKeysFrom(0);
        });
    }

    private long now() {
        return cache.context().time().now();
    }

    /**
     * Whether a missing key would be claimed straight after its look-up. A budget comes between the two, and a transaction's
     * claim must be checked against its snapshot. A caller who has waited looks again together with all who waited.
     */
    private boolean loadsAtOnceIfMissing(List<PendingKey> shared) {
        if (request.purpose() != ReadRequest.Purpose.READ || cache.upstream() != null || transaction.isActive()) {
            return false;
        }
        for (PendingKey pending : shared) {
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

    private void act(List<PendingKey> shared) {
        ReadDecision decision = new ReadDecision(
                cache.refreshesInBackground(),
                cache.policy().softTimeout() != null,
                request.loader().isAsynchronous(),
                transaction.mayRefreshEarly());
        try {
            // The keys that are due come last, because what to do with them depends on whether any other key loads.
            for (PendingKey pending : shared) {
                if (!isDue(pending)) {
                    act(pending, decision.decide(pending.finding, false));
                }
            }
            boolean loadsMissingKeys = !onThisThread.isEmpty();
            for (PendingKey pending : shared) {
                if (isDue(pending)) {
                    act(pending, decision.decide(pending.finding, loadsMissingKeys));
                }
            }
            if (inBackground != null && !inBackground.isEmpty()) {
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
            if (inBackground != null) {
                inBackground.failure = thrown;
                inBackground.abortIfFailed();
            }
            onThisThread.abortIfFailed();
            throw thrown;
        }
        // The flights have noted what they replace. The caller must not fall back on it.
        for (PendingKey pending : shared) {
            if (pending.finding == Finding.REFUSED) {
                pending.found = null;
            }
        }
        for (PendingKey pending : servedOldValue) {
            waiter.serveIfStillServable(pending);
        }
    }

    /** Starts each key's wait when the one before has ended. */
    private CompletableFuture<Void> awaitKeysFrom(int first) {
        for (int i = first; i < keys.size(); i++) {
            Supplier<CompletableFuture<Void>> wait = keys.get(i).wait;
            CompletableFuture<Void> ended = wait == null ? Futures.DONE : wait.get();
            if (!Futures.hasSucceeded(ended)) {
                int next = i + 1;
                return ended.thenCompose(ignored -> awaitKeysFrom(next));
            }
        }
        return Futures.DONE;
    }

    private FlightGroup inBackground() {
        if (inBackground == null) {
            inBackground = new FlightGroup(typedCache, TransactionRules.NONE);
            inBackground.queuesAtLimit = request.loader().hasLimits();
        }
        return inBackground;
    }

    private static boolean isDue(PendingKey pending) {
        return pending.finding == Finding.DUE || pending.finding == Finding.STALE;
    }

    private void act(PendingKey pending, ReadAction action) {
        switch (action) {
            case SERVE -> {
                if (isDue(pending)) {
                    servedOldValue.add(pending);
                } else {
                    waiter.serveFound(pending);
                }
            }
            case LOAD -> joinOrLoad(pending, onThisThread);
            case LOAD_IN_BACKGROUND -> joinOrLoad(pending, inBackground());
            case REFRESH_AND_WAIT, REFRESH_WITHOUT_WAITING -> {
                Flight refresh = startRefresh(pending, onThisThread);
                if (refresh == null) {
                    servedOldValue.add(pending);
                } else if (action == ReadAction.REFRESH_AND_WAIT) {
                    pending.wait = () -> waiter.awaitAsLeader(pending, refresh);
                } else {
                    pending.wait = () -> serveOldValueUnlessRollbackOnly(pending, refresh);
                }
            }
            case REFRESH_IN_BACKGROUND -> {
                startRefresh(pending, inBackground());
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
        pending.wait = () -> waiter.awaitAsLeader(pending, flight);
    }

    private void joinOrLoad(PendingKey pending, FlightGroup group) {
        LoadContext parent = request.parent();
        if (parent != null && parent.isLoading(typedCache, pending.key())) {
            pending.fail(cache.cycle());
            return;
        }
        if (waiter.giveUpIfOutOfTime(pending)) {
            return;
        }
        LoadResult own = flights.uncommittedLoads().find(transaction, typedCache, pending.key());
        if (own != null && !loadsAnew() && hadValidTicket(own.flight(), pending) && isYoungEnough(own)) {
            pending.wait = () -> waiter.awaitValue(pending, own.flight());
            return;
        }
        Need need = pending.finding == Finding.FALLBACK ? Need.FALLBACK : Need.COLD;
        Set<LoadContext> blocked = blockedLoadsIfRelevant(pending);
        JoinResult result = flights.joinOrStart(
                pending.key(),
                flight -> flight.isTicketedAfter(ticketsBeforeLookup) || hadValidTicket(flight, pending),
                flight -> transaction.overtakes(flight, now(), blocked, pending.hasWaited)
                        || (flight.lacksThreadState() && !pending.lacksThreadState)
                        || (flight.group.queuesAtLimit && group == onThisThread)
                        || (waiter.waitsOnlyBrieflyFor(flight)
                                && flight.hasRunFor(TransactionRules.LONGEST_WAIT, now())),
                replaces -> group.add(pending, need, replaces, ticketFor(pending)));
        if (!(result instanceof JoinResult.Started)) {
            typedCache.store().decline(pending.validTickets);
        }

        if (result instanceof JoinResult.Full full) {
            pending.wait = () -> waiter.awaitRoom(pending, full.anyFinished());
        } else if (result instanceof JoinResult.Joined joined && transaction.refusesUncommittedValue(joined.flight())) {
            pending.unshared = true;
        } else if (result instanceof JoinResult.Joined joined) {
            Flight flight = joined.flight();
            // A flight whose ticket came after this call began may be joined, but its value is new enough only if it
            // does not come from a transaction's older snapshot. If it is not, the caller waits for the end and looks
            // again.
            boolean newEnough =
                    !loadsAnew() && (hadValidTicket(flight, pending) || flight.group.transaction.readsCurrentData());
            pending.wait = () -> newEnough ? waiter.awaitValue(pending, flight) : waiter.awaitEnd(pending, flight);
        } else if (result instanceof JoinResult.Started started) {
            Flight flight = started.flight();
            pending.wait = () ->
                    group == inBackground ? waiter.awaitValue(pending, flight) : waiter.awaitAsLeader(pending, flight);
        }
    }

    /** A value that waits for the caller's commit is loaded again at the same age as a stored one would have to be. */
    private boolean isYoungEnough(LoadResult own) {
        Entry entry = typedCache.store().preview(Objects.requireNonNull(own.write()));
        long now = now();
        return entry.isWithin(0, now)
                && request.loader().accepts(entry, now)
                && !typedCache.store().isOverdue(entry, now);
    }

    /** A refresh that the application has asked for needs a ticket that is newer than those of all earlier loads. */
    private Ticket ticketFor(PendingKey pending) {
        return typedCache.store().newTicket(pending.address, loadsAnew() ? Set.of() : pending.validTickets);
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
    private static boolean hadValidTicket(Flight flight, PendingKey pending) {
        return pending.validTickets.contains(flight.ticket.id());
    }

    private @Nullable Flight startRefresh(PendingKey pending, FlightGroup group) {
        Flight refresh = flights.startRefresh(pending, group);
        if (refresh != null) {
            pending.keyState.setRefreshClaimed(false);
        }
        return refresh;
    }
}
