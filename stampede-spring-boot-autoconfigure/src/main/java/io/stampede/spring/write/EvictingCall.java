package io.stampede.spring.write;

import io.stampede.core.cache.CacheWrite;
import io.stampede.core.cache.OpenTransactions;
import io.stampede.core.cache.Writes;
import io.stampede.spring.transaction.TransactionWatcher;
import io.stampede.spring.transaction.Transactions;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One call of a {@code @StampedeEvict} method, which watches its thread's transactions while the method runs. It
 * tells {@link Writes} what is due when one of them ends, and when the method does. Only the calling thread uses it.
 *
 * <p>Any write transaction that begins during the call may hold the method's write, so each of them evicts at its commit,
 * before the application's after-commit callbacks. The method may also write after the last of them, or in none, so the
 * call evicts again when it ends. That is left out only if the method is itself the transaction.
 *
 * <p>If Stampede's advice runs inside the method's own {@code @Transactional}, that transaction is already open when the
 * call begins. It is then simply the enclosing transaction, just as a caller's is.
 */
final class EvictingCall implements TransactionWatcher, AutoCloseable {

    private final Transactions transactions;
    private final @Nullable TransactionWatcher outer;
    private final CallEvictions evictions;
    private final Writes writes;
    private final OpenTransactions open;

    /** Whether the method's whole body runs in a write transaction that begins and ends within this call. */
    private final boolean isTransaction;

    private boolean triedToBegin;
    private boolean mayHaveCommitted;

    /** What the last write transaction evicted when it ended. It is empty if that one rolled back. */
    private List<CacheWrite> lastEvicted = List.of();

    /** An expression may call a transactional bean, whose commit must not evaluate the expression again. */
    private boolean evaluating;

    /** @param transactional whether the method starts a write transaction when it is called outside one */
    EvictingCall(CallEvictions evictions, boolean transactional, Transactions transactions) {
        this.evictions = evictions;
        this.transactions = transactions;
        writes = transactions.writes();
        open = transactions.open();
        isTransaction = transactional && open.isEmpty();
        outer = transactions.watcher();
        transactions.setWatcher(this);
    }

    @Override
    public void transactionAttempted() {
        triedToBegin = true;
    }

    /** Outer calls evict at that commit too. */
    @Override
    public List<CacheWrite> transactionEnded(boolean rolledBack) {
        if (evaluating) {
            return List.of();
        }
        evaluating = true;
        try {
            mayHaveCommitted |= !rolledBack;
            lastEvicted = rolledBack ? List.of() : evictions.knownSoFar();
            return outer == null ? lastEvicted : concat(lastEvicted, outer.transactionEnded(rolledBack));
        } finally {
            evaluating = false;
        }
    }

    /** Whether a write transaction that began during the call has committed, or may have. */
    boolean mayHaveCommitted() {
        return mayHaveCommitted;
    }

    /** Evicts for a method that has returned. Call it after {@link #close}. */
    void returned(@Nullable Object result) {
        List<CacheWrite> due = evictions.forResult(result);
        if (isTransaction) {
            due.removeAll(new HashSet<>(lastEvicted));
        }
        writes.apply(due, open).join();
    }

    /**
     * Evicts for a method that has thrown, since it may have written first. Call it after {@link #close}. Covering an
     * unknown result can empty whole caches, so that is done only for a transaction that commits.
     */
    void threw() {
        writes.evictAtCommitsOfWriter(evictions::forAnyResult, open);
        List<CacheWrite> known = evictions.knownSoFar();
        List<CacheWrite> due = concat(
                isTransaction && triedToBegin ? List.of() : known,
                mayHaveCommitted ? evictions.forAnyResult() : List.of());
        writes.apply(due, open).join();
    }

    private static List<CacheWrite> concat(List<CacheWrite> first, List<CacheWrite> second) {
        List<CacheWrite> all = new ArrayList<>(first);
        all.addAll(second);
        return all;
    }

    /** The method has ended, so transactions that begin from now on are not this call's. */
    @Override
    public void close() {
        transactions.setWatcher(outer);
    }
}
