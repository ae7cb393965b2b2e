package io.stampede.core.load;

import io.stampede.core.cache.NamedCache;
import io.stampede.core.cache.TypedCache;
import io.stampede.core.concurrent.Futures;
import io.stampede.core.concurrent.Time;
import io.stampede.core.load.Outcome.Failed;
import io.stampede.core.load.Outcome.FailedInTransaction;
import io.stampede.core.load.Outcome.Loaded;
import io.stampede.core.load.Outcome.Signal;
import io.stampede.core.policy.Policy;
import io.stampede.core.store.Address;
import io.stampede.core.store.Count;
import io.stampede.core.store.Entry;
import io.stampede.core.store.Store.Need;
import io.stampede.objects.copy.CopyOnRead;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Waits for flights on behalf of one call, keeps that call's deadlines, and turns each {@link Outcome} into a value or a
 * failure for a key. A key that gets neither stays unsettled, and the next {@link ReadRound} looks it up again.
 */
final class FlightWaiter {

    /**
     * A caller who holds a connection or a permit stops waiting this often and looks again, because the load that they
     * wait for may have come to need what they hold.
     */
    private static final long RECHECK_INTERVAL = Duration.ofMillis(250).toNanos();

    private final TypedCache typedCache;
    private final NamedCache cache;
    private final Policy policy;
    private final ReadRequest request;
    private final TransactionRules transaction;
    private final Time time;
    private final long started;
    private boolean hasHadOutcome;

    FlightWaiter(TypedCache typedCache, ReadRequest request, TransactionRules transaction) {
        this.typedCache = typedCache;
        this.request = request;
        this.transaction = transaction;
        cache = typedCache.cache();
        policy = cache.policy();
        time = cache.context().time();
        started = time.now();
    }

    /** When the call began. */
    long started() {
        return started;
    }

    /** Counts a caller's read of the key, whatever will become of it. */
    void countArrival(PendingKey pending) {
        if (!pending.innerLayer && request.purpose() != ReadRequest.Purpose.KEEP_WARM) {
            pending.keyState.countArrival(started);
        }
    }

    /** Settles the key, and returns true, if the call has tried at least once and has used up its {@code max-wait}. */
    boolean giveUpIfOutOfTime(PendingKey pending) {
        if (!hasHadOutcome || timeLeft() > 0) {
            return false;
        }
        pending.hasWaited = false;
        settle(pending, Failed.rejected(cache.waitedTooLong(), Count.REJECTED_BY_WAIT), Count.MISS);
        return true;
    }

    /**
     * Takes the result of the caller's own flight. A blocking load has ended by now, so only an asynchronous one is
     * waited for. That wait has no deadline, just as a call without a cache has none.
     */
    CompletableFuture<Void> awaitAsLeader(PendingKey pending, Flight flight) {
        return Futures.then(request.waitStrategy().awaitOwnLoad(flight.leaderResult()), outcome -> {
            if (outcome == Signal.LEASE_HELD_ELSEWHERE) {
                return awaitEnd(pending, flight);
            }
            pending.loadedByCaller = outcome instanceof Loaded;
            pending.unshared |= outcome == Signal.LOAD_UNSHARED;
            if (flight.need == Need.REFRESH && outcome instanceof Signal) {
                serveIfStillServable(pending);
            }
            if (!pending.isSettled()) {
                settle(pending, outcome, flight.need == Need.REFRESH ? countForFound(pending) : Count.MISS);
            }
            return Futures.DONE;
        });
    }

    /** Waits for a flight whose load cannot have missed an eviction that came before this call, and takes its value. */
    CompletableFuture<Void> awaitValue(PendingKey pending, Flight flight) {
        Loaded own = transaction.ownUncommittedValue(flight);
        if (own != null && !flight.needsLateFence()) {
            settle(pending, own, Count.HIT);
            return Futures.DONE;
        }
        if (own != null) {
            return LateFence.wouldPass(typedCache.store(), flight, request.waitStrategy())
                    .thenAccept(passes -> {
                        pending.unshared = !passes;
                        if (passes && takesLateGroups(pending, flight.lateGroupNames())) {
                            settle(pending, own, Count.HIT);
                        }
                    });
        }
        return join(pending, flight, loaded -> loaded.isFreshAt(started));
    }

    /** Waits for a flight whose value may be too old for this call, or is on another node, and then looks again. */
    CompletableFuture<Void> awaitEnd(PendingKey pending, Flight flight) {
        return join(pending, flight, loaded -> false);
    }

    private CompletableFuture<Void> join(PendingKey pending, Flight flight, Predicate<Flight> takesValue) {
        LoadContext parent = request.parent();
        if (parent != null && !parent.join(flight)) {
            // If another method leads the flight, this one may well finish. If it cannot, it comes to need itself.
            LoadContext load = flight.load();
            if (load != null && !load.isFrom(request.loader().origin())) {
                pending.loadAsInnerLayer();
            } else {
                pending.fail(cache.cycle());
            }
            return Futures.DONE;
        }
        CompletableFuture<Outcome> wait = withDeadline(pending, flight.joinerResult(), waitsOnlyBrieflyFor(flight));
        if (transaction.holdsConnection() && !flight.group.transaction.holdsConnection()) {
            Flights.of(typedCache).blockedLoads().endWaitIfBlocked(flight, wait);
        }
        return cache.awaitOthers(request.waitStrategy(), wait).thenAccept(shared -> {
            if (flight.lacksThreadState() && !(shared instanceof Signal)) {
                if (!request.lacksThreadState()) {
                    settle(pending, Signal.RETRY, Count.COALESCED);
                    return;
                }
                if (parent != null) {
                    parent.markLacksThreadState();
                }
            }
            if (loadsAloneAfter(pending, shared)) {
                pending.unshared = true;
                pending.keepsFallback = shared instanceof Outcome.Private;
                return;
            }
            Outcome outcome =
                    shared instanceof FailedInTransaction failed ? retryOnce(pending, failed.failed()) : shared;
            boolean applies = outcome instanceof Loaded
                    ? takesValue.test(flight)
                    : !(outcome instanceof Failed) || asksForAllKeysOf(flight.load());
            if (applies && !(outcome instanceof Signal)) {
                applies = flight.isCurrentFor(started) && takesLateGroups(pending, flight.lateGroupNames());
            }
            settle(pending, applies ? outcome : Signal.RETRY, Count.COALESCED);
        });
    }

    /**
     * Passes the groups of a result that the caller is to get on to the load around the call. If the caller's transaction has
     * evicted one of them, it returns false, and the caller loads for themselves.
     */
    private boolean takesLateGroups(PendingKey pending, List<String> groups) {
        if (transaction.isActive() && transaction.bypasses(cache.name(), new Address(pending.key(), groups))) {
            pending.unshared = true;
            return false;
        }
        LoadContext parent = request.parent();
        if (parent != null) {
            parent.dependOnEntry(typedCache, pending.key(), groups);
        }
        return true;
    }

    /**
     * Whether the caller stops sharing loads of this key, because the flight's value was not for them. After a withheld
     * value they share one more load, unless their own transaction would withhold its value too. Loads that nobody
     * shares take no ticket, so they would escape {@code lease.min-interval}, and a cache with that setting has none.
     */
    private boolean loadsAloneAfter(PendingKey pending, Outcome outcome) {
        if (!policy.leaseMinInterval().isZero()) {
            return false;
        }
        if (outcome instanceof Outcome.Withheld) {
            boolean again = pending.wasWithheld;
            pending.wasWithheld = true;
            return again || transaction.publishesAtCommit();
        }
        if (outcome instanceof Outcome.SingleUse) {
            cache.counts().add(Count.UNSTORABLE);
            return true;
        }
        return outcome instanceof Outcome.Private;
    }

    /**
     * A load in another caller's transaction may have failed on uncommitted data, so the first such failure is not passed
     * on. A second failure of the same class is, or all the waiting transactions would load and fail one after another.
     */
    private static Outcome retryOnce(PendingKey pending, Failed failed) {
        boolean again = pending.failureInOtherTransaction == failed.cause().getClass();
        pending.failureInOtherTransaction = failed.cause().getClass();
        if (again) {
            return failed;
        }
        return failed.allowsOldValue() ? Signal.STALLED : Signal.RETRY;
    }

    /** A batch may have failed because of one id. Only callers who asked for all of its ids get its exception. */
    private boolean asksForAllKeysOf(@Nullable LoadContext load) {
        return load == null
                || request.addresses().stream()
                        .map(Address::key)
                        .collect(Collectors.toSet())
                        .containsAll(load.keys());
    }

    /** Waits until a key that has two flights, neither of which the caller may join, has room for another. */
    CompletableFuture<Void> awaitRoom(PendingKey pending, CompletableFuture<Outcome> anyFinished) {
        return cache.awaitOthers(request.waitStrategy(), withDeadline(pending, anyFinished, false))
                .thenAccept(outcome -> settle(pending, outcome, Count.COALESCED));
    }

    private CompletableFuture<Outcome> withDeadline(
            PendingKey pending, CompletableFuture<Outcome> outcome, boolean brief) {
        pending.hasWaited = true;
        Flights.of(typedCache).uncommittedLoads().release(transaction);
        long now = time.now();
        boolean holdsResources = brief || transaction.holdsConnection() || request.parent() != null;
        long limit = holdsResources ? Math.min(timeLeft(), RECHECK_INTERVAL) : timeLeft();
        Signal onTimeout = Signal.RETRY;
        Duration soft = policy.softTimeout();
        if (soft != null && hasFallback(pending) && started + soft.toNanos() - now <= limit) {
            limit = started + soft.toNanos() - now;
            onTimeout = Signal.STALLED;
        }
        return time.within(limit, outcome, onTimeout);
    }

    boolean waitsOnlyBrieflyFor(Flight flight) {
        LoadContext load = flight.load();
        return load != null && request.loader().mayBeAwaitedBy(load);
    }

    private long timeLeft() {
        return started + policy.maxWait().toNanos() - time.now();
    }

    private boolean hasFallback(PendingKey pending) {
        return typedCache.isUsableAsFallback(pending.found);
    }

    private void settle(PendingKey pending, Outcome outcome, Count count) {
        hasHadOutcome = true;
        if (outcome instanceof Loaded loaded) {
            serve(pending, CopyOnRead.open(loaded.content()), count);
        } else if (hasFallback(pending) && allowsOldValue(outcome)) {
            pending.hasWaited = false;
            serveFound(pending);
        } else if (outcome instanceof Failed failed) {
            if (failed.returned() == null) {
                pending.fail(failed.cause());
            } else {
                pending.succeed(failed.returned());
            }
            count(pending, count == Count.COALESCED ? count : Count.MISS);
            if (failed.rejection() != null) {
                cache.counts().add(failed.rejection());
            }
        }
    }

    private static boolean allowsOldValue(Outcome outcome) {
        return outcome instanceof Failed failed ? failed.allowsOldValue() : outcome == Signal.STALLED;
    }

    /** Serves the entry that the caller found, unless it has expired since. */
    void serveIfStillServable(PendingKey pending) {
        if (typedCache.isServable(pending.found)) {
            serveFound(pending);
        }
    }

    /** Serves the entry that the caller found. If they waited for somebody's load first, that counts as coalesced. */
    void serveFound(PendingKey pending) {
        Count count = countForFound(pending);
        Entry found = Objects.requireNonNull(pending.found);
        boolean groupsMatter = transaction.isActive() || request.parent() != null;
        if (!groupsMatter || takesLateGroups(pending, found.validity().groupNames())) {
            serve(pending, found.value(), pending.hasWaited && count == Count.HIT ? Count.COALESCED : count);
        }
    }

    private void serve(PendingKey pending, @Nullable Object value, Count count) {
        if (request.loader().couldReturn(value) && (pending.loadedByCaller || transaction.acceptsCopy(value))) {
            pending.succeed(value);
            count(pending, count);
        } else {
            pending.unshared = true;
        }
    }

    private Count countForFound(PendingKey pending) {
        Entry found = pending.found;
        return found != null && found.isWithin(0, time.now()) ? Count.HIT : Count.STALE_HIT;
    }

    private void count(PendingKey pending, Count count) {
        if (pending.innerLayer) {
            return;
        }
        cache.counts().add(count);
        if (count == Count.COALESCED) {
            pending.keyState.countCoalesced();
            return;
        }
        cache.context().telemetry().slowRead(cache, pending.key(), started);
        if (count != Count.MISS) {
            pending.keyState.countArrivalAsHit();
        }
    }
}
