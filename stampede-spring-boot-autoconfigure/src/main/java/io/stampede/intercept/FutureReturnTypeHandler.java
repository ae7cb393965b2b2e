package io.stampede.intercept;

import io.stampede.concurrent.Futures;
import io.stampede.concurrent.WaitStrategy;
import io.stampede.engine.CacheWrite;
import io.stampede.engine.LoadContext;
import io.stampede.intercept.CachedInvocation.Caller;
import io.stampede.transaction.OpenTransaction;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** For methods that return a {@code CompletableFuture} or {@code CompletionStage}. Each caller's future is their own. */
record FutureReturnTypeHandler(InterceptorContext interceptorContext) implements ReturnTypeHandler.Deferred {

    @Override
    public Object completed(@Nullable Object value) {
        return CompletableFuture.completedFuture(value);
    }

    @Override
    public Object deliver(CachedInvocation invocation) {
        CallerThreadWaitStrategy waitStrategy = new CallerThreadWaitStrategy(
                interceptorContext.continuations(), true, invocation.method().isBoundToThread());
        try {
            return invocation.run(new Caller(
                    waitStrategy,
                    interceptorContext.transactions().current(),
                    LoadContext.current(),
                    (arguments, load) -> follow(invocation.proceed(arguments)),
                    interceptorContext.contextPropagator().capture(),
                    waitStrategy::isInCall,
                    true));
        } finally {
            waitStrategy.returned();
        }
    }

    /** Cancelling the caller's future does not cancel the eviction: the write may happen all the same. */
    @Override
    public Object evictAfter(@Nullable Object returned, Function<@Nullable Object, List<CacheWrite>> evictions) {
        OpenTransaction transaction = interceptorContext.transactions().current();
        WaitStrategy waitStrategy = WaitStrategy.resumingOn(interceptorContext.continuations());
        CompletableFuture<@Nullable Object> result = new CompletableFuture<>();
        Futures.forward(
                follow(returned).thenCompose(value -> {
                    List<CacheWrite> writes = evictions.apply(value);
                    return (transaction != null && transaction.defer(writes)
                                    ? Futures.DONE
                                    : waitStrategy.awaitStore(
                                            interceptorContext.caches().apply(writes)))
                            .<@Nullable Object>thenApply(ignored -> value);
                }),
                result);
        return result;
    }

    @SuppressWarnings("unchecked") // only read from
    private static CompletableFuture<@Nullable Object> follow(@Nullable Object returned) {
        if (returned == null) {
            throw new IllegalStateException("A method that is declared to return a future returned null");
        }
        CompletableFuture<@Nullable Object> result = new CompletableFuture<>();
        Futures.forward((CompletionStage<@Nullable Object>) returned, result);
        return result;
    }
}
