package io.stampede.core.concurrent;

import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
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

    /** Starts each step when the one before has ended. */
    public static CompletableFuture<Void> inTurn(List<Supplier<CompletableFuture<Void>>> steps) {
        return inTurn(steps.iterator());
    }

    private static CompletableFuture<Void> inTurn(Iterator<Supplier<CompletableFuture<Void>>> steps) {
        while (steps.hasNext()) {
            CompletableFuture<Void> step = steps.next().get();
            if (!step.isDone() || step.isCompletedExceptionally()) {
                return step.thenCompose(ignored -> inTurn(steps));
            }
        }
        return DONE;
    }
}
