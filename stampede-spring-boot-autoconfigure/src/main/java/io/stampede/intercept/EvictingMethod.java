package io.stampede.intercept;

import io.stampede.StampedeEvict;
import io.stampede.annotation.MethodArguments;
import io.stampede.annotation.Operation;
import io.stampede.annotation.ReturnType;
import io.stampede.bootstrap.CachedMethodRegistry;
import io.stampede.engine.CacheWrite;
import io.stampede.transaction.EvictingCall;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/** A method of one bean with {@code @StampedeEvict} annotations, all of which act as one batch. */
public final class EvictingMethod implements MethodInterceptor {

    private final Operation operation;
    private final MethodInterceptor inner;
    private final List<Eviction> evictions = new ArrayList<>();
    private final InterceptorContext interceptorContext;
    private final ReturnTypeHandler returnTypeHandler;

    public EvictingMethod(Operation operation, MethodInterceptor inner, CachedMethodRegistry registry) {
        this.operation = operation;
        this.inner = inner;
        interceptorContext = registry.interceptorContext();
        ReturnType returned = ReturnType.of(operation);
        returned.requireKnownEnd(operation);
        returnTypeHandler = ReturnTypeHandler.of(returned.style(), interceptorContext);
        for (StampedeEvict annotation : operation.evictions()) {
            evictions.add(new Eviction(annotation, operation, returned.style() != ReturnType.Style.FLUX, registry));
        }
    }

    /** Checks what needs all caches to be known. */
    public void check(boolean cachesMayBeMissing) {
        evictions.forEach(eviction -> eviction.check(cachesMayBeMissing));
    }

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        MethodArguments methodArguments = MethodArguments.of(invocation, operation.arity());
        String scope = interceptorContext.scopes().current();
        List<Eviction.Begun> begun = new ArrayList<>(evictions.size());
        for (Eviction eviction : evictions) {
            begun.add(eviction.begin(methodArguments));
        }
        Supplier<List<CacheWrite>> withoutResult = () -> writes(begun, false, scope, null);
        if (returnTypeHandler instanceof ReturnTypeHandler.Deferred deferred) {
            Object returned = inner.invoke(invocation);
            // What needs no result is worked out now, on the caller's thread.
            List<CacheWrite> known = withoutResult.get();
            return deferred.evictAfter(returned, result -> concat(known, writes(begun, true, scope, result)));
        }
        try (EvictingCall call = interceptorContext
                .transactions()
                .evictingCall(operation.method().getName(), withoutResult)) {
            Object result = inner.invoke(invocation);
            call.apply(concat(call.hasEvicted() ? List.of() : withoutResult.get(), writes(begun, true, scope, result)));
            return result;
        }
    }

    private static List<CacheWrite> writes(
            List<Eviction.Begun> begun, boolean needingResult, @Nullable String scope, @Nullable Object result) {
        Object value = result instanceof Optional<?> optional ? optional.orElse(null) : result;
        List<CacheWrite> writes = List.of();
        for (Eviction.Begun each : begun) {
            if (each.needsResult() == needingResult) {
                writes = concat(writes, each.writes(scope, value));
            }
        }
        return writes;
    }

    private static List<CacheWrite> concat(List<CacheWrite> first, List<CacheWrite> second) {
        if (first.isEmpty() || second.isEmpty()) {
            return first.isEmpty() ? second : first;
        }
        List<CacheWrite> all = new ArrayList<>(first);
        all.addAll(second);
        return all;
    }
}
