package io.stampede.spring.adopt;

import io.stampede.core.cache.TypedCache;
import io.stampede.core.concurrent.Futures;
import io.stampede.core.load.LoadContext;
import io.stampede.core.load.Loader.ContextLostException;
import io.stampede.core.load.ReadRequest.Purpose;
import io.stampede.core.store.Lifetime;
import io.stampede.core.store.Store.Ticket;
import io.stampede.spring.call.RefreshBlock;
import io.stampede.spring.context.CallerContext;
import io.stampede.spring.context.EventLoops;
import io.stampede.spring.transaction.OpenTransaction;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;
import org.springframework.cache.Cache.ValueWrapper;
import org.springframework.cache.interceptor.CacheErrorHandler;
import org.springframework.cache.interceptor.CacheOperationInvocationContext;
import org.springframework.util.ReflectionUtils;

/**
 * One call of a method with Spring's cache annotations. Spring's interceptor reads and writes through {@link
 * CoordinatedCache}s, which tell this object of a miss. When Spring then invokes the method, an {@link AdoptedLoad} decides
 * whether it runs. If the caller is served a value instead, Spring gets that as the method's result, and its put is dropped.
 *
 * <p>Spring takes the steps of an asynchronous call on several threads, but one after another.
 */
final class CachingCall {

    /** Hands a failed write to Spring's error handler. */
    interface OnError extends BiConsumer<CacheErrorHandler, RuntimeException> {}

    final Adoption adoption;
    final CachingMethod method;

    /** Null if the application uses the {@code Cache} itself. */
    private final @Nullable MethodInvocation invocation;

    /** The load that has made this call through the proxy, to refresh a value in the background. */
    private final @Nullable AdoptedLoad replayed;

    /** The scope that each cache had on the caller's thread. It is null for a blocking call, which stays there. */
    private final @Nullable Map<AdoptedCache, @Nullable String> scopes;

    /** The context in which the interceptor has looked for a hit already, until Spring asks for it. */
    @Nullable
    Object firstContext;

    private int cacheables;
    private boolean shared;
    private boolean sync;
    private @Nullable RefreshBlock refresh;
    private long invokedAt;

    /** When the result came, from which its age counts. Until that is known, it is when the method was called. */
    private volatile long endedAt;

    private @Nullable AdoptedRead miss;
    private @Nullable Ticket outerTicket;
    private @Nullable AdoptedLoad load;

    /** What has gathered the dependencies of a method that ran outside a load of its own. */
    private volatile @Nullable LoadContext ahead;

    /** The writes that were moved off an event loop. The method's future or publisher completes after them. */
    private volatile CompletableFuture<?> writes = Futures.DONE;

    CachingCall(
            Adoption adoption,
            CachingMethod method,
            @Nullable MethodInvocation invocation,
            @Nullable AdoptedLoad replayed) {
        this.adoption = adoption;
        this.method = method;
        this.invocation = invocation;
        this.replayed = replayed;
        scopes = method.style() == CachingMethod.Style.BLOCKING ? null : new IdentityHashMap<>(2);
    }

    Cache wrap(Cache cache, @Nullable AdoptedCache adopted, boolean cacheable) {
        cacheables += cacheable ? 1 : 0;
        if (scopes != null && adopted != null && cacheable) {
            scopes.put(adopted, adopted.scope());
        }
        shared |= adopted != null && adopted.kind.isShared();
        return adopted != null || cacheable ? new CoordinatedCache(cache, adopted, this, cacheable) : cache;
    }

    /** Whether Spring is resolving caches for this call, and not for one that is nested in it. */
    boolean isOf(CacheOperationInvocationContext<?> context) {
        return invocation != null && context.getTarget() == invocation.getThis() && method.is(context.getMethod());
    }

    boolean isReplay() {
        return replayed != null;
    }

    ProxyReplay replay() {
        return new ProxyReplay(adoption, method, Objects.requireNonNull(invocation));
    }

    /** Notes {@code sync = true}. */
    void synchronizes() {
        sync = true;
    }

    boolean isSync() {
        return sync;
    }

    /**
     * Whether a hit may be passed off as a miss, in order to refresh it. Spring would then look in the method's other caches,
     * and a transaction that can write would put data that it has not committed.
     */
    boolean mayRefresh() {
        OpenTransaction transaction = adoption.transactions.current();
        return cacheables == 1
                && !method.puts()
                && invocation != null
                && (transaction == null || !transaction.writes());
    }

    void read(AdoptedRead lookup) {
        if (lookup.adopted.shared.warmKeys() != null && invocation != null && replayed == null && cacheables == 1) {
            replay().keepWarm(lookup);
        }
    }

    void missed(AdoptedRead lookup) {
        if (miss == null && cacheables > 0 && lookup.adopted.named.policy().enabled()) {
            // This throws if the cache can make no key, and Spring's error handler then decides what becomes of the
            // call.
            lookup.address();
            miss = lookup;
            refresh = RefreshBlock.current();
            if (refresh == null && lookup.missedAtOnce) {
                read(lookup);
            }
        }
    }

    /** Stands in for Spring's call of the method. */
    @Nullable
    Object invoke(Supplier<@Nullable Object> invoker) {
        AdoptedRead lookup = miss;
        invokedAt = adoption.transactions.now();
        endedAt = invokedAt;
        if (replayed != null) {
            ContextLostException.unless(() -> lookup != null && lookup.isOfSameEntry(replayed.lookup), method);
            replayed.replayArrived();
        }
        if (lookup == null) {
            return invoker.get();
        }
        if (replayed == null && lookup.isLoadedByThisThread()) {
            // A load of this very key is running around this call, which has no need of another lease.
            ahead = Objects.requireNonNull(LoadContext.current());
            outerTicket = ahead.tickets().stream()
                    .filter(ticket -> ticket.address().equals(lookup.address()))
                    .findAny()
                    .orElse(null);
            return invoker.get();
        }
        return switch (method.style()) {
            case BLOCKING -> invokeBlocking(lookup, invoker);
            case FUTURE -> invokeForFuture(lookup, invoker);
            case PUBLISHER -> PublisherLoads.invoke(this, lookup, invoker);
        };
    }

    private @Nullable Object invokeBlocking(AdoptedRead lookup, Supplier<@Nullable Object> invoker) {
        CompletableFuture<AdoptedLoad> begun = begin(lookup, invoker, /* blocks= */ true, null, LoadContext.current());
        Throwable failure = Futures.failureOf(begun);
        if (failure != null) {
            ReflectionUtils.rethrowRuntimeException(failure);
        }
        AdoptedLoad own = begun.join();
        resultIsOf(own);
        throwUnlessServed(own);
        ValueWrapper served = own.served;
        if (served == null) {
            return own.result;
        }
        return method.resultOf(served);
    }

    /** An old value would let a transaction go on that the failure has marked for rollback. */
    private void throwUnlessServed(AdoptedLoad own) {
        RuntimeException thrown = own.thrown;
        OpenTransaction transaction = thrown == null ? null : adoption.transactions.current();
        if (thrown != null
                && ((transaction != null && transaction.isRollbackOnly())
                        || own.fallback(thrown).join() == null)) {
            throw thrown;
        }
    }

    /**
     * Where Spring would call the method on the caller's thread, that thread does the waiting, because no other has its thread
     * locals. Under {@code sync = true} Spring runs no waiter's method, so there the caller goes on.
     */
    private @Nullable Object invokeForFuture(AdoptedRead lookup, Supplier<@Nullable Object> invoker) {
        boolean joins = sync
                && lookup.adopted
                        .records
                        .entries()
                        .loads()
                        .isBusy(lookup.address().key());
        boolean blocks = lookup.missedAtOnce && !joins && !EventLoops.isCurrentThread();
        CompletableFuture<AdoptedLoad> begun = begin(lookup, invoker, blocks, null, LoadContext.current());
        if (!begun.isDone() || begun.isCompletedExceptionally()) {
            return begun.thenCompose(this::futureOf);
        }
        AdoptedLoad own = begun.join();
        RuntimeException thrown = own.thrown;
        if (thrown != null && lookup.held == null) {
            throw thrown;
        }
        return futureOf(own);
    }

    @SuppressWarnings({"unchecked", "NullAway"}) // Spring passes a future that is null on to the caller
    private CompletableFuture<@Nullable Object> futureOf(AdoptedLoad own) {
        load = own;
        ValueWrapper served = own.served;
        if (served != null) {
            return CompletableFuture.completedFuture(served.get());
        }
        CompletableFuture<@Nullable Object> result = own.thrown == null
                ? (CompletableFuture<@Nullable Object>) own.result
                : CompletableFuture.failedFuture(own.thrown);
        return result == null
                ? null
                : result.whenComplete((value, failure) -> resultIsOf(own))
                        .exceptionallyCompose(failure -> own.fallback(Futures.unwrap(failure))
                                .thenCompose(
                                        old -> old == null ? result : CompletableFuture.completedFuture(old.get())));
    }

    /** @param readSince when the method may have begun to read its data, if that was before now */
    CompletableFuture<AdoptedLoad> begin(
            AdoptedRead lookup,
            Supplier<@Nullable Object> invoker,
            boolean blocks,
            @Nullable Long readSince,
            @Nullable LoadContext parent) {
        if (replayed != null) {
            replayed.run(invoker);
            return CompletableFuture.completedFuture(replayed);
        }
        OpenTransaction transaction = adoption.transactions.current();
        Thread thread = Thread.currentThread();
        CallerContext context = blocks
                ? CallerContext.SAME_THREAD
                : adoption.propagator.capture().exceptWhile(() -> Thread.currentThread() == thread);
        AdoptedLoad.Caller caller = new AdoptedLoad.Caller(
                method, transaction != null, transaction != null && transaction.writes(), context, parent, readSince);
        TypedCache entries = lookup.adopted.records.entries();
        // This thread may have to go on before a future that it has asked for earlier can complete.
        boolean awaitsItself = blocks
                && method.style() == CachingMethod.Style.FUTURE
                && lookup.held == null
                && entries.loads().isLedByThisThread(lookup.address().key());
        // With a @CachePut, Spring runs the method on a hit too.
        boolean alone = method.puts() || lookup.failed || awaitsItself || lookup.adopted.isBypassed();
        Purpose purpose = alone ? Purpose.ALONE : RefreshBlock.purposeOf(refresh);
        return new AdoptedLoad(lookup, caller, invoker, this)
                .start(purpose, new CallerWaits(adoption.executor, blocks));
    }

    /** The {@code Stampede.refresh} that has made this call, if any has. */
    @Nullable
    RefreshBlock refresh() {
        return refresh;
    }

    /** Runs the body of a method that returns a publisher, whose load begins only when that is subscribed to. */
    @Nullable
    Object invokeAhead(AdoptedRead lookup, Supplier<@Nullable Object> invoker) {
        if (replayed != null) {
            return invoker.get();
        }
        LoadContext gathering = LoadContext.ahead(lookup.adopted.records.entries());
        ahead = gathering;
        return gathering.around(invoker);
    }

    @Nullable
    LoadContext ahead() {
        return ahead;
    }

    long invokedAt() {
        return invokedAt;
    }

    /** Names the load whose result Spring is about to put. Each subscription to a publisher has one of its own. */
    void resultIsOf(AdoptedLoad own) {
        load = own;
        endedAt = adoption.transactions.now();
    }

    /** A second read that fails is handled as the first would have been. */
    CompletableFuture<Optional<ValueWrapper>> readAgain(AdoptedRead lookup) {
        return Futures.attempt(lookup::readAgain).exceptionally(failure -> {
            if (!(Futures.unwrap(failure) instanceof RuntimeException e)) {
                throw new IllegalStateException(failure);
            }
            method.errorHandler().handleCacheGetError(e, lookup.adopted.cache, lookup.key);
            return Optional.empty();
        });
    }

    void putLoaded(Cache cache, @Nullable AdoptedCache adopted, Object key, @Nullable Object value) {
        AdoptedLoad own = load;
        if (own != null && own.served != null) {
            return;
        }
        if (adopted == null) {
            cache.put(key, value);
            return;
        }
        long began = own == null ? invokedAt : own.missedAt();
        long ended = endedAt;
        Runnable withoutTicket = () -> {
            // An asynchronous call may end on a thread that has another tenant or none, and its result is not theirs.
            if (scopes == null || adopted.hasScope(scopes.get(adopted))) {
                adopted.writer.putLoaded(began, ended, own == null ? null : own.context, key, value);
            }
        };
        // Under sync = true Spring leaves the put to the cache itself, so no decorator holds it back until the commit.
        if (!adopted.named.policy().enabled() || (!sync && adopted.writer.deferredLoad(withoutTicket))) {
            return;
        }
        AdoptedRead missed = miss;
        Ticket outer = outerTicket;
        LoadContext outerLoad = ahead;
        Runnable put = () -> {
            boolean first =
                    missed != null && missed.adopted == adopted && missed.key.equals(key) && missed.isOfSameEntryHere();
            if (first && outer != null) {
                Lifetime life = adopted.lifetime(key, value, ended);
                adopted.writer.putLoaded(outer, adopted.records.join(outer, outerLoad), key, value, life);
            } else if (!first || own == null || !own.put(key, value, ended)) {
                withoutTicket.run();
            }
        };
        write(adopted.writer.mustNotWait(), put, (errors, e) -> errors.handleCachePutError(e, cache, key, value));
    }

    /** Makes a write here, or on another thread if it should move and the caller's result can wait for it. */
    void write(boolean moves, Runnable write, OnError onError) {
        if (method.style() == CachingMethod.Style.BLOCKING || (writes.isDone() && !moves)) {
            write.run();
            return;
        }
        CallerContext context = adoption.propagator.capture();
        CompletableFuture<?> earlier = writes;
        CompletableFuture<?> own = earlier.handleAsync(
                (done, failure) -> {
                    try {
                        context.execute(write);
                    } catch (RuntimeException e) {
                        onError.accept(method.errorHandler(), e);
                    }
                    return true;
                },
                adoption.executor);
        writes = CompletableFuture.allOf(earlier, own);
    }

    CompletableFuture<?> writes() {
        return writes;
    }

    void endLoad() {
        if (load != null) {
            end(load);
        }
    }

    /** A load lasts until its put has been made, on whichever thread. */
    void end(AdoptedLoad own) {
        writes.whenComplete((done, failure) -> own.end());
    }

    /** Takes what Spring returns to the caller, and ends the load when Spring can no longer put its result. */
    @Nullable
    Object returning(@Nullable Object result) {
        if (method.style() == CachingMethod.Style.PUBLISHER && result != null) {
            return shared ? PublisherLoads.after(result, method, this::writes) : result;
        }
        boolean mayLoadLater = method.style() == CachingMethod.Style.FUTURE && (miss != null || shared);
        if (!mayLoadLater || !(result instanceof CompletableFuture<?> future)) {
            endLoad();
            return result;
        }
        CompletableFuture<@Nullable Object> after = new CompletableFuture<>();
        future.whenComplete((value, failure) -> {
            endLoad();
            writes.whenComplete((done, writeFailure) -> {
                Throwable first = failure != null ? failure : writeFailure;
                if (first == null) {
                    after.complete(value);
                } else {
                    after.completeExceptionally(first);
                }
            });
        });
        return after;
    }
}
