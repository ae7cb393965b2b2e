package io.stampede.spring.adopt;

import io.stampede.UpstreamBusyException;
import io.stampede.core.cache.UnfinishedLoads;
import io.stampede.core.concurrent.Futures;
import io.stampede.core.load.CacheRead;
import io.stampede.core.load.LoadContext;
import io.stampede.core.load.Loader;
import io.stampede.core.load.ReadRequest;
import io.stampede.core.load.ReadRequest.Purpose;
import io.stampede.core.store.Entry;
import io.stampede.core.store.Lifetime;
import io.stampede.spring.call.RefreshBlock;
import io.stampede.spring.context.CallerContext;
import io.stampede.spring.transaction.OpenTransaction;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache.ValueWrapper;
import org.springframework.cache.interceptor.CacheOperationInvoker.ThrowableWrapper;

/**
 * Takes a caller who has missed through the engine's read path, which lets them run the method or makes them wait for
 * somebody who does. The engine passes only records between callers. One who has waited reads their own cache again, and
 * if it still has nothing, runs the method beside the others.
 *
 * <p>For the engine, a load lasts until Spring has put its result. Only one thread at a time works on this object until the
 * method has begun.
 */
final class AdoptedLoad implements Loader {

    /** A record that is this young may be of a value that was put just after the caller missed. */
    private static final long RECENT = Duration.ofSeconds(1).toNanos();

    /** A caller shares loads at most so often, however many of them an eviction spoils. */
    private static final int MOST_TRIPS = 3;

    /** The same for callers who {@linkplain WaiterRules#takesTurns take turns}. Each trip adds to a blocking caller's stack. */
    private static final int MOST_TURNS = 32;

    final AdoptedRead lookup;

    /** The value that the caller gets in place of a result of their own. */
    volatile @Nullable ValueWrapper served;

    /** What the method returned or threw, once it has been called. */
    volatile @Nullable Object result;

    volatile @Nullable RuntimeException thrown;
    volatile @Nullable LoadContext context;

    /** When the caller last found the key missing. */
    volatile long missedAt;

    /** Whether the call that this load makes through the proxy has come as far as the method. */
    volatile boolean reachedMethod;

    private final CachingMethod method;
    private final Function<AdoptedLoad, @Nullable Object> invoker;
    private final CallerContext callerContext;

    /** Null for a load that has no caller, and that makes a call of its own. */
    private @Nullable CachingCall call;

    private @Nullable OpenTransaction transaction;
    private @Nullable LoadContext parent;

    /** What has gathered the dependencies of the method's body, if that has run before this load. */
    private @Nullable LoadContext ahead;

    private final CompletableFuture<Boolean> started = new CompletableFuture<>();
    private final CompletableFuture<List<@Nullable Object>> outcome = new CompletableFuture<>();
    private volatile CompletableFuture<List<@Nullable Object>> read = new CompletableFuture<>();
    private volatile @Nullable Lifetime ofValue;
    private long refused;
    private volatile long oldRecord;
    private int trips;
    private WaiterRules rules = WaiterRules.NONE;

    /** Tells whether the method, if it started now, would lack thread locals that Spring would have given it. */
    private BooleanSupplier isAwayFromCaller = () -> false;

    private volatile boolean lacksThreadState;
    private volatile boolean metOtherMethod;

    AdoptedLoad(
            AdoptedRead lookup,
            CachingMethod method,
            Function<AdoptedLoad, @Nullable Object> invoker,
            CallerContext callerContext) {
        this.lookup = lookup;
        this.method = method;
        this.invoker = invoker;
        this.callerContext = callerContext;
        missedAt = lookup.adopted.now();
    }

    /** Completes when the caller has been {@link #served}, or their method has been called. */
    static CompletableFuture<AdoptedLoad> begin(
            CachingCall call,
            AdoptedRead lookup,
            Supplier<@Nullable Object> invoker,
            boolean blocks,
            @Nullable LoadContext ahead,
            @Nullable LoadContext parent) {
        if (call.replayed != null) {
            call.replayed.run(invoker);
            return CompletableFuture.completedFuture(call.replayed);
        }
        Thread thread = Thread.currentThread();
        CallerContext context = blocks
                ? CallerContext.SAME_THREAD
                : call.adoption.propagator.capture().exceptWhile(() -> Thread.currentThread() == thread);
        AdoptedLoad load = new AdoptedLoad(lookup, call.method, unused -> invoker.get(), context);
        load.call = call;
        load.transaction = call.adoption.transactions.current();
        load.parent = parent;
        load.ahead = ahead;
        UnfinishedLoads loads = lookup.adopted.records.entries.loads();
        // This thread may have to go on before a future that it has asked for earlier can complete.
        boolean awaitsItself = blocks
                && call.method.style == CachingMethod.ResultStyle.FUTURE
                && lookup.held == null
                && loads.isLedByThisThread(lookup.address().key());
        // With a @CachePut, Spring runs the method on a hit too.
        boolean alone = call.method.puts || lookup.failed || awaitsItself || lookup.adopted.isBypassed();
        CallerWaits waits = new CallerWaits(call.adoption.executor, blocks);
        load.rules = WaiterRules.of(call, lookup);
        if (!blocks && load.rules.needsCallersThread()) {
            load.isAwayFromCaller = () -> waits.hasWaited() && Thread.currentThread() != thread;
        }
        return load.start(alone ? Purpose.ALONE : RefreshBlock.purposeOf(call.refresh), waits);
    }

    private CompletableFuture<AdoptedLoad> start(Purpose purpose, CallerWaits waits) {
        missedAt = ahead == null ? lookup.adopted.now() : ahead.began();
        trips++;
        ReadRequest request = new ReadRequest(List.of(lookup.address()), this, waits, null, parent, purpose);
        CompletableFuture<List<@Nullable Object>> trip = CacheRead.start(lookup.adopted.records.entries, request);
        read = trip;
        if (started.isDone()) {
            return CompletableFuture.completedFuture(this);
        }
        CompletableFuture<AdoptedLoad> next = new CompletableFuture<>();
        trip.whenComplete((records, failure) -> {
            if (!started.isDone()) {
                long record =
                        failure == null && records.get(0) instanceof Long found ? found : Note.NOTHING.newRecord(null);
                Futures.forward(Futures.attempt(() -> afterOthers(record, failure, purpose, waits)), next);
            }
        });
        if (!next.isDone()) {
            // The caller goes on outside the engine's call of the method, or their next calls would count as nested in
            // it.
            started.thenRunAsync(() -> next.complete(this), waits.executor());
        }
        return next;
    }

    private CompletableFuture<AdoptedLoad> afterOthers(
            long record, @Nullable Throwable failure, Purpose purpose, CallerWaits waits) {
        Throwable cause = failure == null ? null : Futures.unwrap(failure);
        if (cause != null
                && (purpose == Purpose.ALONE || isRejection(cause) || (rules.sharesFailures() && !metOtherMethod))) {
            return CompletableFuture.failedFuture(cause);
        }
        return waits.awaitStore(valueOf(record, purpose.isRefresh())).thenCompose(value -> {
            served = value.orElse(null);
            if (value.isPresent()) {
                return CompletableFuture.completedFuture(this);
            }
            boolean shares = Note.OUTDATED.isOn(record)
                    || (!waits.hasWaited() && (Note.LOADED.isOn(record) || Note.PUT.isOn(record)));
            refused = record;
            lookup.held = null;
            boolean again = rules.takesTurns() ? trips < MOST_TURNS : shares && trips < MOST_TRIPS;
            return start(again ? purpose : Purpose.ALONE, waits);
        });
    }

    /** The value that a record from the engine stands for. Unless that is the one that is held, the cache is read again. */
    private CompletableFuture<Optional<ValueWrapper>> valueOf(long record, boolean refreshes) {
        ValueWrapper held = lookup.held;
        if (held != null && (record == oldRecord || record == Note.recordOf(lookup.known))) {
            return CompletableFuture.completedFuture(Optional.of(held));
        }
        boolean mayHoldOldValue = held != null || lookup.adopted.needsRecord || refreshes;
        return mayHoldOldValue && !Note.standsForAValue(record)
                ? CompletableFuture.completedFuture(Optional.empty())
                : readAgain();
    }

    /** A second read that fails is handled as the first would have been. */
    private CompletableFuture<Optional<ValueWrapper>> readAgain() {
        return Futures.attempt(lookup::readAgain).exceptionally(failure -> {
            if (!(Futures.unwrap(failure) instanceof RuntimeException e)) {
                throw new IllegalStateException(failure);
            }
            method.errorHandler.get().handleCacheGetError(e, lookup.adopted.cache, lookup.key);
            return Optional.empty();
        });
    }

    /** Any other failure is that of somebody else's load, which is not this caller's to see. */
    private static boolean isRejection(Throwable failure) {
        return failure instanceof UpstreamBusyException
                || Thread.currentThread().isInterrupted();
    }

    @Override
    public CompletableFuture<List<@Nullable Object>> load(List<Integer> positions, LoadContext load) {
        context = load;
        lacksThreadState = isAwayFromCaller.getAsBoolean();
        if (ahead != null) {
            load.continueFrom(ahead);
        }
        run(() -> invoker.apply(this));
        return outcome;
    }

    private void run(Supplier<@Nullable Object> body) {
        try {
            result = body.get();
        } catch (RuntimeException e) {
            thrown = e;
            failed(e);
        }
        started.complete(true);
    }

    void failed(Throwable failure) {
        outcome.completeExceptionally(failure instanceof ThrowableWrapper wrapper ? wrapper.getOriginal() : failure);
    }

    /** The value to serve because the load has failed, if there is one. Without Stampede, a fresh value would be a hit. */
    CompletableFuture<@Nullable ValueWrapper> fallback(Throwable failure) {
        failed(failure);
        ValueWrapper held = lookup.held;
        if (held == null) {
            return CompletableFuture.completedFuture(null);
        }
        return read.thenCompose(records -> lookup.isFresh()
                        ? CompletableFuture.completedFuture(Optional.of(held))
                        : valueOf((Long) Objects.requireNonNull(records.get(0)), /* refreshes= */ false))
                .handle((old, stillFailed) -> {
                    served = lookup.isFresh() ? held : stillFailed == null ? old.orElse(null) : null;
                    return served;
                });
    }

    /** An old value would let a transaction go on that the load's failure has marked for rollback. */
    boolean isRollbackOnly() {
        OpenTransaction current = lookup.adopted.adoption.transactions.current();
        return current != null && current.isRollbackOnly();
    }

    /** Whether the method had to start on another thread after a wait, so that its result could be wrong. */
    boolean lacksThreadState() {
        return lacksThreadState;
    }

    /** The engine's view of this load, or null once it has ended and its ticket can no longer be used. */
    @Nullable
    LoadContext running() {
        return outcome.isDone() ? null : context;
    }

    void end(long record, Lifetime life) {
        ofValue = life;
        outcome.complete(List.of(record));
    }

    /** Ends the load if Spring has put nothing. Calling this twice is harmless. */
    void end() {
        if (!outcome.isDone()) {
            outcome.complete(List.of(Note.NOTHING.newRecord(null)));
        }
    }

    @Override
    public boolean accepts(Entry entry, long now) {
        long record = Note.recordOf(entry);
        oldRecord = entry.age(lookup.heldAt) < RECENT ? oldRecord : record;
        // A load must not replace what the application has put, however long ago the caller missed.
        boolean mayHaveCome = entry.age(now) < RECENT || !Note.LOADED.isOn(record);
        boolean fresh = entry.isWithin(0, now);
        RefreshBlock refresh = call == null ? null : call.refresh;
        boolean wanted = refresh != null
                ? refresh.keeps(entry, now)
                : lookup.held != null || call == null || (fresh && mayHaveCome);
        return Note.standsForAValue(record) && record != refused && wanted;
    }

    @Override
    public boolean mayRefresh(Entry entry) {
        ValueWrapper held = lookup.held;
        long record = Note.recordOf(entry);
        return call == null ? Note.LOADED.isOn(record) : held != null && Note.isLoaded(record, held.get());
    }

    @Override
    public boolean keeps(int position, @Nullable Object record) {
        return !(record instanceof Long found && Note.NOTHING.isOn(found));
    }

    @Override
    public boolean isShareable(int position, @Nullable Object record) {
        return true;
    }

    @Override
    public Lifetime lifetime(Lifetime usual) {
        Lifetime known = ofValue;
        return known == null ? usual.limitedTo(Duration.ZERO) : Records.leftOf(known, usual.loadedAt(), usual.delta());
    }

    @Override
    public Object origin() {
        return method;
    }

    /** Another method's load may have handed this call to another thread, and a load may wait for this caller's locks. */
    @Override
    public boolean mayBeAwaitedBy(LoadContext load) {
        if (!load.isFrom(method)) {
            metOtherMethod = true;
            return true;
        }
        return transaction != null && transaction.writes();
    }

    @Override
    public boolean holdsConnection() {
        return transaction != null;
    }

    @Override
    public @Nullable Long firstRead() {
        return ahead == null ? null : ahead.began();
    }

    @Override
    public void inContext(Runnable task) {
        callerContext.execute(task);
    }

    @Override
    public Loader detached() {
        MethodInvocation invocation = Objects.requireNonNull(Objects.requireNonNull(call).invocation);
        CallerContext captured = lookup.adopted.adoption.propagator.captureForBackground();
        return ProxyReplay.of(method, invocation)
                .load(lookup, invocation.getArguments().clone(), captured);
    }
}
