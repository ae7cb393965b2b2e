package io.stampede.spring.transaction;

import io.stampede.spring.transaction.OpenTransaction.End;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;

/** Passes on when each transaction of one manager begins and ends. */
record ManagerListener(Object manager, Transactions transactions, Usage usage) implements TransactionExecutionListener {

    @Override
    public void afterBegin(TransactionExecution transaction, @Nullable Throwable failure) {
        if (!usage.isPossible()) {
            return;
        }
        TransactionWatcher call = transactions.watcher();
        if (call != null) {
            call.transactionAttempted();
        }
        if (failure == null) {
            transactions.contexts().transactionBegan();
            transactions.spring().began(manager, transaction, call);
        }
    }

    @Override
    public void afterCommit(TransactionExecution transaction, @Nullable Throwable failure) {
        transactions.spring().ended(transaction, failure == null ? End.COMMITTED : End.UNKNOWN);
    }

    @Override
    public void afterRollback(TransactionExecution transaction, @Nullable Throwable failure) {
        transactions.spring().ended(transaction, failure == null ? End.ROLLED_BACK : End.UNKNOWN);
    }
}
