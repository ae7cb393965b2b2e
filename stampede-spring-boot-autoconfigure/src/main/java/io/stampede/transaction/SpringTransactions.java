package io.stampede.transaction;

import io.stampede.engine.CacheWrite;
import io.stampede.engine.Caches;
import io.stampede.store.Store;
import io.stampede.transaction.OpenTransaction.End;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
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
            return bind(Store.UNKNOWN_START, List::of);
        }
        // The caller is an after-completion callback. The transaction's connection and persistence context are still
        // bound, and may hold data that was rolled back, so nothing that is loaded here may be shared.
        return OpenTransaction.alreadyEnded(caches, bypassing);
    }

    /** @param atCommit the evictions of the method whose transaction this is */
    void afterBegin(Supplier<List<CacheWrite>> atCommit) {
        if (TransactionSynchronizationManager.isActualTransactionActive()
                && TransactionSynchronizationManager.isSynchronizationActive()
                && !TransactionSynchronizationManager.hasResource(this)) {
            bind(caches.time().now(), atCommit);
        }
    }

    private OpenTransaction bind(long began, Supplier<List<CacheWrite>> atCommit) {
        Integer isolation = TransactionSynchronizationManager.getCurrentTransactionIsolationLevel();
        boolean writes = !TransactionSynchronizationManager.isCurrentTransactionReadOnly();
        boolean readsUncommitted = isolation != null && isolation == TransactionDefinition.ISOLATION_READ_UNCOMMITTED;
        OpenTransaction open = new OpenTransaction(caches, bypassing, contexts, began, writes, readsUncommitted);
        TransactionSynchronizationManager.registerSynchronization(new Synchronization(open, atCommit));
        TransactionSynchronizationManager.bindResource(this, open);
        return open;
    }

    private final class Synchronization implements TransactionSynchronization {

        private final OpenTransaction open;

        private final Supplier<List<CacheWrite>> atCommit;

        Synchronization(OpenTransaction open, Supplier<List<CacheWrite>> atCommit) {
            this.atCommit = atCommit;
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
            open.defer(atCommit.get());
            open.end(End.COMMITTED);
        }

        @Override
        public void afterCompletion(int status) {
            suspend();
            open.end(
                    switch (status) {
                        case STATUS_COMMITTED -> End.COMMITTED;
                        case STATUS_ROLLED_BACK -> End.ROLLED_BACK;
                        default -> End.UNKNOWN;
                    });
        }
    }
}
