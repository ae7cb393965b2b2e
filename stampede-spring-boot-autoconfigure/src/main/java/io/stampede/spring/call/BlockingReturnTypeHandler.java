package io.stampede.spring.call;

import io.stampede.core.concurrent.Futures;
import io.stampede.core.concurrent.WaitStrategy;
import io.stampede.core.load.LoadContext;
import io.stampede.spring.aop.AdviceChain;
import io.stampede.spring.context.CallerContext;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Handles methods that return a plain value. The whole read runs on the caller's thread, and so does its load. */
final class BlockingReturnTypeHandler implements ReturnTypeHandler {

    private static final MethodRunner RUNNER = new MethodRunner() {
        @Override
        public CompletableFuture<@Nullable Object> follow(@Nullable Object returned, KeyedCall call, LoadContext load) {
            return CompletableFuture.completedFuture(returned);
        }

        @Override
        public @Nullable Object asReturned(CompletableFuture<@Nullable Object> result) throws Throwable {
            return resultOf(result);
        }
    };

    @Override
    public MethodRunner runner() {
        return RUNNER;
    }

    @Override
    public @Nullable Object completed(@Nullable Object value) {
        return value;
    }

    @Override
    public @Nullable Object read(KeyedCall call) throws Throwable {
        CachedInvocation invocation = new CachedInvocation(call, RUNNER, CallerContext.SAME_THREAD);
        return resultOf(invocation.read(
                WaitStrategy.BLOCKING,
                AdviceChain.transactionOf(
                        call.invocation(), call.method().caller().transactions()),
                LoadContext.current()));
    }

    /** Returns a completed future's result, or throws its exception without the wrapper that {@code join} would add. */
    static <T extends @Nullable Object> T resultOf(CompletableFuture<T> done) throws Throwable {
        Throwable failure = Futures.hasSucceeded(done)
                ? null
                : done.handle((value, thrown) -> thrown).join();
        if (failure != null) {
            throw failure;
        }
        return done.join();
    }
}
