package io.stampede.engine;

import io.stampede.concurrent.Futures;
import io.stampede.concurrent.Time;
import io.stampede.engine.Outcome.Failed;
import io.stampede.engine.Outcome.FailedInTransaction;
import io.stampede.engine.Outcome.Loaded;
import io.stampede.engine.Outcome.Signal;
import io.stampede.policy.Policy;
import io.stampede.store.Address;
import io.stampede.store.CopyOnRead;
import io.stampede.store.Count;
import io.stampede.store.Entry;
import io.stampede.store.Store.Need;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One call's waits, their deadlines, and what it makes of their outcomes. A want left unsettled is looked up again. */
final class FlightWaiter {

    /** The longest that anybody waits for a commit, and that a transaction waits for a load that may need its pool. */
    static final long TRANSACTION_PATIENCE = Duration.ofSeconds(1).toNanos();

    /** How often a caller who holds a connection or a permit looks whether the load that they wait for needs it. */
    private static final long LOOK_AGAIN = Duration.ofMillis(250).toNanos();

    private final TypedCache typedCache;
    private final NamedCache cache;
    private final Policy policy;
    private final ReadRequest request;
    private final Time time;
    private final long started;
    private boolean retried;

    FlightWaiter(TypedCache typedCache, ReadRequest request) {
        this.typedCache = typedCache;
        this.request = request;
        cache = typedCache.cache();
        policy = cache.policy();
        time = cache.context().time();
        started = time.now();
    }

    long started() {
        return started;
    }

    boolean hasFallback(PendingKey pending) {
        return typedCache.isOfUse(pending.held);
    }

    /**
     * A caller in a transaction holds a connection, which a slow load outside of one may be waiting for. And a commit
     * cannot come while its own thread is here, with that transaction set aside.
     */
    boolean overtakes(Flight flight) {
        if (flight.uncommitted != null) {
            return flight.transaction != request.transaction() && flight.leader == Thread.currentThread();
        }
        return request.transaction() != null
                && flight.transaction == null
                && flight.hasRunFor(TRANSACTION_PATIENCE, time.now());
    }

    /** Settles a want whose caller has waited {@code max-wait}. */
    boolean givesUp(PendingKey pending) {
        if (!retried || timeLeft() > 0) {
            return false;
        }
        pending.followed = false;
        settle(pending, new Failed(cache.waitedTooLong()), Count.MISS);
        return true;
    }

    CompletableFuture<Void> asLeader(PendingKey pending, Flight flight) {
        return request.waitStrategy().awaitOwnLoad(flight.own).thenCompose(outcome -> {
            if (outcome == Signal.FOLLOW) {
                return asJoiner(pending, flight, false);
            }
            pending.alone |= outcome == Signal.ALONE;
            if (flight.need == Need.REFRESH && outcome instanceof Signal) {
                serveOrLookAgain(pending);
            }
            if (!pending.isSettled()) {
                settle(pending, outcome, flight.need == Need.REFRESH ? countOfHeld(pending) : Count.MISS);
            }
            return Futures.DONE;
        });
    }

    /** @param entitled whether the caller may have the flight's value, and need not find it in the store */
    CompletableFuture<Void> asJoiner(PendingKey pending, Flight flight, boolean entitled) {
        Loaded uncommitted = flight.uncommitted;
        if (entitled && uncommitted != null && flight.transaction == request.transaction()) {
            settle(pending, uncommitted, Count.HIT);
            return Futures.DONE;
        }
        LoadContext parent = request.parent();
        if (parent != null && !parent.join(flight)) {
            pending.fail(cache.cycle());
            return Futures.DONE;
        }
        pending.followed = true;
        return await(pending, flight.shared).thenAccept(shared -> {
            Outcome outcome = shared instanceof FailedInTransaction failed ? judge(pending, failed.cause()) : shared;
            boolean theirs = outcome instanceof Loaded
                    ? entitled && started <= flight.freshUntil
                    : !(outcome instanceof Failed) || asksForAllOf(flight.load());
            settle(pending, theirs ? outcome : Signal.RETRY, Count.COALESCED);
        });
    }

    /** Two transactions that fail alike speak of the key. Waiting for more would have their callers load one by one. */
    private static Outcome judge(PendingKey pending, Throwable failure) {
        boolean again = pending.othersFailure == failure.getClass();
        pending.othersFailure = failure.getClass();
        return again ? new Failed(failure) : Signal.STALLED;
    }

    /** A batch may have failed for an id that is none of this caller's business. */
    private boolean asksForAllOf(@Nullable LoadContext load) {
        return load == null
                || request.addresses().stream()
                        .map(Address::key)
                        .collect(Collectors.toSet())
                        .containsAll(load.keys());
    }

    CompletableFuture<Void> forRoom(PendingKey pending, CompletableFuture<Outcome> landing) {
        pending.followed = true;
        return await(pending, landing).thenAccept(outcome -> settle(pending, outcome, Count.COALESCED));
    }

    private CompletableFuture<Outcome> await(PendingKey pending, CompletableFuture<Outcome> outcome) {
        long began = time.now();
        boolean holdsSomething = request.transaction() != null || request.parent() != null;
        long limit = holdsSomething ? Math.min(timeLeft(), LOOK_AGAIN) : timeLeft();
        Signal otherwise = Signal.RETRY;
        Duration soft = policy.softTimeout();
        if (soft != null && hasFallback(pending) && started + soft.toNanos() - began <= limit) {
            limit = started + soft.toNanos() - began;
            otherwise = Signal.STALLED;
        }
        return request.waitStrategy()
                .awaitOthers(time.within(limit, outcome, otherwise))
                .whenComplete((result, failure) -> cache.context().telemetry().waited(cache, time.now() - began));
    }

    private long timeLeft() {
        return started + policy.maxWait().toNanos() - time.now();
    }

    private void settle(PendingKey pending, Outcome outcome, Count count) {
        retried = true;
        Entry held = pending.held;
        if (outcome instanceof Loaded loaded) {
            serve(pending, CopyOnRead.open(loaded.content()), count);
        } else if (held != null && hasFallback(pending) && (outcome instanceof Failed || outcome == Signal.STALLED)) {
            pending.followed = false;
            serveHeld(pending, held);
        } else if (outcome instanceof Failed failed) {
            pending.fail(failed.cause());
            count(pending, count == Count.COALESCED ? count : Count.MISS);
        }
    }

    /** Serves the entry that the caller found, unless it has expired since. */
    void serveOrLookAgain(PendingKey pending) {
        Entry held = pending.held;
        if (held != null && typedCache.isServable(held)) {
            serveHeld(pending, held);
        }
    }

    void serveHeld(PendingKey pending, Entry entry) {
        Count count = countOfHeld(pending);
        serve(pending, entry.value(), pending.followed && count == Count.HIT ? Count.COALESCED : count);
    }

    private void serve(PendingKey pending, @Nullable Object value, Count count) {
        if (request.loader().couldReturn(value)) {
            pending.succeed(value);
            count(pending, count);
        } else {
            pending.alone = true;
        }
    }

    private Count countOfHeld(PendingKey pending) {
        Entry held = pending.held;
        return held != null && held.isWithin(0, time.now()) ? Count.HIT : Count.STALE_HIT;
    }

    private void count(PendingKey pending, Count count) {
        cache.counts().add(count);
        if (count == Count.COALESCED) {
            pending.keyState.countCoalesced();
        } else if (count != Count.MISS) {
            pending.keyState.countHit();
        }
    }
}
