package io.stampede.spring.transaction;

import io.stampede.core.cache.Transaction;
import io.stampede.core.store.Address;
import io.stampede.core.store.Store;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.reactive.TransactionContext;
import org.springframework.transaction.reactive.TransactionSynchronization;
import org.springframework.transaction.reactive.TransactionSynchronizationManager;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/** Supports reactive transactions. A subscriber in one bypasses the cache, and its evictions wait for the commit. */
public final class ReactiveTransactions {

    private static final Transaction BYPASSING = new Transaction() {
        @Override
        public long began() {
            return Store.UNKNOWN_START;
        }

        @Override
        public boolean writes() {
            return true;
        }

        @Override
        public boolean bypassesAny() {
            return true;
        }

        @Override
        public boolean bypasses(String cache, Address address) {
            return true;
        }

        @Override
        public void whenDecided(EndListener action) {
            action.decided(false);
        }
    };

    private ReactiveTransactions() {}

    public static @Nullable Transaction current(ContextView subscriber) {
        return manager(subscriber) == null ? null : BYPASSING;
    }

    /**
     * Runs the action when the subscriber's transaction ends. It does so after a rollback too, because the write may have
     * been committed by a transaction of its own. Returns false, and does nothing, if the subscriber has no transaction.
     */
    public static boolean defer(ContextView subscriber, Mono<Void> action) {
        TransactionSynchronizationManager manager = manager(subscriber);
        if (manager == null || !manager.isSynchronizationActive()) {
            return false;
        }
        manager.registerSynchronization(new TransactionSynchronization() {
            @Override
            public Mono<Void> afterCompletion(int status) {
                return action;
            }
        });
        return true;
    }

    private static @Nullable TransactionSynchronizationManager manager(ContextView subscriber) {
        return subscriber
                .<TransactionContext>getOrEmpty(TransactionContext.class)
                .map(TransactionSynchronizationManager::new)
                .filter(TransactionSynchronizationManager::isActualTransactionActive)
                .orElse(null);
    }
}
