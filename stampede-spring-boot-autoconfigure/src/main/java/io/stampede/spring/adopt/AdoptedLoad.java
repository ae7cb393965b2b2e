package io.stampede.spring.adopt;

import io.stampede.UpstreamBusyException;
import io.stampede.core.concurrent.Futures;
import io.stampede.core.load.CacheRead;
import io.stampede.core.load.LoadContext;
import io.stampede.core.load.Loader;
import io.stampede.core.load.ReadRequest;
import io.stampede.core.load.ReadRequest.Purpose;
import io.stampede.core.store.Entry;
import io.stampede.core.store.LateGroups;
import io.stampede.core.store.Lifetime;
import io.stampede.core.store.Store.Ticket;
import io.stampede.spring.call.RefreshBlock;
import io.stampede.spring.context.CallerContext;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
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

    /** What the engine needs to know of a caller. It holds none of their arguments. */
    record Caller(
            Object origin,
            boolean inTransaction,
            boolean writes,
            CallerContext context,
            @Nullable LoadContext parent,
            @Nullable Long readSince) {}

    final AdoptedRead lookup;

    /** The value that the caller gets in place of a result of their own. */
    volatile @Nullable ValueWrapper served;

    /** What the method returned or threw, once it has been called. */
    volatile @Nullable Object result;

    volatile @Nullable RuntimeException thrown;
    volatile @Nullable LoadContext context;

    private final Caller caller;
    private final Supplier<@Nullable Object> method;
    private final @Nullable CachingCall call;
    private final CompletableFuture<Boolean> started = new CompletableFuture<>();
    private final CompletableFuture<List<@Nullable Object>> outcome = new CompletableFuture<>();
    private volatile CompletableFuture<List<@Nullable Object>> read = new CompletableFuture<>();
    private volatile @Nullable Lifetime ofValue;
    private volatile boolean replayed;
    private volatile long missedAt;
    private long refused;
    private volatile long oldRecord;
    private int trips;

    /** @param call null for a load that has no caller, and that makes a call of its own */
    AdoptedLoad(AdoptedRead lookup, Caller caller, Supplier<@Nullable Object> method, @Nullable CachingCall call) {
        this.lookup = lookup;
        this.caller = caller;
        this.method = method;
        this.call = call;
        missedAt = Objects.requireNonNullElse(caller.readSince, lookup.adopted.now());
    }

    /** Completes when the caller has been {@link #served}, or their method has been called. */
    CompletableFuture<AdoptedLoad> start(Purpose purpose, CallerWaits waits) {
        trips++;
        ReadRequest request = new ReadRequest(List.of(lookup.address()), this, waits, null, caller.parent, purpose);
        CompletableFuture<List<@Nullable Object>> trip = CacheRead.start(lookup.adopted.records.entries(), request);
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
        if (cause != null && (purpose == Purpose.ALONE || isRejection(cause))) {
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
            missedAt = Objects.requireNonNullElse(caller.readSince, lookup.adopted.now());
            return start(shares && trips < MOST_TRIPS ? purpose : Purpose.ALONE, waits);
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
                : Objects.requireNonNull(call).readAgain(lookup);
    }

    /** Any other failure is that of somebody else's load, which is not this caller's to see. */
    private static boolean isRejection(Throwable failure) {
        return failure instanceof UpstreamBusyException
                || Thread.currentThread().isInterrupted();
    }

    @Override
    public CompletableFuture<List<@Nullable Object>> load(List<Integer> positions, LoadContext load) {
        context = load;
        LoadContext ahead = call == null ? null : call.ahead();
        if (ahead != null) {
            load.continueFrom(ahead);
        }
        run(method);
        return outcome;
    }

    void run(Supplier<@Nullable Object> invoker) {
        try {
            result = invoker.get();
        } catch (RuntimeException e) {
            thrown = e;
            failed(e);
        }
        started.complete(true);
    }

    /** Notes that this load's call through the proxy has come as far as the method. */
    void replayArrived() {
        replayed = true;
    }

    boolean isReplayed() {
        return replayed;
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

    /** When the caller last found the key missing. */
    long missedAt() {
        return missedAt;
    }

    /** Puts the result and ends the load, or returns false if the load has no ticket to do so with. */
    boolean put(Object key, @Nullable Object value, long ended) {
        List<Ticket> tickets = context == null || outcome.isDone() ? List.of() : context.tickets();
        if (!tickets.isEmpty()) {
            LateGroups late = lookup.adopted.records.join(tickets.get(0), context);
            Lifetime life = lookup.adopted.lifetime(key, value, ended);
            ofValue = life;
            outcome.complete(List.of(lookup.adopted.writer.putLoaded(tickets.get(0), late, key, value, life)));
        }
        return !tickets.isEmpty();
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
        RefreshBlock refresh = call == null ? null : call.refresh();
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
        return caller.origin;
    }

    /** Another method's load may have handed this call to another thread, and a load may wait for this caller's locks. */
    @Override
    public boolean mayBeAwaitedBy(LoadContext load) {
        return caller.writes || !load.isFrom(caller.origin);
    }

    @Override
    public boolean holdsConnection() {
        return caller.inTransaction;
    }

    @Override
    public @Nullable Long firstRead() {
        return caller.readSince;
    }

    @Override
    public void inContext(Runnable task) {
        caller.context.execute(task);
    }

    @Override
    public Loader detached() {
        return Objects.requireNonNull(call).replay().inBackground(lookup);
    }
}
