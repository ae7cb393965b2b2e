package io.stampede.transaction;

import io.stampede.engine.Caches;
import io.stampede.store.Store;
import io.stampede.transaction.OpenTransaction.End;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Binds an {@link OpenTransaction} to each of Spring's thread-bound transactions. */
final class SpringTransactions {

    private final Caches caches;
    private final AtomicInteger bypassing;
    private final PersistenceContexts contexts;

    SpringTransactions(Caches caches, AtomicInteger bypassing, PersistenceContexts contexts) {
        this.caches = caches;
        this.bypassing = bypassing;
        this.contexts = contexts;
    }

    @Nullable
    OpenTransaction current() {
        if (!TransactionSynchronizationManager.isActualTransactionActive()) {
            return null;
        }
        if (TransactionSynchronizationManager.getResource(this) instanceof OpenTransaction open) {
            return open;
        }
        if (TransactionSynchronizationManager.isSynchronizationActive()) {
            // Its manager tells us nothing, so any failure in it may have marked it for rollback.
            return bind(Store.UNKNOWN_START, null, () -> true);
        }
        // The caller is an after-completion callback. The transaction's connection and persistence context are still
        // bound, and may hold data that was rolled back, so nothing that is loaded here may be shared.
        return OpenTransaction.alreadyEnded(caches, bypassing);
    }

    boolean afterCommit(Runnable action) {
        boolean active = TransactionSynchronizationManager.isSynchronizationActive();
        if (active) {
            TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                @Override
                public void afterCommit() {
                    action.run();
                }
            });
        }
        return active;
    }

    /** @param call the innermost evicting method that is running on this thread, if there is one */
    void afterBegin(@Nullable EvictingCall call, BooleanSupplier rollbackOnly) {
        if (TransactionSynchronizationManager.isActualTransactionActive()
                && TransactionSynchronizationManager.isSynchronizationActive()
                && !TransactionSynchronizationManager.hasResource(this)) {
            bind(caches.time().now(), call, rollbackOnly);
        }
    }

    private OpenTransaction bind(long began, @Nullable EvictingCall call, BooleanSupplier rollbackOnly) {
        Integer isolation = TransactionSynchronizationManager.getCurrentTransactionIsolationLevel();
        boolean writes = !TransactionSynchronizationManager.isCurrentTransactionReadOnly();
        boolean readsUncommitted = isolation != null && isolation == TransactionDefinition.ISOLATION_READ_UNCOMMITTED;
        OpenTransaction open = new OpenTransaction(caches, bypassing, contexts, began, writes, readsUncommitted);
        open.watchRollbackOnly(rollbackOnly);
        TransactionSynchronizationManager.registerSynchronization(new Synchronization(open, writes ? call : null));
        TransactionSynchronizationManager.bindResource(this, open);
        return open;
    }

    private final class Synchronization implements TransactionSynchronization {

        private final OpenTransaction open;

        /** The evicting method during which this write transaction began. It is null once it has been told the end. */
        private @Nullable EvictingCall call;

        Synchronization(OpenTransaction open, @Nullable EvictingCall call) {
            this.call = call;
            this.open = open;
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
            EvictingCall evicting = call;
            call = null;
            if (evicting != null) {
                open.defer(evicting.transactionEnded(end));
            }
            open.end(end);
        }
    }
}
