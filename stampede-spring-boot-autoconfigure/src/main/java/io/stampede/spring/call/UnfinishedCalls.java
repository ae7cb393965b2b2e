package io.stampede.spring.call;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Counts the asynchronous calls and loads that each thread has started and that have not ended. The thread may be the one
 * that must complete them, as with a DataLoader, so it must not block for a permit or a load meanwhile.
 */
final class UnfinishedCalls {

    private static final ThreadLocal<AtomicInteger> COUNT = ThreadLocal.withInitial(AtomicInteger::new);

    private UnfinishedCalls() {}

    static boolean existOnThisThread() {
        return COUNT.get().get() > 0;
    }

    /** Counts the future for this thread. The copy that it returns completes once the count has fallen again. */
    static <T extends @Nullable Object> CompletableFuture<T> track(CompletableFuture<T> started) {
        if (started.isDone()) {
            return started;
        }
        AtomicInteger count = COUNT.get();
        count.incrementAndGet();
        CompletableFuture<T> copy = new CompletableFuture<>();
        started.whenComplete((value, failure) -> {
            count.decrementAndGet();
            if (failure == null) {
                copy.complete(value);
            } else {
                copy.completeExceptionally(failure);
            }
        });
        return copy;
    }
}
