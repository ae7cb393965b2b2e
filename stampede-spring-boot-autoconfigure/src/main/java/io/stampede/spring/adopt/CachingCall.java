package io.stampede.spring.adopt;

import io.stampede.core.load.LoadContext;
import io.stampede.core.load.Loader.ContextLostException;
import io.stampede.core.store.Lifetime;
import io.stampede.core.store.Store.Ticket;
import io.stampede.spring.call.RefreshBlock;
import io.stampede.spring.transaction.OpenTransaction;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;
import org.springframework.cache.interceptor.CacheOperationInvocationContext;

/**
 * Connects the steps that Spring takes in one call of a method: its read, its call of the method, and its put. Spring reads
 * and writes through {@link CoordinatedCache}s, which tell this object of a miss. When Spring then invokes the method, an {@link
 * AdoptedLoad} decides whether it runs. If the caller is served a value instead, Spring gets that as the method's result, and
 * its put is dropped.
 *
 * <p>Spring takes the steps of an asynchronous call on several threads, but one after another.
 */
final class CachingCall {

    final Adoption adoption;
    final CachingMethod method;
    final CallWrites writes;

    /** Null if the application uses the {@code Cache} itself. */
    final @Nullable MethodInvocation invocation;

    /** The load that has made this call through the proxy, to refresh a value in the background. */
    final @Nullable AdoptedLoad replayed;

    /** The context in which the interceptor has looked for a hit already, until Spring asks for it. */
    @Nullable
    Object firstContext;

    /** Whether the method has {@code sync = true}. */
    boolean sync;

    /** The {@code Stampede.refresh} that has made this call, if any has. */
    @Nullable
    RefreshBlock refresh;

    private int cacheables;
    private boolean shared;
    private @Nullable AdoptedRead miss;
    private @Nullable AdoptedLoad load;

    /** A load of this very key that is running around this call, which then needs no lease of its own. */
    private @Nullable LoadContext outerLoad;

    private long invokedAt;

    /** When the result came, from which its age counts. Until that is known, it is when the method was called. */
    private long endedAt;

    CachingCall(
            Adoption adoption,
            CachingMethod method,
            @Nullable MethodInvocation invocation,
            @Nullable AdoptedLoad replayed) {
        this.adoption = adoption;
        this.method = method;
        this.invocation = invocation;
        this.replayed = replayed;
        writes = new CallWrites(adoption, method);
    }

    Cache wrap(Cache cache, @Nullable AdoptedCache adopted, boolean cacheable) {
        cacheables += cacheable ? 1 : 0;
        shared |= adopted != null && adopted.kind.isShared();
        return adopted != null || cacheable
                ? new CoordinatedCache(adopted == null ? cache : adopted.cache, adopted, this, cacheable)
                : cache;
    }

    /** Whether Spring is resolving caches for this call, and not for one that is nested in it. */
    @SuppressWarnings("ReferenceEquality") // a shortcut before equals
    boolean isOf(CacheOperationInvocationContext<?> context) {
        return invocation != null
                && context.getTarget() == invocation.getThis()
                && (context.getMethod() == method.bridged || context.getMethod().equals(method.bridged));
    }

    /**
     * Whether a hit may be passed off as a miss, in order to refresh it. Spring would then look in the method's other caches,
     * and a transaction that can write would put data that it has not committed.
     */
    boolean mayRefresh() {
        OpenTransaction transaction = adoption.transactions.current();
        return cacheables == 1 && !method.puts && invocation != null && (transaction == null || !transaction.writes());
    }

    void read(AdoptedRead lookup) {
        if (lookup.adopted.records.warmKeys != null && invocation != null && replayed == null && cacheables == 1) {
            ProxyReplay.of(method, invocation).keepWarm(lookup, invocation);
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
            replayed.reachedMethod = true;
        } else if (lookup != null && lookup.isLoadedByThisThread()) {
            outerLoad = LoadContext.current();
        }
        if (lookup == null || outerLoad != null) {
            return invoker.get();
        }
        return switch (method.style) {
            case BLOCKING -> ValueLoads.invokeBlocking(this, lookup, invoker);
            case FUTURE -> ValueLoads.invokeForFuture(this, lookup, invoker);
            case PUBLISHER -> PublisherLoads.invoke(this, lookup, invoker);
        };
    }

    /** Names the load whose result Spring is about to put. Each subscription to a publisher has one of its own. */
    void resultIsOf(AdoptedLoad own) {
        load = own;
        endedAt = adoption.transactions.now();
    }

    /** Whether the method's result is a value from the cache, which must not be put again. */
    boolean isServed() {
        return load != null && load.served != null;
    }

    /** @param hasCallersScope whether the thread that asks it has the caller's tenant */
    void putLoaded(AdoptedCache adopted, Object key, @Nullable Object value, BooleanSupplier hasCallersScope) {
        AdoptedLoad own = load;
        if (own != null && own.lacksThreadState()) {
            return;
        }
        long began = own == null ? invokedAt : own.missedAt;
        long ended = endedAt;
        Runnable withoutTicket = () -> {
            if (hasCallersScope.getAsBoolean()) {
                adopted.writer.putLoaded(began, ended, own == null ? null : own.context, key, value);
            }
        };
        // Under sync = true Spring leaves the put to the cache itself, so no decorator holds it back until the commit.
        if (!adopted.named.policy().enabled() || (!sync && adopted.writer.deferredLoad(withoutTicket))) {
            return;
        }
        AdoptedRead missed = miss;
        LoadContext running = own == null ? outerLoad : own.running();
        Runnable put = () -> {
            Ticket ticket = missed == null || running == null ? null : missed.ticketFor(adopted, key, running);
            if (ticket == null) {
                withoutTicket.run();
                return;
            }
            Lifetime life = adopted.lifetime(key, value, ended);
            long record = adopted.writer.putLoaded(ticket, adopted.records.join(ticket, running), key, value, life);
            if (own != null) {
                own.end(record, life);
            }
        };
        writes.run(
                adopted.writer.mustNotWait(),
                put,
                (errors, e) -> errors.handleCachePutError(e, adopted.cache, key, value));
    }

    void endLoad() {
        if (load != null) {
            end(load);
        }
    }

    /** A load lasts until its put has been made, on whichever thread. */
    void end(AdoptedLoad own) {
        writes.made().whenComplete((done, failure) -> own.end());
    }

    /** Takes what Spring returns to the caller, and ends the load when Spring can no longer put its result. */
    @Nullable
    Object returning(@Nullable Object result) {
        if (method.style == CachingMethod.ResultStyle.PUBLISHER && result != null) {
            return shared ? PublisherLoads.after(result, this) : result;
        }
        boolean mayLoadLater = method.style == CachingMethod.ResultStyle.FUTURE && (miss != null || shared);
        if (!mayLoadLater || !(result instanceof CompletableFuture<?> future)) {
            endLoad();
            return result;
        }
        CompletableFuture<@Nullable Object> after = new CompletableFuture<>();
        future.whenComplete((value, failure) -> {
            endLoad();
            writes.made().whenComplete((done, writeFailure) -> {
                Throwable first = failure != null ? failure : writeFailure;
                if (first == null) {
                    after.complete(value);
                } else {
                    after.completeExceptionally(first);
                }
            });
        });
        after.whenComplete((value, failure) -> {
            // The caller has cancelled or timed out. Only under sync = true would Spring make later callers wait.
            LoadContext running = future.isDone() || sync || load == null ? null : load.running();
            if (running != null) {
                running.markHung();
            }
        });
        return after;
    }
}
