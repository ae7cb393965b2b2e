package io.stampede.transaction;

import io.stampede.engine.Transaction;
import io.stampede.store.Address;
import org.springframework.transaction.NoTransactionException;
import org.springframework.transaction.interceptor.TransactionAspectSupport;

/**
 * A transaction that the cached method's own {@code @Transactional} has begun around the cache. It ends when the call
 * returns, so the caller gets detached entities in any case, and a copy from the cache is as good as a managed one.
 */
record OwnTransaction(OpenTransaction open) implements Transaction {

    /** Treats the transaction as the method's own if the innermost {@code @Transactional} began it and did not join it. */
    static Transaction ifNew(OpenTransaction open) {
        try {
            return TransactionAspectSupport.currentTransactionStatus().isNewTransaction()
                    ? new OwnTransaction(open)
                    : open;
        } catch (NoTransactionException begunInCode) {
            return open;
        }
    }

    @Override
    public long began() {
        return open.began();
    }

    @Override
    public boolean writes() {
        return open.writes();
    }

    @Override
    public boolean isRollbackOnly() {
        return open.isRollbackOnly();
    }

    @Override
    public boolean bypassesAny() {
        return open.bypassesAny();
    }

    @Override
    public boolean bypasses(String cache, Address address) {
        return open.bypasses(cache, address);
    }

    @Override
    public void whenDecided(Action action) {
        open.whenDecided(action);
    }
}
