package io.stampede.intercept;

import io.stampede.concurrent.Futures;
import io.stampede.concurrent.WaitStrategy;
import io.stampede.context.CallerContext;
import io.stampede.context.ContextPropagator;
import io.stampede.engine.CacheWrite;
import io.stampede.engine.Caches;
import io.stampede.engine.LoadContext;
import io.stampede.intercept.CallerThreadWaitStrategy.Blocks;
import io.stampede.intercept.KeyedCall.Item;
import io.stampede.transaction.OpenTransaction;
import io.stampede.transaction.Transactions;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Handles methods that return a {@code CompletableFuture} or {@code CompletionStage}. Each caller gets a future of
 * their own, so cancelling it affects no other caller.
 */
record FutureReturnTypeHandler(
        Caches caches, Transactions transactions, ContextPropagator propagator, Executor continuations)
        implements ReturnTypeHandler.Asynchronous {

    @Override
    public Object completed(@Nullable Object value) {
        return CompletableFuture.completedFuture(value);
    }

    @Override
    public Object read(KeyedCall call) {
        CallerThreadWaitStrategy waitStrategy = new CallerThreadWaitStrategy(
                continuations, call.method().isBoundToThread() ? Blocks.ON_STORE_AND_OTHERS : Blocks.ON_STORE);
        try {
            CallerContext context = propagator.capture().exceptWhile(waitStrategy::isInCall);
            return new CachedInvocation(call, FutureReturnTypeHandler::runMethod, context)
                    .read(waitStrategy, transactions.current(), LoadContext.current());
        } finally {
            waitStrategy.returned();
        }
    }

    private static CompletableFuture<@Nullable Object> runMethod(KeyedCall call, List<Item> wanted, LoadContext load)
            throws Throwable {
        return follow(call.proceed(wanted));
    }

    /** Cancelling the caller's future does not cancel the eviction: the write may happen all the same. */
    @Override
    public Object evictAfter(@Nullable Object returned, Function<@Nullable Object, List<CacheWrite>> evictions) {
        OpenTransaction transaction = transactions.current();
        WaitStrategy waitStrategy = WaitStrategy.resumingOn(continuations);
        CompletableFuture<@Nullable Object> result = new CompletableFuture<>();
        Futures.forward(
                follow(returned).thenCompose(value -> {
                    List<CacheWrite> writes = evictions.apply(value);
                    return (transaction != null && transaction.defer(writes)
                                    ? Futures.DONE
                                    : waitStrategy.awaitStore(caches.apply(writes)))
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
