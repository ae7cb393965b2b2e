package io.stampede.core.concurrent;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Operations that {@code CompletableFuture} does not have. */
public final class Futures {

    public static final CompletableFuture<Void> DONE = CompletableFuture.allOf();

    private Futures() {}

    /** The failure that a dependent stage has wrapped. */
    public static Throwable unwrap(Throwable failure) {
        Throwable cause = failure.getCause();
        return failure instanceof CompletionException && cause != null ? cause : failure;
    }

    /** What a future has failed with, unwrapped, or null if it has not failed. */
    public static @Nullable Throwable failureOf(CompletableFuture<?> future) {
        return future.isCompletedExceptionally()
                ? unwrap(future.handle((value, failure) -> failure).join())
                : null;
    }

    public static boolean hasSucceeded(CompletableFuture<?> future) {
        return future.isDone() && !future.isCompletedExceptionally();
    }

    /**
     * Like {@code thenCompose}, but a plain call if the step has succeeded already, as each step of a blocking caller has.
     * So what {@code next} throws may be thrown here, or may fail the future.
     */
    public static <T, R> CompletableFuture<R> then(
            CompletableFuture<T> step, Function<? super T, CompletableFuture<R>> next) {
        return hasSucceeded(step) ? next.apply(step.join()) : step.thenCompose(next);
    }

    /** Completes one future as another completes, with its failure unwrapped. */
    public static <T extends @Nullable Object> void forward(CompletionStage<T> from, CompletableFuture<T> to) {
        from.whenComplete((value, failure) -> {
            if (failure == null) {
                to.complete(value);
            } else {
                to.completeExceptionally(unwrap(failure));
            }
        });
    }

    public static CompletableFuture<Void> all(List<? extends CompletableFuture<?>> futures) {
        return CompletableFuture.allOf(futures.toArray(CompletableFuture<?>[]::new));
    }

    /** Turns an exception thrown while starting a step into that step's failure. */
    public static <T> CompletableFuture<T> attempt(Supplier<CompletableFuture<T>> step) {
        return DONE.thenCompose(ignored -> step.get());
    }
}
