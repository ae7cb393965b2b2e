package io.stampede.spring.adopt;

import io.stampede.core.concurrent.Futures;
import io.stampede.spring.context.CallerContext;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import org.springframework.cache.interceptor.CacheErrorHandler;

/** Keeps the writes of one call in order, and moves those of an asynchronous call off an event loop. */
final class CallWrites {

    /** Hands a failed write to Spring's error handler. */
    interface OnError extends BiConsumer<CacheErrorHandler, RuntimeException> {}

    private final Adoption adoption;
    private final CachingMethod method;
    private volatile CompletableFuture<?> moved = Futures.DONE;

    CallWrites(Adoption adoption, CachingMethod method) {
        this.adoption = adoption;
        this.method = method;
    }

    /** Makes a write here, or on another thread if it should move and the caller's result can wait for it. */
    void run(boolean moves, Runnable write, OnError onError) {
        CompletableFuture<?> earlier = moved;
        if (method.style == CachingMethod.ResultStyle.BLOCKING || (earlier.isDone() && !moves)) {
            write.run();
            return;
        }
        CallerContext context = adoption.propagator.capture();
        CompletableFuture<?> own = earlier.handleAsync(
                (done, failure) -> {
                    try {
                        context.execute(write);
                    } catch (RuntimeException e) {
                        onError.accept(method.errorHandler.get(), e);
                    }
                    return true;
                },
                adoption.executor);
        moved = CompletableFuture.allOf(earlier, own);
    }

    /** Completes when the writes so far have been made. */
    CompletableFuture<?> made() {
        return moved;
    }
}
