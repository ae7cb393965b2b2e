package io.stampede.intercept;

import io.stampede.StampedeEvict;
import io.stampede.engine.Caches.Order;
import io.stampede.intercept.transaction.EvictingCall;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/** A method of one bean with {@code @StampedeEvict} annotations, all of which act as one batch. */
final class EvictingMethod implements MethodInterceptor {

    private final Operation operation;
    private final MethodInterceptor inner;
    private final List<Eviction> evictions = new ArrayList<>();
    private final Wiring wiring;
    private final Delivery delivery;

    EvictingMethod(Operation operation, MethodInterceptor inner, Catalog catalog) {
        this.operation = operation;
        this.inner = inner;
        wiring = catalog.wiring();
        Returned returned = Returned.of(operation);
        returned.requireKnownEnd(operation);
        delivery = Delivery.of(returned.style(), wiring);
        for (StampedeEvict annotation : operation.evictions()) {
            evictions.add(new Eviction(annotation, operation, returned.style() != Returned.Style.FLUX, catalog));
        }
    }

    /** Checks what needs all caches to be known. */
    void check(boolean cachesMayBeMissing) {
        evictions.forEach(eviction -> eviction.check(cachesMayBeMissing));
    }

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        Subject subject = Subject.of(invocation, operation.arity());
        String scope = wiring.scopes().current();
        List<Eviction.Begun> begun = new ArrayList<>(evictions.size());
        for (Eviction eviction : evictions) {
            begun.add(eviction.begin(subject));
        }
        Supplier<List<Order>> withoutResult = () -> orders(begun, false, scope, null);
        if (delivery instanceof Delivery.Deferred deferred) {
            Object returned = inner.invoke(invocation);
            // What needs no result is worked out now, on the caller's thread.
            List<Order> known = withoutResult.get();
            return deferred.evictAfter(returned, result -> concat(known, orders(begun, true, scope, result)));
        }
        try (EvictingCall call =
                wiring.transactions().evictingCall(operation.method().getName(), withoutResult)) {
            Object result = inner.invoke(invocation);
            call.apply(concat(call.hasEvicted() ? List.of() : withoutResult.get(), orders(begun, true, scope, result)));
            return result;
        }
    }

    private static List<Order> orders(
            List<Eviction.Begun> begun, boolean needingResult, @Nullable String scope, @Nullable Object result) {
        Object value = result instanceof Optional<?> optional ? optional.orElse(null) : result;
        List<Order> orders = List.of();
        for (Eviction.Begun each : begun) {
            if (each.needsResult() == needingResult) {
                orders = concat(orders, each.orders(scope, value));
            }
        }
        return orders;
    }

    private static List<Order> concat(List<Order> first, List<Order> second) {
        if (first.isEmpty() || second.isEmpty()) {
            return first.isEmpty() ? second : first;
        }
        List<Order> all = new ArrayList<>(first);
        all.addAll(second);
        return all;
    }
}
