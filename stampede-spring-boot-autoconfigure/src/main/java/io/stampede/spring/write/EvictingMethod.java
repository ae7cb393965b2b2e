package io.stampede.spring.write;

import io.stampede.core.concurrent.WaitStrategy;
import io.stampede.spring.context.KeyScopes;
import io.stampede.spring.method.CacheLookup;
import io.stampede.spring.method.MethodArguments;
import io.stampede.spring.method.Operation;
import io.stampede.spring.method.ReturnType;
import io.stampede.spring.transaction.Transactions;
import java.util.List;
import java.util.concurrent.Executor;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.env.Environment;

/** The interceptor of one bean's method with {@code @StampedeEvict} annotations. It applies them as one batch. */
public final class EvictingMethod implements MethodInterceptor {

    /** The attribute under which an invocation carries its {@link CallEvictions} to the result recorder. */
    private static final String WRITES = CallEvictions.class.getName();

    private final Operation operation;
    private final MethodInterceptor inner;
    private final List<Eviction> evictions;
    private final boolean needsResult;

    /** Null for a method that returns a plain value. */
    private final AsyncEvictions.@Nullable Wrapper asynchronous;

    private final KeyScopes scopes;
    private final Transactions transactions;

    /** Found out on the first call, when the application's transaction management exists. */
    private volatile @Nullable Boolean transactional;

    /**
     * @param inner runs the method, through its cache if it has one
     * @param continuations where asynchronous calls go on after their evictions
     */
    public EvictingMethod(
            Operation operation,
            MethodInterceptor inner,
            ConfigurableListableBeanFactory beans,
            Environment environment,
            CacheLookup caches,
            KeyScopes scopes,
            Transactions transactions,
            Executor continuations) {
        ReturnType returned = ReturnType.of(operation);
        returned.requireKnownEnd(operation);
        this.operation = operation;
        this.inner = inner;
        evictions = Eviction.allOf(operation, beans, environment, caches);
        needsResult = evictions.stream().anyMatch(Eviction::needsResult);
        WaitStrategy waitStrategy = WaitStrategy.resumingOn(continuations);
        asynchronous = switch (returned.style()) {
            case BLOCKING -> null;
            case FUTURE -> new FutureEvictions(transactions, waitStrategy);
            case MONO -> PublisherEvictions.of(/* isFlux= */ false, transactions, waitStrategy);
            case FLUX -> PublisherEvictions.of(/* isFlux= */ true, transactions, waitStrategy);
        };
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
        if (!needsResult || asynchronous != null) {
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

    /** An interceptor that must run outside all other advice, if any of that could commit without Spring's knowledge. */
    public MethodInterceptor afterAspects() {
        return new EvictionsAfterAspects(asynchronous, transactions);
    }

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        ProxyMethodInvocation proxied = (ProxyMethodInvocation) invocation;
        WriteCollector noted = (WriteCollector) proxied.getUserAttribute(EvictionsAfterAspects.ATTRIBUTE);
        CallEvictions writes = new CallEvictions(
                evictions, MethodArguments.of(invocation, operation.arity()), scopes.current(), noted);
        if (needsResult) {
            proxied.setUserAttribute(WRITES, writes);
        }
        EvictingCall call = new EvictingCall(writes, isTransactional(), transactions);
        try {
            Object result;
            try (call) {
                result = inner.invoke(invocation);
            }
            // An @Async method may return null in place of a future, and has then done its work.
            if (result != null && asynchronous != null) {
                return asynchronous.evictAfter(result, writes.async(call.mayHaveCommitted()));
            }
            call.returned(result);
            return result;
        } catch (Throwable thrown) {
            // If it is an expression that has failed, the other evictions are still due.
            throw after(thrown, call::threw);
        }
    }

    /** Evicts for a call that has failed, and returns that failure, which a second one must not replace. */
    static Throwable after(Throwable thrown, Runnable eviction) {
        try {
            eviction.run();
        } catch (RuntimeException e) {
            thrown.addSuppressed(e);
        }
        return thrown;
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
