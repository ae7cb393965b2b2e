package io.stampede.spring.transaction;

import io.stampede.core.concurrent.Futures;
import java.util.concurrent.CompletableFuture;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.interceptor.TransactionAttribute;

/**
 * Runs just inside a cache that is inside its method's {@code @Transactional}. The cache may answer a failure with an
 * old value, and the transaction would then commit what the method wrote before it failed. So this applies the
 * transaction's rollback rules before the cache sees the failure.
 */
public final class RollbackMarker implements MethodInterceptor {

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        String method = invocation.getMethod().getName();
        Object result;
        try {
            result = invocation.proceed();
        } catch (Throwable failure) {
            Innermost.applyRules(method, failure);
            throw failure;
        }
        if (result instanceof CompletableFuture<?> future && future.isCompletedExceptionally()) {
            Innermost.applyRules(
                    method,
                    future.handle((none, failure) -> Futures.unwrap(failure)).join());
        }
        return result;
    }

    /** Only a subclass can ask Spring for the rules of the innermost transactional method. */
    private static final class Innermost extends TransactionAspectSupport {

        static void applyRules(String method, Throwable failure) {
            TransactionInfo info = currentTransactionInfo();
            // A reactive transaction is not bound to the thread, where that of a calling method may be.
            if (info == null || !info.getJoinpointIdentification().endsWith("." + method)) {
                return;
            }
            TransactionStatus status = info.getTransactionStatus();
            TransactionAttribute rules = info.getTransactionAttribute();
            if (status != null && rules != null && (rules.rollbackOn(failure) || status.isRollbackOnly())) {
                status.setRollbackOnly();
            }
        }
    }
}
