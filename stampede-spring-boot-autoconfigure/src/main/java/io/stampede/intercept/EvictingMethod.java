package io.stampede.intercept;

import io.stampede.annotation.MethodArguments;
import io.stampede.annotation.Operation;
import io.stampede.context.KeyScopes;
import io.stampede.transaction.EvictingCall;
import io.stampede.transaction.Transactions;
import java.util.List;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;

/** The interceptor of one bean's method with {@code @StampedeEvict} annotations. It applies them as one batch. */
public final class EvictingMethod implements MethodInterceptor {

    /** The attribute under which an invocation carries its {@link CallEvictions} to the result recorder. */
    private static final String WRITES = CallEvictions.class.getName();

    private final Operation operation;
    private final MethodInterceptor inner;
    private final List<Eviction> evictions;
    private final boolean needsResult;
    private final ReturnTypeHandler returnTypeHandler;
    private final KeyScopes scopes;
    private final Transactions transactions;

    /** Found out on the first call, when the application's transaction management exists. */
    private volatile @Nullable Boolean transactional;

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
        needsResult = evictions.stream().anyMatch(Eviction::needsResult);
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

    /**
     * An interceptor that must run inside all other advice, or null if none is needed. It notes the method's result before
     * the method's own transaction commits, so that the commit can carry out the evictions that use {@code #result}.
     */
    public @Nullable MethodInterceptor resultRecorder() {
        if (!needsResult || returnTypeHandler instanceof ReturnTypeHandler.Asynchronous) {
            return null;
        }
        return invocation -> {
            Object result = invocation.proceed();
            if (((ProxyMethodInvocation) invocation).getUserAttribute(WRITES) instanceof CallEvictions writes) {
                writes.recordResult(result);
            }
            return result;
        };
    }

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        CallEvictions writes =
                new CallEvictions(evictions, MethodArguments.of(invocation, operation.arity()), scopes.current());
        if (needsResult && invocation instanceof ProxyMethodInvocation proxied) {
            proxied.setUserAttribute(WRITES, writes);
        }
        EvictingCall call = transactions.evictingCall(writes, isTransactional());
        Object result;
        try (call) {
            result = inner.invoke(invocation);
        } catch (Throwable thrown) {
            try {
                call.threw();
            } catch (RuntimeException e) {
                thrown.addSuppressed(e);
            }
            throw thrown;
        }
        if (returnTypeHandler instanceof ReturnTypeHandler.Asynchronous asynchronous) {
            return asynchronous.evictAfter(result, writes.async(call.mayHaveCommitted()));
        }
        call.returned(result);
        return result;
    }

    private boolean isTransactional() {
        Boolean known = transactional;
        if (known == null) {
            known = transactions.startsWriteTransaction(operation.method(), operation.owner());
            transactional = known;
        }
        return known;
    }
}
