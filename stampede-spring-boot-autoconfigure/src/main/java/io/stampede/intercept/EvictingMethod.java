package io.stampede.intercept;

import io.stampede.StampedeEvict;
import io.stampede.engine.Caches.Order;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/** A method of one bean with {@code @StampedeEvict} annotations, all of which act as one batch. */
final class EvictingMethod implements MethodInterceptor {

    private final Operation operation;
    private final MethodInterceptor inner;
    private final List<Eviction> evictions = new ArrayList<>();
    private final Scopes scopes;
    private final Delivery delivery;

    EvictingMethod(Operation operation, MethodInterceptor inner, Catalog catalog) {
        this.operation = operation;
        this.inner = inner;
        scopes = catalog.wiring().scopes();
        Returned returned = Returned.of(operation);
        returned.requireKnownEnd(operation);
        delivery = Delivery.of(returned.style(), catalog.wiring());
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
        String scope = scopes.current();
        List<Eviction.Begun> begun =
                evictions.stream().map(eviction -> eviction.begin(subject)).toList();
        Object returned = inner.invoke(invocation);
        // What needs no result is worked out now, on the caller's thread.
        List<Order> known = new ArrayList<>();
        begun.stream().filter(each -> !each.needsResult()).forEach(each -> known.addAll(each.orders(scope, null)));
        return delivery.evictAfter(returned, result -> {
            Object value = result instanceof Optional<?> optional ? optional.orElse(null) : result;
            List<Order> orders = new ArrayList<>(known);
            begun.stream()
                    .filter(Eviction.Begun::needsResult)
                    .forEach(each -> orders.addAll(each.orders(scope, value)));
            return orders;
        });
    }
}
