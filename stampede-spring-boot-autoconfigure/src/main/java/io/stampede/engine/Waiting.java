package io.stampede.engine;

import io.stampede.engine.Outcome.Failed;
import io.stampede.engine.Outcome.Loaded;
import io.stampede.engine.Outcome.Signal;
import io.stampede.engine.Store.Need;
import io.stampede.policy.Policy;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** One call's waits, their deadlines, and what it makes of their outcomes. A want left unsettled is looked up again. */
final class Waiting {

    /** The longest that anybody waits for a commit, and that a transaction waits for a load that may need its pool. */
    static final long TRANSACTION_PATIENCE = Duration.ofSeconds(1).toNanos();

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
        Entry held = want.held;
        return held != null && held.isWithin(policy.longestStaleWindow().toNanos(), time.now());
    }

    /** A caller in a transaction holds a connection, which a slow load outside of one may be waiting for. */
    boolean overtakes(Flight flight) {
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
        if (parent != null && parent.deadlocksOn(flight)) {
            parent.stopsAwaiting(flight);
            want.fail(cache.cycle());
            return Futures.DONE;
        }
        Upstream upstream = cache.upstream();
        if (parent != null && upstream != null && parent.spends(upstream)) {
            flight.lent.complete(true);
        }
        want.followed = true;
        return await(want, flight.shared)
                .thenAccept(outcome -> settle(
                        want,
                        (entitled && started <= flight.freshUntil) || !(outcome instanceof Loaded)
                                ? outcome
                                : Signal.RETRY,
                        Count.COALESCED))
                .whenComplete((ignored, failure) -> {
                    if (parent != null) {
                        parent.stopsAwaiting(flight);
                    }
                });
    }

    CompletableFuture<Void> forRoom(Want want, CompletableFuture<Outcome> landing) {
        want.followed = true;
        return await(want, landing).thenAccept(outcome -> settle(want, outcome, Count.COALESCED));
    }

    private CompletableFuture<Outcome> await(Want want, CompletableFuture<Outcome> outcome) {
        long began = time.now();
        long limit = request.transaction() == null ? timeLeft() : Math.min(timeLeft(), TRANSACTION_PATIENCE / 4);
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
            want.succeed(Copies.open(loaded.content()));
            count(want, count);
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
        want.succeed(entry.value());
        Count count = countOfHeld(want);
        count(want, want.followed && count == Count.HIT ? Count.COALESCED : count);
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
