package io.stampede.spring.transaction;

import io.stampede.core.cache.Transaction;
import io.stampede.core.store.Address;
import org.springframework.transaction.NoTransactionException;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.interceptor.TransactionAspectSupport;

/**
 * A transaction that the cached method's own {@code @Transactional} has begun or joined around the cache. One that it has
 * begun ends when the call returns. So the caller gets detached entities in any case, and a copy from the cache is as good
 * as a managed one. Nor does its rollback concern the caller.
 *
 * @param status that of the method's own {@code @Transactional}, which only the {@code caller} thread may use
 */
record OwnTransaction(OpenTransaction open, TransactionStatus status, Thread caller) implements Transaction {

    static Transaction of(OpenTransaction open) {
        try {
            return new OwnTransaction(
                    open, TransactionAspectSupport.currentTransactionStatus(), Thread.currentThread());
        } catch (NoTransactionException begunInCode) {
            return open;
        }
    }

    @Override
    public boolean acceptsEveryCopy() {
        return status.isNewTransaction() || open.acceptsEveryCopy();
    }

    @Override
    public boolean acceptsCopy(Object value) {
        return status.isNewTransaction() || open.acceptsCopy(value);
    }

    @Override
    public Transaction underlying() {
        return open;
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
        return !status.isNewTransaction()
                && (open.isRollbackOnly()
                        || (Thread.currentThread().equals(caller) && !status.isCompleted() && status.isRollbackOnly()));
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
    public void whenDecided(EndListener action) {
        open.whenDecided(action);
    }
}
