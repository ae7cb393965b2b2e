package io.stampede.intercept;

import io.stampede.annotation.ReturnType;
import io.stampede.concurrent.WaitStrategy;
import io.stampede.engine.CacheWrite;
import io.stampede.engine.LoadContext;
import io.stampede.intercept.CachedInvocation.Caller;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/** How a method hands over its result: by returning it, as a future, or as a publisher. */
public interface ReturnTypeHandler {

    static ReturnTypeHandler of(ReturnType.Style style, InterceptorContext interceptorContext) {
        return switch (style) {
            case BLOCKING -> new Blocking(interceptorContext);
            case FUTURE -> new FutureReturnTypeHandler(interceptorContext);
            case MONO -> ReactorReturnTypeHandler.of(false, interceptorContext);
            case FLUX -> ReactorReturnTypeHandler.of(true, interceptorContext);
        };
    }

    /** Whether nothing may happen, not even a hit, until somebody subscribes. */
    default boolean isLazy() {
        return false;
    }

    /** What the method returns when its value is at hand. */
    @Nullable
    Object completed(@Nullable Object value);

    /** What the method returns when its value must come through the read path. */
    @Nullable
    Object deliver(CachedInvocation invocation) throws Throwable;

    default @Nullable Object deliver(CachedMethod method, MethodInvocation invocation) throws Throwable {
        return deliver(method.plan(invocation));
    }

    /** A delivery whose result comes after the method has returned. */
    interface Deferred extends ReturnTypeHandler {

        /** What an evicting method returns: its own result, once that has come and the evictions are done. */
        Object evictAfter(@Nullable Object returned, Function<@Nullable Object, List<CacheWrite>> evictions);
    }

    /** The result of a future that is done, or the very exception that it failed with. */
    static <T extends @Nullable Object> T outcome(CompletableFuture<T> done) throws Throwable {
        Throwable failure = done.handle((value, thrown) -> thrown).join();
        if (failure != null) {
            throw failure;
        }
        return done.join();
    }

    record Blocking(InterceptorContext interceptorContext) implements ReturnTypeHandler {

        @Override
        public @Nullable Object completed(@Nullable Object value) {
            return value;
        }

        @Override
        public @Nullable Object deliver(CachedInvocation invocation) throws Throwable {
            return outcome(invocation.run(new Caller(
                    WaitStrategy.BLOCKING,
                    interceptorContext.transactions().current(),
                    LoadContext.current(),
                    (arguments, load) -> CompletableFuture.completedFuture(invocation.proceed(arguments)),
                    null,
                    () -> true,
                    true)));
        }
    }
}
