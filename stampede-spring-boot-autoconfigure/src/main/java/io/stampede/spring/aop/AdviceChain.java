package io.stampede.spring.aop;

import io.stampede.core.cache.Transaction;
import io.stampede.spring.transaction.Transactions;
import io.stampede.spring.write.EvictionsAfterAspects;
import java.util.List;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.ReflectiveMethodInvocation;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;

/**
 * Runs the rest of a proxy's advice for one method, with Stampede's interceptor at its proper place among it. The lists
 * hold what Spring's own chains hold: interceptors, some of them paired with a matcher that looks at each call.
 *
 * @param interceptors everything from here to the method, including Stampede's interceptor
 * @param repeated the aspects outside the cache that an {@link AspectReplay} runs again
 * @param limits the advice outside the cache that a {@link LimitedLoad} goes through
 * @param insideTransaction whether the method's own {@code @Transactional} is outside the cache
 */
public record AdviceChain(
        Class<?> targetClass,
        List<Object> interceptors,
        List<Object> repeated,
        List<Object> limits,
        boolean insideTransaction)
        implements MethodInterceptor {

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        return new ChainInvocation((ProxyMethodInvocation) invocation, invocation.getArguments(), interceptors).start();
    }

    /** One call on its way along the chain. It holds nothing of its thread, so it can be kept and run again later. */
    public class ChainInvocation extends ReflectiveMethodInvocation {

        /** As the caller passed them. An aspect may change the ones that go on to the method. */
        private @Nullable Object[] callersArguments;

        private ChainInvocation(ProxyMethodInvocation original, @Nullable Object[] arguments, List<Object> chain) {
            super(original.getProxy(), original.getThis(), original.getMethod(), arguments.clone(), targetClass, chain);
            callersArguments = arguments;
            setUserAttribute(
                    EvictionsAfterAspects.ATTRIBUTE, original.getUserAttribute(EvictionsAfterAspects.ATTRIBUTE));
        }

        /** AspectJ's advice finds the call in a thread local. */
        final @Nullable Object start() throws Throwable {
            return ExposeInvocationInterceptor.INSTANCE.invoke(this);
        }

        final boolean hasAspectsToRepeat() {
            return !repeated.isEmpty();
        }

        final boolean hasLimits() {
            return !limits.isEmpty();
        }

        final boolean isInsideTransaction() {
            return insideTransaction;
        }

        /** Makes the caller's call again, through the repeated aspects only, and with this in place of the method. */
        final @Nullable Object repeat(MethodInterceptor innermost) throws Throwable {
            return again(repeated, innermost);
        }

        /** Like {@link #repeat}, through the limits only. */
        final @Nullable Object passLimits(MethodInterceptor innermost) throws Throwable {
            return again(limits, innermost);
        }

        private @Nullable Object again(List<Object> chain, MethodInterceptor innermost) throws Throwable {
            return new ChainInvocation(this, callersArguments, chain) {
                @Override
                protected @Nullable Object invokeJoinpoint() throws Throwable {
                    return innermost.invoke(this);
                }
            }.start();
        }
    }

    /** The transaction that the cache is in, for an invocation that has reached it on this thread. */
    public static @Nullable Transaction transactionOf(MethodInvocation invocation, Transactions transactions) {
        return invocation instanceof ChainInvocation call && call.isInsideTransaction()
                ? transactions.currentOfTransactionalMethod()
                : transactions.current();
    }

    /** The arguments with which an {@link AspectReplay} calls the outer aspects. There are none if it has no aspects. */
    public static @Nullable Object[] argumentsToRepeat(MethodInvocation invocation) {
        return invocation instanceof ChainInvocation call && (call.hasAspectsToRepeat() || call.hasLimits())
                ? call.callersArguments
                : new Object[0];
    }

    /** A copy of the invocation, at the same place in its chain, with other arguments for the method and the aspects. */
    public static MethodInvocation withArguments(
            MethodInvocation invocation, @Nullable Object[] arguments, @Nullable Object[] ofAspects) {
        MethodInvocation copy = ((ProxyMethodInvocation) invocation).invocableClone(arguments);
        if (copy instanceof ChainInvocation call) {
            call.callersArguments = ofAspects;
        }
        return copy;
    }

    /** The invocation as one whose limits a background load must keep to, or null if it has none. */
    public static @Nullable ChainInvocation limited(MethodInvocation invocation) {
        return invocation instanceof ChainInvocation call && call.hasLimits() ? call : null;
    }

    /** The invocation as one whose outer aspects a load may have to run again, or null if it has none. */
    public static @Nullable ChainInvocation repeatable(MethodInvocation invocation) {
        return invocation instanceof ChainInvocation call && call.hasAspectsToRepeat() ? call : null;
    }
}
