package io.stampede.intercept;

import io.stampede.annotation.MethodArguments;
import io.stampede.annotation.Operation;
import io.stampede.context.KeyScopes;
import io.stampede.engine.CacheWrite;
import io.stampede.transaction.EvictingCall;
import io.stampede.transaction.Transactions;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/** The interceptor of one bean's method with {@code @StampedeEvict} annotations. It applies them as one batch. */
public final class EvictingMethod implements MethodInterceptor {

    private final Operation operation;
    private final MethodInterceptor inner;
    private final List<Eviction> evictions;
    private final ReturnTypeHandler returnTypeHandler;
    private final KeyScopes scopes;
    private final Transactions transactions;

    EvictingMethod(
            Operation operation,
            MethodInterceptor inner,
            List<Eviction> evictions,
            ReturnTypeHandler returnTypeHandler,
            KeyScopes scopes,
            Transactions transactions) {
        this.operation = operation;
        this.inner = inner;
        this.evictions = evictions;
        this.returnTypeHandler = returnTypeHandler;
        this.scopes = scopes;
        this.transactions = transactions;
    }

    /** From now on, an eviction from a cache that does not exist does nothing, where it would have failed. */
    public void allowMissingCaches() {
        evictions.forEach(Eviction::allowMissingCache);
    }

    /** Checks that each eviction names a cache, and a key that could be in it. All caches must be known by now. */
    public void check() {
        evictions.forEach(Eviction::check);
    }

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        MethodArguments methodArguments = MethodArguments.of(invocation, operation.arity());
        String scope = scopes.current();
        List<Eviction.Prepared> needNoResult = new ArrayList<>();
        List<Eviction.Prepared> needResult = new ArrayList<>();
        for (Eviction eviction : evictions) {
            (eviction.needsResult() ? needResult : needNoResult).add(eviction.prepare(methodArguments));
        }
        Supplier<List<CacheWrite>> withoutResult = () -> writes(needNoResult, scope, null);
        if (returnTypeHandler instanceof ReturnTypeHandler.Asynchronous asynchronous) {
            Object returned = inner.invoke(invocation);
            // Keys that need no result are worked out now, while the caller's thread locals are in place.
            List<CacheWrite> known = withoutResult.get();
            return asynchronous.evictAfter(returned, result -> concat(known, writes(needResult, scope, result)));
        }
        try (EvictingCall call = transactions.evictingCall(operation.method().getName(), withoutResult)) {
            Object result = inner.invoke(invocation);
            call.apply(concat(call.hasEvicted() ? List.of() : withoutResult.get(), writes(needResult, scope, result)));
            return result;
        }
    }

    private static List<CacheWrite> writes(
            List<Eviction.Prepared> evictions, @Nullable String scope, @Nullable Object result) {
        Object value = result instanceof Optional<?> optional ? optional.orElse(null) : result;
        List<CacheWrite> writes = List.of();
        for (Eviction.Prepared eviction : evictions) {
            writes = concat(writes, eviction.writes(scope, value));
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
