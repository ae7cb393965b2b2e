package io.stampede.spring.transaction;

import io.stampede.core.cache.CacheWrite;
import java.util.List;

/** Hears of the transactions that begin on a thread while it is that thread's {@link Transactions#watcher}. */
public interface TransactionWatcher {

    /** A transaction has begun, or has failed to. */
    void transactionAttempted();

    /**
     * A write transaction has ended, and the application's after-commit callbacks have not run yet.
     *
     * @param rolledBack false if it has committed, or may have
     * @return the evictions to add to it
     */
    List<CacheWrite> transactionEnded(boolean rolledBack);
}
