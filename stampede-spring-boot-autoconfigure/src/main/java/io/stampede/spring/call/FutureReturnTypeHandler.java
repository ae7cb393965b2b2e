package io.stampede.spring.call;

import io.stampede.core.cache.Caches;
import io.stampede.core.cache.LoadContext;
import io.stampede.core.cache.OpenTransactions;
import io.stampede.core.concurrent.Futures;
import io.stampede.core.concurrent.WaitStrategy;
import io.stampede.spring.call.CallerThreadWaitStrategy.Blocks;
import io.stampede.spring.context.CallerContext;
import io.stampede.spring.context.ContextPropagator;
import io.stampede.spring.transaction.Transactions;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Handles methods that return a {@code CompletableFuture} or {@code CompletionStage}. Each caller gets a future of
 * their own, so cancelling it affects no other caller.
 */
record FutureReturnTypeHandler(
        Caches caches, Transactions transactions, ContextPropagator propagator, Executor continuations)
        implements ReturnTypeHandler.Asynchronous, MethodRunner {

    @Override
    public MethodRunner runner() {
        return this;
    }

    @Override
    public Object completed(@Nullable Object value) {
        return CompletableFuture.completedFuture(value);
    }

    @Override
    public Object read(KeyedCall call) {
        CallerThreadWaitStrategy waitStrategy =
                new CallerThreadWaitStrategy(continuations, call, transactions.current(), Blocks.ON_STORE);
        try {
            CallerContext context = waitStrategy.contextFrom(propagator.capture());
            return new CachedInvocation(call, this, context, transactions)
                    .read(
                            waitStrategy,
                            AdviceChain.transactionOf(call.invocation(), transactions),
                            LoadContext.current());
        } finally {
            waitStrategy.returned();
        }
    }

    @Override
    public CompletableFuture<@Nullable Object> follow(@Nullable Object returned, KeyedCall call, LoadContext load) {
        return follow(returned);
    }

    @Override
    public Object asReturned(CompletableFuture<@Nullable Object> result) {
        return result;
    }

    /**
     * Cancelling the caller's future does not cancel the eviction: the write may happen all the same. It may happen in
     * the caller's transaction or on another thread, so the method evicts both when it ends and at that commit.
     */
    @Override
    public Object evictAfter(Object returned, AsyncEvictions evictions) {
        OpenTransactions open = transactions.open();
        CompletableFuture<@Nullable Object> outcome = follow(returned);
        CompletableFuture<@Nullable Object> result = new CompletableFuture<>();
        Futures.forward(
                outcome.handle((value, failure) ->
                                failure == null ? evictions.afterResult(value) : evictions.afterFailure())
                        .thenCompose(writes -> WaitStrategy.resumingOn(continuations)
                                .awaitStore(caches.writes().evictNowAndAtCommits(writes, open)))
                        .<@Nullable Object>thenCompose(ignored -> outcome),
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
