package io.stampede.spring.transaction;

import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.BeanFactoryAware;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.PriorityOrdered;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;

/**
 * Listens to every transaction manager, to learn when each transaction begins. A load in a transaction may read a
 * snapshot from that moment, so any eviction since then must keep its value out of the cache.
 */
public final class TransactionListenerRegistrar implements BeanPostProcessor, BeanFactoryAware, PriorityOrdered {

    private final Supplier<Transactions> transactions;
    private @Nullable BeanFactory beans;

    public TransactionListenerRegistrar(Supplier<Transactions> transactions) {
        this.transactions = transactions;
    }

    @Override
    public void setBeanFactory(BeanFactory beans) {
        this.beans = beans;
    }

    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof PlatformTransactionManager && bean instanceof ConfigurableTransactionManager manager) {
            ManagerListener ours = new ManagerListener(
                    manager, transactions.get(), Objects.requireNonNull(beans).getBean(Usage.class));
            manager.setTransactionExecutionListeners(
                    new ListenersWithOurs(ours, manager.getTransactionExecutionListeners()));
        }
        return bean;
    }
}
