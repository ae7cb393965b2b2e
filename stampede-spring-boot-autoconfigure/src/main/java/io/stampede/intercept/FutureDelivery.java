package io.stampede.intercept;

import io.stampede.engine.Caches.Order;
import io.stampede.engine.Futures;
import io.stampede.engine.Load;
import io.stampede.engine.Pace;
import io.stampede.intercept.Invocation.Caller;
import io.stampede.intercept.transaction.OpenTransaction;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** For methods that return a {@code CompletableFuture} or {@code CompletionStage}. Each caller's future is their own. */
record FutureDelivery(Wiring wiring) implements Delivery.Deferred {

    @Override
    public Object completed(@Nullable Object value) {
        return CompletableFuture.completedFuture(value);
    }

    @Override
    public Object deliver(Invocation invocation) {
        CallersPace pace = new CallersPace(
                wiring.continuations(), true, invocation.method().isBoundToThread());
        try {
            return invocation.run(new Caller(
                    pace,
                    wiring.transactions().current(),
                    Load.current(),
                    (arguments, load) -> follow(invocation.proceed(arguments)),
                    wiring.contexts().capture(),
                    pace::isInCall,
                    true));
        } finally {
            pace.returned();
        }
    }

    /** Cancelling the caller's future does not cancel the eviction: the write may happen all the same. */
    @Override
    public Object evictAfter(@Nullable Object returned, Function<@Nullable Object, List<Order>> evictions) {
        OpenTransaction transaction = wiring.transactions().current();
        Pace pace = Pace.resumingOn(wiring.continuations());
        CompletableFuture<@Nullable Object> result = new CompletableFuture<>();
        Futures.forward(
                follow(returned).thenCompose(value -> {
                    List<Order> orders = evictions.apply(value);
                    return (transaction != null && transaction.defer(orders)
                                    ? Futures.DONE
                                    : pace.afterStore(wiring.caches().apply(orders)))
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
