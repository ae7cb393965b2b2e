package io.stampede.core.load;

import io.stampede.core.budget.Budget.Ending;
import io.stampede.core.budget.Budget.Permit;
import io.stampede.core.cache.Answers;
import io.stampede.core.cache.Answers.Refusal;
import io.stampede.core.cache.NamedCache;
import io.stampede.core.cache.TableWatcher;
import io.stampede.core.cache.Telemetry;
import io.stampede.core.cache.TypedCache;
import io.stampede.core.cache.Writes;
import io.stampede.core.concurrent.Futures;
import io.stampede.core.concurrent.Time;
import io.stampede.core.concurrent.WaitStrategy;
import io.stampede.core.load.LoadPublisher.LoadResult;
import io.stampede.core.load.Outcome.Failed;
import io.stampede.core.load.Outcome.Loaded;
import io.stampede.core.load.Outcome.Signal;
import io.stampede.core.policy.Setting;
import io.stampede.core.store.Count;
import io.stampede.core.store.Lifetime;
import io.stampede.core.store.SmallLists;
import io.stampede.core.store.Store.Need;
import io.stampede.core.store.Store.PreparedValue;
import io.stampede.core.store.Store.Ticket;
import io.stampede.core.store.Store.Write;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Calls the method once for some admitted flights, and watches it for {@code load-timeout}. The values that it returns
 * go to a {@link LoadPublisher}. An exception goes to the leader and the joiners. It makes the keys back off, unless it
 * is an {@linkplain Answers answer}, which removes their old values instead. A refusal of the
 * caller goes only to the leader.
 */
final class LoadExecution {

    private final TypedCache typedCache;
    private final NamedCache cache;
    private final Loader loader;
    private final ReadRequest.Purpose purpose;
    private final FlightGroup group;
    private final List<Flight> flights;
    private final Time time;
    private final WaitStrategy waitStrategy;
    private final Permit permit;
    private final LoadContext load;

    /** All keys get the same place in the jitter window, so that a batch is refreshed as a batch. */
    private final double random;

    /** Whether the method left the leader's transaction unable to commit. */
    private volatile boolean leftRollbackOnly;

    LoadExecution(
            TypedCache typedCache,
            ReadRequest request,
            FlightGroup group,
            List<Flight> flights,
            @Nullable LoadContext parent,
            Permit permit) {
        this.typedCache = typedCache;
        this.group = group;
        this.flights = flights;
        this.permit = permit;
        loader = request.loader();
        purpose = request.purpose();
        // A future may complete on any thread, such as an event loop, and that thread must not wait for the store.
        waitStrategy = loader.isAsynchronous() ? WaitStrategy.resumingOn(Runnable::run) : request.waitStrategy();
        random = typedCache.random();
        cache = typedCache.cache();
        time = cache.context().time();
        Set<Object> keys = flights.size() == 1
                ? Set.of(flights.get(0).key())
                : new HashSet<>(SmallLists.map(flights, Flight::key));
        load = new LoadContext(
                typedCache, keys, FlightGroup.ticketsOf(flights), loader.origin(), parent, permit, time.now());
        if (purpose == ReadRequest.Purpose.KEEP_WARM) {
            load.keepsWarm();
        }
        if (request.lacksThreadState()) {
            load.markLacksThreadState();
        }
    }

    /** @param snapshotTime see {@link TransactionRules#snapshotTime} */
    CompletableFuture<Void> run(@Nullable Long snapshotTime) {
        if (snapshotTime != null) {
            load.readsSnapshotOf(snapshotTime);
        }
        // From here on nested loads may borrow the permit, and it is released once they have ended too.
        group.holdPermit(load::end);
        for (Flight flight : flights) {
            boolean early = flight.seen != null
                    && loader.accepts(flight.seen, load.began())
                    && flight.seen.isWithin(0, load.began());
            flight.loadStarted(load);
            if (!flight.innerLayer) {
                flight.keyState.countLoad(early);
                cache.countLoad(early);
            }
        }
        Runnable hung = this::markHung;
        load.whenHung(hung);
        Future<?> timeout = time.after(cache.policy().loadTimeout().toNanos(), hung);
        permit.loadBegins();
        Consumer<Ending> reportEnding = cache.context().telemetry().loadAdmitted(cache);
        CompletableFuture<List<@Nullable Object>> result =
                Flights.of(typedCache).blockedLoads().watch(load, cache, this::callInContext);
        leftRollbackOnly = result.isDone() && group.transaction.isRollbackOnly();
        if (!result.isDone()) {
            load.withholdIfRolledBack(group.transaction.transaction());
        }
        return Futures.hasSucceeded(result)
                ? methodEnded(result.join(), null, timeout, reportEnding)
                : result.handle((values, thrown) -> methodEnded(values, thrown, timeout, reportEnding))
                        .thenCompose(Function.identity());
    }

    private CompletableFuture<Void> methodEnded(
            List<@Nullable Object> values,
            @Nullable Throwable thrown,
            Future<?> timeout,
            Consumer<Ending> reportEnding) {
        timeout.cancel(false);
        Object returned = thrown == null && values.size() == 1 ? values.get(0) : null;
        Throwable failure = thrown == null ? KotlinResults.failureIn(returned) : thrown;
        long ended = time.now();
        Ending ending = failure == null ? Ending.RETURNED : endingOf(failure);
        reportEnding.accept(ending);
        permit.loadEnded(ending);
        group.releasePermit();
        Flights.of(typedCache).blockedLoads().awaitLoansOf(load, cache);
        List<String> groups = load.groups();
        for (Flight flight : flights) {
            flight.dependsOn(groups);
        }
        return failure == null ? succeed(values, ended - load.began(), ended) : fail(failure, returned);
    }

    /** The future fails with exactly what the method threw, even if that is itself a {@code CompletionException}. */
    private CompletableFuture<List<@Nullable Object>> callInContext() {
        CompletableFuture<List<@Nullable Object>> result = new CompletableFuture<>();
        LoadContext outer = LoadContext.current();
        LoadContext.setCurrent(load);
        try {
            loader.inContext(() -> callMethod(result));
        } catch (RuntimeException | Error failure) {
            result.completeExceptionally(failure);
        } finally {
            LoadContext.setCurrent(outer);
        }
        return result;
    }

    private void callMethod(CompletableFuture<List<@Nullable Object>> result) {
        boolean refresh = SmallLists.filter(flights, flight -> flight.need != Need.REFRESH)
                .isEmpty();
        List<Integer> positions = SmallLists.map(flights, flight -> flight.position);
        Telemetry.LoadWatch watch = cache.context().telemetry().loadBegins(cache, refresh);
        TableWatcher watcher = cache.tableWatcher();
        TableWatcher.WatchedLoad tables = null;
        try {
            tables = watcher == null ? null : watcher.loadBegins(cache);
            Futures.forward(loader.load(positions, load), result);
        } catch (Throwable failure) {
            result.completeExceptionally(failure);
        } finally {
            watch.returned();
            if (tables != null) {
                tables.returned(result.isCompletedExceptionally());
            }
        }
        result.whenComplete((values, failure) -> watch.ended(failure));
    }

    /**
     * The load has run for {@code load-timeout}. It goes on, and keeps its permit and its tickets, so its result can still
     * be stored. But it gives up its leases and its joiners, so that one of them can load in its place.
     */
    private void markHung() {
        permit.loadEnded(Ending.HUNG);
        typedCache.store().releaseLease(FlightGroup.ticketsOf(flights));
        for (Flight flight : flights) {
            flight.keyState.pauseAsFailing(time.now());
            flight.releaseJoiners(Signal.STALLED);
            // A blocking leader is inside the method. Any other can take the old value, as the joiners do.
            if (loader.isAsynchronous() && typedCache.isUsableAsFallback(flight.seen)) {
                flight.answerLeader(Signal.STALLED);
            }
        }
    }

    private CompletableFuture<Void> succeed(List<@Nullable Object> values, long took, long ended) {
        cache.stats().recordLoadTime(took, flights.size());
        List<LoadResult> results = new ArrayList<>(flights.size());
        try {
            for (int i = 0; i < flights.size(); i++) {
                results.add(prepare(flights.get(i), values.get(i), took, ended));
            }
        } catch (RuntimeException | Error e) {
            // The application's own code has thrown, such as an unless expression. That counts as a failed load.
            return fail(e, null);
        }
        return new LoadPublisher(typedCache, group, results, purpose).publish(waitStrategy);
    }

    private LoadResult prepare(Flight flight, @Nullable Object value, long took, long ended) {
        flight.keyState.loadTook(took);
        if (KotlinResults.failureIn(value) == null && (!flight.unshared || load.parent() != null)) {
            addGroupsOfResult(flight, value);
        }
        if (flight.unshared) {
            return new LoadResult(flight, value, Signal.RETRY, null);
        }
        if (load.hasUncommittedDataBeyond(group.transaction) || !load.mayBeStored()) {
            return new LoadResult(flight, value, new Outcome.Withheld(), null);
        }
        if (!loader.isShareable(flight.position, value)) {
            return new LoadResult(flight, value, whyNotShared(flight, value), null);
        }
        if (KotlinResults.failureIn(value) != null) {
            return new LoadResult(flight, value, new Outcome.Private(), null);
        }
        double previousDelta = flight.seen == null ? 0 : flight.seen.delta();
        Lifetime lifetime = loader.lifetime(
                typedCache.lifetime(value, ended, cache.timing().nextDelta(previousDelta, took), random));
        boolean wanted = loader.keeps(flight.position, value);
        if (wanted) {
            // A result that is rejected may lack what an expires expression reads.
            lifetime = typedCache.withExpiries(lifetime, value);
        } else {
            cache.counts().add(Count.BYPASSED_BY_UNLESS);
        }
        flight.loaded(ended + lifetime.life());
        if (!wanted && loader.isPrivateUnlessKept(value)) {
            return new LoadResult(flight, value, new Outcome.Private(), null);
        }
        if (wanted && flight.lacksThreadState()) {
            warnOfLackingThreadState();
        }
        boolean stores = wanted && lifetime.life() > 0 && !flight.lacksThreadState();
        PreparedValue prepared =
                stores ? typedCache.prepareToStore(value) : typedCache.store().prepare(value);
        return new LoadResult(
                flight,
                value,
                prepared.isShareable() ? new Loaded(prepared.content()) : new Outcome.SingleUse(),
                stores && prepared.isShareable() ? new Write(flight.ticket, prepared, lifetime) : null);
    }

    /** These are one key's own, whereas all keys of a batch share the groups that the load has gathered. */
    private void addGroupsOfResult(Flight flight, @Nullable Object value) {
        List<String> own = loader.groupsOf(flight.position, value);
        if (own.isEmpty()) {
            return;
        }
        Dependencies all = new Dependencies(1);
        flight.lateGroupNames().forEach(all::add);
        own.forEach(all::add);
        flight.dependsOn(all.groups());
        LoadContext parent = load.parent();
        if (parent != null) {
            parent.dependOnAll(own);
        }
    }

    private void warnOfLackingThreadState() {
        cache.stats()
                .warnOnce("did not store a result, because an asynchronous method ran away from its caller's thread and"
                        + " could have missed thread locals. If that method reads none, or a TaskDecorator carries them"
                        + " all, set refresh=BACKGROUND on its cache. For this cache that is "
                        + Setting.REFRESH.of(cache.name()) + "=BACKGROUND.");
    }

    /** If the loader would not even share null, the cause lies with the leader's call and not with the value. */
    private Outcome whyNotShared(Flight flight, @Nullable Object value) {
        if (value == null || !loader.isShareable(flight.position, null)) {
            return new Outcome.Withheld();
        }
        cache.stats().recordUnstorable(loader.whyNotShareable(value));
        return new Outcome.SingleUse();
    }

    private Ending endingOf(Throwable failure) {
        boolean saysNothing = isLeadersOwn(failure)
                || failure instanceof CancellationException
                || cache.context().answers().isAnswer(failure)
                || cache.context().answers().refusalIn(failure) != Refusal.NONE;
        return saysNothing ? Ending.INCONCLUSIVE : Ending.FAILED;
    }

    /** Such a failure is about the leader's thread and not about the key, so joiners try again and nothing backs off. */
    private static boolean isLeadersOwn(Throwable failure) {
        return failure instanceof Loader.ContextLostException
                || Answers.causesOf(failure).stream().anyMatch(InterruptedException.class::isInstance)
                || Thread.currentThread().isInterrupted();
    }

    /** An exception such as "not found" can be out of date, just as a value can. */
    private CompletableFuture<Void> fail(Throwable failure, @Nullable Object returned) {
        if (isLeadersOwn(failure)) {
            return passOn(failure, returned);
        }
        return LateFence.check(typedCache.store(), flights, waitStrategy)
                .thenCompose(ignored -> passOn(failure, returned));
    }

    private CompletableFuture<Void> passOn(Throwable failure, @Nullable Object returned) {
        boolean leadersOwn = isLeadersOwn(failure);
        if (failure instanceof Loader.ContextLostException) {
            cache.disableBackgroundRefresh(String.valueOf(failure.getMessage()));
        }
        boolean answer = !leadersOwn && cache.context().answers().isAnswer(failure);
        Refusal refusal = leadersOwn ? Refusal.NONE : cache.context().answers().refusalIn(failure);
        boolean refused = refusal != Refusal.NONE;
        long pause = leadersOwn || answer || refused ? 0 : backOff(failure);
        Failed failed = new Failed(failure, !answer, null, returned);
        Outcome forJoiners = leadersOwn
                ? Signal.RETRY
                : refused ? new Outcome.Private() : group.transaction.failureForJoiners(failed);
        Outcome forLeader = leftRollbackOnly ? failed.visibly() : failed;
        CompletableFuture<?> evicted =
                answer && refusal != Refusal.OF_CREDENTIALS ? evictOldValuesEverywhere() : Futures.DONE;
        List<Ticket> tickets = FlightGroup.ticketsOf(flights);
        CompletableFuture<?> abandoned = refused
                ? typedCache.store().abandonUnstored(tickets)
                : typedCache.store().abandon(tickets, pause);
        return waitStrategy
                .awaitStore(CompletableFuture.allOf(evicted, abandoned))
                .thenRun(() -> {
                    flights.forEach(flight -> flight.finish(forJoiners));
                    flights.forEach(flight ->
                            flight.answerLeader(servesFreshValue(flight, refusal) ? Signal.STALLED : forLeader));
                });
    }

    /** Any other read would have been a hit, so a caller who was chosen to refresh does not fail for their credentials. */
    private boolean servesFreshValue(Flight flight, Refusal refusal) {
        return refusal == Refusal.OF_CREDENTIALS
                && purpose == ReadRequest.Purpose.READ
                && !leftRollbackOnly
                && flight.need == Need.REFRESH
                && flight.seen != null
                && flight.seen.isWithin(0, time.now());
    }

    /** A batch's exception does not say which id it is about, so the old values of all the loaded ids go. */
    private CompletableFuture<?> evictOldValuesEverywhere() {
        return Writes.applyOnAllNodes(cache, LoadPublisher.evictionsOfOldValues(typedCache, flights));
    }

    /** Records the failure for each key, and returns how long other nodes should leave the keys alone. */
    private long backOff(Throwable failure) {
        long pause = 0;
        for (Flight flight : flights) {
            if (flight.innerLayer) {
                continue;
            }
            pause = flight.keyState.backOff(time.now(), cache.context().random().getAsDouble());
            cache.stats().recordFailure(failure);
            if (flight.need != Need.COLD && !leftRollbackOnly) {
                cache.stats().warnOfHiddenFailure(failure);
            }
        }
        return pause;
    }
}
