package io.stampede.core.load;

import io.stampede.Mode;
import io.stampede.core.cache.NamedCache;
import io.stampede.core.cache.Telemetry;
import io.stampede.core.cache.Transaction;
import io.stampede.core.cache.TypedCache;
import io.stampede.core.cache.Writes;
import io.stampede.core.concurrent.Futures;
import io.stampede.core.concurrent.Time;
import io.stampede.core.concurrent.WaitStrategy;
import io.stampede.core.load.Outcome.Loaded;
import io.stampede.core.load.Outcome.Signal;
import io.stampede.core.policy.Policy;
import io.stampede.core.store.Change;
import io.stampede.core.store.Count;
import io.stampede.core.store.SmallLists;
import io.stampede.core.store.Store.Write;
import io.stampede.objects.key.KeyGroups;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * Takes the values of one successful load to the store, the joiners and the leader, in that order. If the load ran in a
 * transaction that can write, the leader gets the values at once, and everybody else gets them at the commit.
 */
final class LoadPublisher {

    /**
     * What the load returned for one key.
     *
     * @param value the method's own object, which only the leader gets
     * @param write null if the value is not to be stored
     */
    record LoadResult(
            Flight flight,
            @Nullable Object value,
            Outcome forJoiners,
            @Nullable Write write) {

        /** It turns false if a rollback undoes what the method has read. */
        boolean mayBeStored() {
            return Objects.requireNonNull(flight.load()).mayBeStored();
        }
    }

    /**
     * A value that is on its way to the store.
     *
     * @param slower the key's other flights, whose joiners need not go on waiting once the value is stored. Flights that
     *     start during the write are not among them, because they may be loading after the value was evicted.
     * @param check see {@link Telemetry#beforeWrite}
     */
    private record PendingWrite(LoadResult result, Write write, List<Flight> slower, Runnable check) {}

    private final TypedCache typedCache;
    private final NamedCache cache;
    private final FlightGroup group;
    private final List<LoadResult> results;
    private final ReadRequest.Purpose purpose;
    private final Time time;

    LoadPublisher(TypedCache typedCache, FlightGroup group, List<LoadResult> results, ReadRequest.Purpose purpose) {
        this.purpose = purpose;
        this.typedCache = typedCache;
        this.group = group;
        this.results = results;
        cache = typedCache.cache();
        time = cache.context().time();
    }

    /** The future completes once the leader has their values. */
    CompletableFuture<Void> publish(WaitStrategy waitStrategy) {
        if (group.transaction.publishesAtCommit() && results.stream().anyMatch(each -> !each.flight.unshared)) {
            holdUntilCommit();
            answerLeader();
            return Futures.DONE;
        }
        // The method has succeeded, so the leader gets its result even if storing throws.
        CompletableFuture<Void> stored;
        try {
            stored = store(results, waitStrategy);
        } catch (Throwable failure) {
            stored = CompletableFuture.failedFuture(failure);
        }
        if (!stored.isDone()) {
            return stored.whenComplete((ignored, failure) -> answerLeader());
        }
        answerLeader();
        return stored;
    }

    private void answerLeader() {
        for (LoadResult each : results) {
            each.flight.answerLeader(new Loaded(each.value));
        }
    }

    private void holdUntilCommit() {
        List<LoadResult> held = SmallLists.filter(results, each -> each.write != null);
        held.forEach(each -> each.flight.awaitCommit((Loaded) each.forJoiners));
        // If the commit is slow, one joiner loads instead. The tickets stay valid, so the commit can still store.
        Runnable release = () -> {
            typedCache.store().releaseLease(FlightGroup.ticketsOf(flightsOf(results)));
            results.forEach(each -> each.flight.finish(Signal.RETRY));
        };
        Future<?> timeout = time.after(TransactionRules.LONGEST_WAIT, release);
        // A value that will not be stored may hold uncommitted data, so joiners never get it.
        List<LoadResult> unstored = SmallLists.filter(results, each -> each.write == null);
        giveUpTickets(unstored);
        for (LoadResult each : unstored) {
            boolean withheld = each.forJoiners instanceof Loaded || each.forJoiners instanceof Outcome.Private;
            each.flight.finish(withheld ? new Outcome.Withheld() : each.forJoiners);
        }
        UncommittedLoads uncommitted = Flights.of(typedCache).uncommittedLoads();
        Transaction transaction = group.transaction.underlying();
        uncommitted.add(transaction, typedCache, held, release);
        transaction.whenDecided(committed -> group.run(() -> {
            timeout.cancel(false);
            uncommitted.remove(transaction, typedCache, flightsOf(held));
            return committed && held.stream().allMatch(LoadResult::mayBeStored)
                    ? store(held, WaitStrategy.resumingOn(Runnable::run))
                    : discard(held);
        }));
    }

    private CompletableFuture<?> discard(List<LoadResult> discarded) {
        CompletableFuture<?> abandoned = typedCache.store().abandon(FlightGroup.ticketsOf(flightsOf(discarded)), 0);
        discarded.forEach(each -> each.flight.finish(Signal.RETRY));
        return abandoned;
    }

    private CompletableFuture<Void> store(List<LoadResult> storing, WaitStrategy waitStrategy) {
        return Futures.then(
                LateFence.check(typedCache.store(), flightsOf(storing), waitStrategy),
                ignored -> write(storing, waitStrategy));
    }

    private CompletableFuture<Void> write(List<LoadResult> storing, WaitStrategy waitStrategy) {
        List<LoadResult> unstored = SmallLists.filter(storing, each -> each.write == null);
        List<PendingWrite> pending =
                SmallLists.map(SmallLists.filter(storing, each -> each.write != null), this::beforeWrite);
        List<Write> writes = SmallLists.map(pending, PendingWrite::write);
        long beforeWrite = purpose.isRefresh() ? time.now() : 0;
        // The leader waits until these leases are given up, so that this node's next caller does not find them taken.
        CompletableFuture<List<Boolean>> written = unstored.isEmpty()
                ? typedCache.store().write(writes, waitStrategy)
                : waitStrategy
                        .awaitStore(
                                CompletableFuture.allOf(giveUpTickets(unstored), evictOldValues(flightsOf(unstored))))
                        .thenCompose(ignored -> typedCache.store().write(writes, waitStrategy));
        return Futures.then(written, accepted -> {
            for (LoadResult each : unstored) {
                each.flight.finish(each.forJoiners);
            }
            for (int i = 0; i < pending.size(); i++) {
                finishFlight(pending.get(i), accepted.get(i));
            }
            cache.recount();
            for (int i = 0; i < pending.size(); i++) {
                if (accepted.get(i)) {
                    pending.get(i).check.run();
                }
            }
            return replaceNearCopies(writes, accepted, beforeWrite, waitStrategy);
        });
    }

    private PendingWrite beforeWrite(LoadResult result) {
        Flight flight = result.flight;
        Write write = Objects.requireNonNull(result.write);
        flight.written = write.lifetime();
        // An application asks for a refresh because it knows of a change, so that change is not a forgotten one.
        Runnable check = purpose.isRefresh() || flight.keyState.entry() == null
                ? Telemetry.NO_CHECK
                : cache.context()
                        .telemetry()
                        .beforeWrite(typedCache, flight.key(), flight.keyState, flight.seen, write);
        return new PendingWrite(
                result,
                flight.needsLateFence() ? write.joining(flight.lateGroups()) : write,
                Flights.of(typedCache).others(flight),
                check);
    }

    /**
     * Other nodes hear nothing of a write, and go on serving their near copies. That is too late for a refresh that the
     * application has asked for, so its values are also put. A put only evicts if an eviction has come since the write.
     */
    private CompletableFuture<Void> replaceNearCopies(
            List<Write> writes, List<Boolean> accepted, long beforeWrite, WaitStrategy waitStrategy) {
        Policy policy = cache.policy();
        if (!purpose.isRefresh() || policy.mode() == Mode.LOCAL || !policy.nearCache()) {
            return Futures.DONE;
        }
        List<Change> puts = new ArrayList<>();
        Iterator<Boolean> stored = accepted.iterator();
        for (Write write : writes) {
            if (!stored.next() || write.prepared().inProcessReason() != null) {
                continue;
            }
            if (!write.late().names().isEmpty()) {
                // A put would lose the late groups. Evicting the key group leaves the entry in Redis, and drops its
                // copies.
                puts.add(new Change.EvictGroup(KeyGroups.ofKey(
                        KeyGroups.anyKey(cache.name()), write.ticket().address().key())));
            } else {
                puts.add(new Change.Put(
                        cache.name(),
                        typedCache.store(),
                        write.ticket().address(),
                        write.prepared(),
                        write.lifetime(),
                        beforeWrite));
            }
        }
        return puts.isEmpty()
                ? Futures.DONE
                : waitStrategy.awaitStore(CompletableFuture.allOf(Writes.applyTo(cache.backend(), puts)));
    }

    /** A value that only this leader had to withhold says nothing of the next load, so other nodes still take turns. */
    private CompletableFuture<?> giveUpTickets(List<LoadResult> unstored) {
        List<Flight> withheld = new ArrayList<>();
        List<Flight> others = new ArrayList<>();
        unstored.forEach(each -> (each.forJoiners instanceof Outcome.Withheld ? withheld : others).add(each.flight));
        return CompletableFuture.allOf(
                typedCache.store().abandon(FlightGroup.ticketsOf(withheld), 0),
                typedCache.store().abandonUnstored(FlightGroup.ticketsOf(others)));
    }

    private void finishFlight(PendingWrite written, boolean stored) {
        Flight flight = written.result.flight;
        // While a value waited for the commit, its own transaction may have changed the row again and evicted it, or
        // the value may have expired. Joiners then look again.
        boolean outdated = flight.uncommitted() != null && (!stored || !flight.isFreshAt(time.now()));
        flight.finish(outdated ? Signal.RETRY : written.result.forJoiners);
        if (stored) {
            written.slower.forEach(other -> other.releaseJoiners(Signal.RETRY));
            return;
        }
        cache.counts().add(Count.FENCED_WRITE);
        if (flight.needsLateFence() && cache.policy().adopted()) {
            // The value may have been put already, and the record of its predecessor must not vouch for it.
            evictOldValues(List.of(flight));
        }
    }

    /** An old value must go even if the new one is not stored, or callers would go on getting it and refreshing it. */
    private CompletableFuture<?> evictOldValues(List<Flight> unstored) {
        return Writes.applyTo(cache.backend(), evictionsOfOldValues(typedCache, unstored));
    }

    /** The evictions of the values that these flights were to replace, and that could still be served. */
    static List<Change> evictionsOfOldValues(TypedCache typedCache, List<Flight> flights) {
        return flights.stream()
                .filter(flight -> !flight.unshared && !flight.lacksThreadState())
                .filter(flight -> typedCache.isUsableAsFallback(flight.seen))
                .<Change>map(flight -> new Change.Evict(typedCache.cache().name(), flight.key()))
                .toList();
    }

    private static List<Flight> flightsOf(List<LoadResult> results) {
        return SmallLists.map(results, LoadResult::flight);
    }
}
