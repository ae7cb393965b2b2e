package io.stampede.engine;

import io.stampede.engine.Outcome.Failed;
import io.stampede.engine.Outcome.FailedInTransaction;
import io.stampede.engine.Outcome.Loaded;
import io.stampede.engine.Outcome.Signal;
import io.stampede.engine.Store.Need;
import io.stampede.policy.Policy;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One call's waits, their deadlines, and what it makes of their outcomes. A want left unsettled is looked up again. */
final class Waiting {

    /** The longest that anybody waits for a commit, and that a transaction waits for a load that may need its pool. */
    static final long TRANSACTION_PATIENCE = Duration.ofSeconds(1).toNanos();

    /** How often a caller who holds a connection or a permit looks whether the load that they wait for needs it. */
    private static final long LOOK_AGAIN = Duration.ofMillis(250).toNanos();

    private final Shelf shelf;
    private final NamedCache cache;
    private final Policy policy;
    private final Request request;
    private final Time time;
    private final long started;
    private boolean retried;

    Waiting(Shelf shelf, Request request) {
        this.shelf = shelf;
        this.request = request;
        cache = shelf.cache();
        policy = cache.policy();
        time = cache.services().time();
        started = time.now();
    }

    long started() {
        return started;
    }

    boolean hasFallback(Want want) {
        return shelf.isOfUse(want.held);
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
    boolean givesUp(Want want) {
        if (!retried || timeLeft() > 0) {
            return false;
        }
        want.followed = false;
        settle(want, new Failed(cache.waitedTooLong()), Count.MISS);
        return true;
    }

    CompletableFuture<Void> asLeader(Want want, Flight flight) {
        return request.pace().afterOwn(flight.own).thenCompose(outcome -> {
            if (outcome == Signal.FOLLOW) {
                return asJoiner(want, flight, false);
            }
            want.alone |= outcome == Signal.ALONE;
            if (flight.need == Need.REFRESH && outcome instanceof Signal) {
                serveOrLookAgain(want);
            }
            if (!want.isSettled()) {
                settle(want, outcome, flight.need == Need.REFRESH ? countOfHeld(want) : Count.MISS);
            }
            return Futures.DONE;
        });
    }

    /** @param entitled whether the caller may have the flight's value, and need not find it in the store */
    CompletableFuture<Void> asJoiner(Want want, Flight flight, boolean entitled) {
        Loaded uncommitted = flight.uncommitted;
        if (entitled && uncommitted != null && flight.transaction == request.transaction()) {
            settle(want, uncommitted, Count.HIT);
            return Futures.DONE;
        }
        Load parent = request.parent();
        if (parent != null && !parent.join(flight)) {
            want.fail(cache.cycle());
            return Futures.DONE;
        }
        want.followed = true;
        return await(want, flight.shared).thenAccept(shared -> {
            Outcome outcome = shared instanceof FailedInTransaction failed ? judge(want, failed.cause()) : shared;
            boolean theirs = outcome instanceof Loaded
                    ? entitled && started <= flight.freshUntil
                    : !(outcome instanceof Failed) || asksForAllOf(flight.load());
            settle(want, theirs ? outcome : Signal.RETRY, Count.COALESCED);
        });
    }

    /** Two transactions that fail alike speak of the key. Waiting for more would have their callers load one by one. */
    private static Outcome judge(Want want, Throwable failure) {
        boolean again = want.othersFailure == failure.getClass();
        want.othersFailure = failure.getClass();
        return again ? new Failed(failure) : Signal.STALLED;
    }

    /** A batch may have failed for an id that is none of this caller's business. */
    private boolean asksForAllOf(@Nullable Load load) {
        return load == null
                || request.addresses().stream()
                        .map(Address::key)
                        .collect(Collectors.toSet())
                        .containsAll(load.keys());
    }

    CompletableFuture<Void> forRoom(Want want, CompletableFuture<Outcome> landing) {
        want.followed = true;
        return await(want, landing).thenAccept(outcome -> settle(want, outcome, Count.COALESCED));
    }

    private CompletableFuture<Outcome> await(Want want, CompletableFuture<Outcome> outcome) {
        long began = time.now();
        boolean holdsSomething = request.transaction() != null || request.parent() != null;
        long limit = holdsSomething ? Math.min(timeLeft(), LOOK_AGAIN) : timeLeft();
        Signal otherwise = Signal.RETRY;
        Duration soft = policy.softTimeout();
        if (soft != null && hasFallback(want) && started + soft.toNanos() - began <= limit) {
            limit = started + soft.toNanos() - began;
            otherwise = Signal.STALLED;
        }
        return request.pace()
                .afterOthers(time.within(limit, outcome, otherwise))
                .whenComplete((result, failure) -> cache.services().telemetry().waited(cache, time.now() - began));
    }

    private long timeLeft() {
        return started + policy.maxWait().toNanos() - time.now();
    }

    private void settle(Want want, Outcome outcome, Count count) {
        retried = true;
        Entry held = want.held;
        if (outcome instanceof Loaded loaded) {
            serve(want, Copies.open(loaded.content()), count);
        } else if (held != null && hasFallback(want) && (outcome instanceof Failed || outcome == Signal.STALLED)) {
            want.followed = false;
            serveHeld(want, held);
        } else if (outcome instanceof Failed failed) {
            want.fail(failed.cause());
            count(want, count == Count.COALESCED ? count : Count.MISS);
        }
    }

    /** Serves the entry that the caller found, unless it has expired since. */
    void serveOrLookAgain(Want want) {
        Entry held = want.held;
        if (held != null && shelf.isServable(held)) {
            serveHeld(want, held);
        }
    }

    void serveHeld(Want want, Entry entry) {
        Count count = countOfHeld(want);
        serve(want, entry.value(), want.followed && count == Count.HIT ? Count.COALESCED : count);
    }

    private void serve(Want want, @Nullable Object value, Count count) {
        if (request.loader().couldReturn(value)) {
            want.succeed(value);
            count(want, count);
        } else {
            want.alone = true;
        }
    }

    private Count countOfHeld(Want want) {
        Entry held = want.held;
        return held != null && held.isWithin(0, time.now()) ? Count.HIT : Count.STALE_HIT;
    }

    private void count(Want want, Count count) {
        cache.counts().add(count);
        if (count == Count.COALESCED) {
            want.slot.countCoalesced();
        } else if (count != Count.MISS) {
            want.slot.countHit();
        }
    }
}
