package io.stampede.spring.transaction;

import io.stampede.core.cache.Caches;
import io.stampede.core.cache.DeferringTransaction;
import io.stampede.core.cache.OpenTransactions;
import io.stampede.core.store.Store;
import io.stampede.spring.transaction.OpenTransaction.End;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.support.ResourceTransactionManager;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Keeps an {@link OpenTransaction} for each of Spring's thread-bound transactions, in a stack for each thread.
 *
 * <p>Spring itself shows only the innermost one. When a second manager begins a transaction, Spring reports the first as
 * suspended, although its connection stays bound and statements still take part in it. So a transaction counts as
 * <em>usable</em> for as long as its resource is bound, or if its manager names no resource.
 */
final class SpringTransactions {

    private final Caches caches;
    private final AtomicInteger bypassing;
    private final PersistenceContexts contexts;

    @SuppressWarnings("ThreadLocalUsage") // one for each application, and null between transactions
    private final ThreadLocal<@Nullable Level> top = new ThreadLocal<>();

    SpringTransactions(Caches caches, AtomicInteger bypassing, PersistenceContexts contexts) {
        this.caches = caches;
        this.bypassing = bypassing;
        this.contexts = contexts;
    }

    /** The innermost usable transaction. */
    @Nullable
    OpenTransaction current() {
        if (!TransactionSynchronizationManager.isActualTransactionActive()) {
            return innermostUsable();
        }
        if (TransactionSynchronizationManager.getResource(this) instanceof OpenTransaction open) {
            return open;
        }
        if (TransactionSynchronizationManager.isSynchronizationActive()) {
            // Its manager tells us nothing, so any failure in it may have marked it for rollback.
            return synchronize(Store.UNKNOWN_START, null, () -> true, () -> true);
        }
        // The caller is an after-completion callback. The transaction's connection and persistence context are still
        // bound, and may hold data that was rolled back, so nothing that is loaded here may be shared.
        return OpenTransaction.alreadyEnded(caches.writes(), bypassing, innermostUsable());
    }

    private @Nullable OpenTransaction innermostUsable() {
        Level level = notEnded(top.get());
        while (level != null && !level.usable.getAsBoolean()) {
            level = notEnded(level.below);
        }
        return level == null ? null : level.open;
    }

    private static @Nullable Level notEnded(@Nullable Level level) {
        while (level != null && level.open.hasEnded()) {
            level = level.below;
        }
        return level;
    }

    OpenTransactions open() {
        OpenTransaction current = current();
        boolean hasCallbacks = TransactionSynchronizationManager.isSynchronizationActive();
        return current == null && top.get() == null && !hasCallbacks
                ? OpenTransactions.NONE
                : new OpenTransactions(
                        current,
                        TransactionSynchronizationManager.isActualTransactionActive(),
                        writersBeside(current),
                        hasCallbacks ? SpringTransactions::afterCommit : null);
    }

    /** The thread's other transactions that can write, whether they are usable or not. */
    private List<DeferringTransaction> writersBeside(@Nullable OpenTransaction current) {
        List<DeferringTransaction> others = new ArrayList<>();
        for (Level level = notEnded(top.get()); level != null; level = notEnded(level.below)) {
            if (level.open.writes() && !level.open.equals(current)) {
                others.add(level.open);
            }
        }
        return others;
    }

    private static void afterCommit(Runnable action) {
        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
            @Override
            public void afterCommit() {
                action.run();
            }
        });
    }

    /** @param call the innermost evicting method that is running on this thread, if there is one */
    void began(Object manager, TransactionExecution execution, @Nullable TransactionWatcher call) {
        long now = caches.time().now();
        if (TransactionSynchronizationManager.isActualTransactionActive()
                && TransactionSynchronizationManager.isSynchronizationActive()) {
            if (!TransactionSynchronizationManager.hasResource(this)) {
                synchronize(now, call, execution::isRollbackOnly, whileResourceIsBound(manager));
            }
        } else if (execution.isNewTransaction()) {
            // The manager has no synchronization, as is usual for JMS and Kafka. No persistence context joins it.
            OpenTransaction open = new OpenTransaction(
                    caches.writes(),
                    bypassing,
                    PersistenceContexts.NONE,
                    now,
                    !execution.isReadOnly(),
                    /* readsUncommitted= */ false,
                    innermostUsable());
            open.watchRollbackOnly(execution::isRollbackOnly);
            top.set(new Level(open, execution.isReadOnly() ? null : call, whileResourceIsBound(manager), execution));
        }
    }

    private static BooleanSupplier whileResourceIsBound(Object manager) {
        if (!(manager instanceof ResourceTransactionManager named)) {
            return () -> true;
        }
        Object key = named.getResourceFactory();
        Object resource = TransactionSynchronizationManager.getResource(key);
        return () -> resource == null || resource.equals(TransactionSynchronizationManager.getResource(key));
    }

    /** Takes the place of the callbacks that Spring makes only where it has synchronization. */
    void ended(TransactionExecution execution, End end) {
        if (top.get() != null && execution.isNested() && !execution.isNewTransaction()) {
            OpenTransaction current = end == End.COMMITTED ? null : current();
            if (current != null) {
                current.rollBackToSavepoint();
            }
        }
        for (Level level = top.get(); level != null; level = level.below) {
            if (execution.equals(level.unsynchronized)) {
                level.end(end);
            }
        }
    }

    private OpenTransaction synchronize(
            long began, @Nullable TransactionWatcher call, BooleanSupplier rollbackOnly, BooleanSupplier usable) {
        Integer isolation = TransactionSynchronizationManager.getCurrentTransactionIsolationLevel();
        boolean writes = !TransactionSynchronizationManager.isCurrentTransactionReadOnly();
        boolean readsUncommitted = isolation != null && isolation == TransactionDefinition.ISOLATION_READ_UNCOMMITTED;
        OpenTransaction open = new OpenTransaction(
                caches.writes(), bypassing, contexts, began, writes, readsUncommitted, innermostUsable());
        open.watchRollbackOnly(rollbackOnly);
        Level level = new Level(open, writes ? call : null, usable, null);
        TransactionSynchronizationManager.registerSynchronization(level);
        TransactionSynchronizationManager.bindResource(this, open);
        top.set(level);
        return open;
    }

    /** One transaction in its thread's stack. */
    private final class Level implements TransactionSynchronization {

        private final OpenTransaction open;
        private final BooleanSupplier usable;
        private final @Nullable Level below = notEnded(top.get());

        /** Null if Spring tells this object of the transaction's end. */
        private final @Nullable TransactionExecution unsynchronized;

        /** The evicting method during which this write transaction began. It is null once it has been told the end. */
        private @Nullable TransactionWatcher call;

        Level(
                OpenTransaction open,
                @Nullable TransactionWatcher call,
                BooleanSupplier usable,
                @Nullable TransactionExecution unsynchronized) {
            this.open = open;
            this.call = call;
            this.usable = usable;
            this.unsynchronized = unsynchronized;
        }

        /**
         * Evictions come before the application's own callbacks, because those may tell others to read the new data.
         */
        @Override
        public int getOrder() {
            return HIGHEST_PRECEDENCE;
        }

        @Override
        public void suspend() {
            open.suspended();
            TransactionSynchronizationManager.unbindResourceIfPossible(SpringTransactions.this);
        }

        @Override
        public void resume() {
            TransactionSynchronizationManager.bindResource(SpringTransactions.this, open);
        }

        @Override
        public void savepointRollback(Object savepoint) {
            open.rollBackToSavepoint();
        }

        @Override
        public void afterCommit() {
            end(End.COMMITTED);
        }

        @Override
        public void afterCompletion(int status) {
            suspend();
            end(
                    switch (status) {
                        case STATUS_COMMITTED -> End.COMMITTED;
                        case STATUS_ROLLED_BACK -> End.ROLLED_BACK;
                        default -> End.UNKNOWN;
                    });
        }

        private void end(End end) {
            TransactionWatcher evicting = call;
            call = null;
            try {
                if (evicting != null) {
                    open.defer(evicting.transactionEnded(end == End.ROLLED_BACK));
                }
                open.end(end);
            } finally {
                top.set(notEnded(top.get()));
            }
        }
    }
}
