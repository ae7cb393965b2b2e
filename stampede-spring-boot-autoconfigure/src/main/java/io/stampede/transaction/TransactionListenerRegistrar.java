package io.stampede.transaction;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.PriorityOrdered;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;

/**
 * Listens to every transaction manager, to learn when each transaction begins. A load in a transaction may read a
 * snapshot from that moment, so any eviction since then must keep its value out of the cache.
 */
public final class TransactionListenerRegistrar implements BeanPostProcessor, PriorityOrdered {

    private final Supplier<Transactions> transactions;

    public TransactionListenerRegistrar(Supplier<Transactions> transactions) {
        this.transactions = transactions;
    }

    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof PlatformTransactionManager && bean instanceof ConfigurableTransactionManager manager) {
            Transactions listening = transactions.get();
            manager.addListener(new TransactionExecutionListener() {
                @Override
                public void afterBegin(TransactionExecution transaction, @Nullable Throwable failure) {
                    listening.transactionAttempted();
                    if (failure == null) {
                        listening.afterBegin(transaction::isRollbackOnly);
                    }
                }
            });
        }
        return bean;
    }
}
