package io.stampede.spring.adopt;

import io.stampede.core.cache.UnfinishedLoads;
import io.stampede.core.concurrent.Futures;
import io.stampede.core.load.LoadContext;
import io.stampede.spring.context.EventLoops;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache.ValueWrapper;
import org.springframework.util.ReflectionUtils;

/** Coordinates the loads of methods that return a value, or a future of one. */
final class ValueLoads {

    private ValueLoads() {}

    static @Nullable Object invokeBlocking(CachingCall call, AdoptedRead lookup, Supplier<@Nullable Object> invoker) {
        CompletableFuture<AdoptedLoad> begun =
                AdoptedLoad.begin(call, lookup, invoker, /* blocks= */ true, null, LoadContext.current());
        Throwable failure = Futures.failureOf(begun);
        if (failure != null) {
            ReflectionUtils.rethrowRuntimeException(failure);
        }
        AdoptedLoad own = begun.join();
        call.resultIsOf(own);
        RuntimeException thrown = own.thrown;
        if (thrown != null && (own.isRollbackOnly() || own.fallback(thrown).join() == null)) {
            throw thrown;
        }
        ValueWrapper served = own.served;
        return served == null ? own.result : call.method.resultOf(served);
    }

    /**
     * Where Spring would call the method on the caller's thread, that thread does the waiting, because no other has its thread
     * locals. Under {@code sync = true} Spring runs no waiter's method, so there the caller goes on.
     */
    static @Nullable Object invokeForFuture(CachingCall call, AdoptedRead lookup, Supplier<@Nullable Object> invoker) {
        UnfinishedLoads loads = lookup.adopted.records.entries.loads();
        boolean joins = call.sync && loads.isBusy(lookup.address().key());
        boolean blocks = lookup.missedAtOnce && !joins && !EventLoops.isCurrentThread();
        CompletableFuture<AdoptedLoad> begun =
                AdoptedLoad.begin(call, lookup, invoker, blocks, null, LoadContext.current());
        if (!begun.isDone() || begun.isCompletedExceptionally()) {
            return begun.thenCompose(own -> futureOf(call, own));
        }
        AdoptedLoad own = begun.join();
        RuntimeException thrown = own.thrown;
        if (thrown != null && lookup.held == null) {
            throw thrown;
        }
        return futureOf(call, own);
    }

    @SuppressWarnings({"unchecked", "NullAway"}) // Spring passes a future that is null on to the caller
    private static CompletableFuture<@Nullable Object> futureOf(CachingCall call, AdoptedLoad own) {
        call.resultIsOf(own);
        ValueWrapper served = own.served;
        if (served != null) {
            return CompletableFuture.completedFuture(served.get());
        }
        CompletableFuture<@Nullable Object> result = own.thrown == null
                ? (CompletableFuture<@Nullable Object>) own.result
                : CompletableFuture.failedFuture(own.thrown);
        if (result == null) {
            return null;
        }
        return result.whenComplete((value, failure) -> call.resultIsOf(own))
                .exceptionallyCompose(failure -> own.fallback(Futures.unwrap(failure))
                        .thenCompose(old -> old == null ? result : CompletableFuture.completedFuture(old.get())));
    }
}
