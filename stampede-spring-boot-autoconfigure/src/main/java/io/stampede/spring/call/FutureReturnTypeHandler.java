package io.stampede.spring.call;

import io.stampede.core.concurrent.Futures;
import io.stampede.core.load.LoadContext;
import io.stampede.spring.aop.AdviceChain;
import io.stampede.spring.call.CallerThreadWaitStrategy.Waiter;
import io.stampede.spring.context.CallerContext;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Handles methods that return a {@code CompletableFuture} or {@code CompletionStage}. Each caller gets a future of
 * their own, so cancelling it affects no other caller.
 */
record FutureReturnTypeHandler(CurrentCaller caller, Executor continuations)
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
        CallerThreadWaitStrategy waitStrategy = new CallerThreadWaitStrategy(
                continuations, call, caller.transactions().current(), Waiter.CALLER);
        try {
            CallerContext context = waitStrategy.contextFrom(caller.propagator().capture());
            return new CachedInvocation(call, this, context)
                    .read(
                            waitStrategy,
                            AdviceChain.transactionOf(call.invocation(), caller.transactions()),
                            LoadContext.current());
        } finally {
            waitStrategy.returned();
        }
    }

    @Override
    @SuppressWarnings("unchecked") // only read from
    public CompletableFuture<@Nullable Object> follow(@Nullable Object returned, KeyedCall call, LoadContext load) {
        if (returned == null) {
            throw new IllegalStateException("A method that is declared to return a future returned null");
        }
        CompletableFuture<@Nullable Object> result = new CompletableFuture<>();
        Futures.forward((CompletionStage<@Nullable Object>) returned, result);
        return result;
    }

    @Override
    public Object asReturned(CompletableFuture<@Nullable Object> result) {
        return result;
    }
}
