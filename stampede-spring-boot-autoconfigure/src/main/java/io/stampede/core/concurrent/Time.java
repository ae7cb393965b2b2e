package io.stampede.core.concurrent;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;

/** The monotonic clock and its timers. All times are nanoseconds. Timer tasks must be quick. */
public interface Time {

    long now();

    Future<?> after(long delay, Runnable task);

    /** Repeats a task, with this delay between the end of one run and the start of the next. */
    Future<?> every(long delay, Runnable task);

    /** A new future with the result of {@code future}, or with {@code otherwise} if the time runs out first. */
    default <T> CompletableFuture<T> within(long limit, CompletableFuture<T> future, T otherwise) {
        if (future.isDone()) {
            return future.copy();
        }
        CompletableFuture<T> limited = future.copy();
        Future<?> timer = after(limit, () -> limited.complete(otherwise));
        limited.whenComplete((result, failure) -> timer.cancel(false));
        return limited;
    }
}
