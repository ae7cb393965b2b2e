package io.stampede.spring.transaction;

import io.stampede.core.cache.CacheWrite;
import io.stampede.core.cache.OpenTransactions;
import io.stampede.core.cache.Writes;
import io.stampede.spring.transaction.OpenTransaction.End;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One call of a {@code @StampedeEvict} method, kept in a thread local while the method runs. It decides when the call
 * evicts. Only the calling thread uses it.
 *
 * <p>Any write transaction that begins during the call may hold the method's write, so each of them evicts at its commit,
 * before the application's after-commit callbacks. The method may also write after the last of them, or in none, so the
 * call evicts again when it ends. That is left out only if the method is itself the transaction.
 *
 * <p>If Stampede's advice runs inside the method's own {@code @Transactional}, that transaction is already open when the
 * call begins. It is then simply the enclosing transaction, just as a caller's is.
 */
public final class EvictingCall implements AutoCloseable {

    /** Works out what the call evicts. */
    public interface Rules {

        /** The evictions that need no result. It throws if an expression fails. */
        List<CacheWrite> known();

        /** The evictions that can be worked out by now, from the arguments and any result. It never throws. */
        List<CacheWrite> knownSoFar();

        /** The evictions that need the result. */
        List<CacheWrite> forResult(@Nullable Object result);

        /** Evictions that cover every possible result. It is empty if {@link #knownSoFar} has the result. */
        List<CacheWrite> forAnyResult();
    }

    private final ThreadLocal<@Nullable EvictingCall> current;
    private final @Nullable EvictingCall outer;
    private final Rules rules;
    private final Writes writes;
    private final OpenTransactions open;
    private final @Nullable OpenTransaction enclosing;
    private final int suspensions;

    /** Whether the method's whole body runs in a write transaction that begins and ends within this call. */
    private final boolean isTransaction;

    private boolean triedToBegin;
    private boolean mayHaveCommitted;

    /** What the last write transaction evicted when it ended. It is empty if that one rolled back. */
    private List<CacheWrite> lastEvicted = List.of();

    /** An expression may call a transactional bean, whose commit must not evaluate the expression again. */
    private boolean evaluating;

    /** @param transactional whether the method starts a write transaction when it is called outside one */
    EvictingCall(
            ThreadLocal<@Nullable EvictingCall> current,
            Rules rules,
            boolean transactional,
            Transactions transactions) {
        this.current = current;
        this.rules = rules;
        writes = transactions.writes();
        open = transactions.open();
        enclosing = transactions.current();
        isTransaction = transactional && enclosing == null && open.others().isEmpty();
        suspensions = enclosing == null ? 0 : enclosing.suspensions();
        outer = current.get();
        current.set(this);
    }

    /** A transaction has begun on this thread, or has failed to. */
    void transactionAttempted() {
        triedToBegin = true;
    }

    /** A write transaction that began during this call has ended. Returns what it evicts, for outer calls too. */
    List<CacheWrite> transactionEnded(End end) {
        if (evaluating) {
            return List.of();
        }
        evaluating = true;
        try {
            mayHaveCommitted |= end != End.ROLLED_BACK;
            lastEvicted = end == End.ROLLED_BACK ? List.of() : rules.knownSoFar();
            return outer == null ? lastEvicted : concat(lastEvicted, outer.transactionEnded(end));
        } finally {
            evaluating = false;
        }
    }

    /** Whether a write transaction that began during the call has committed, or may have. */
    public boolean mayHaveCommitted() {
        return mayHaveCommitted;
    }

    /** Evicts for a method that has returned. Call it after {@link #close}. */
    public void returned(@Nullable Object result) {
        List<CacheWrite> due = concat(rules.known(), rules.forResult(result));
        if (isTransaction) {
            due.removeAll(new HashSet<>(lastEvicted));
        }
        evict(due);
    }

    /**
     * Evicts for a method that has thrown, since it may have written first. Call it after {@link #close}. Covering an
     * unknown result can empty whole caches, so that is done only for a transaction that commits.
     */
    public void threw() {
        if (enclosing != null && enclosing.writes()) {
            writes.evictAtCommits(rules.forAnyResult(), open);
        }
        List<CacheWrite> known = rules.knownSoFar();
        evict(concat(
                isTransaction && triedToBegin ? List.of() : known,
                mayHaveCommitted ? rules.forAnyResult() : List.of()));
    }

    /**
     * Applies the evictions, or leaves them for the enclosing transactions. If the innermost was suspended during the
     * call, as by {@code REQUIRES_NEW}, the write may not depend on its commit, so they are applied now as well.
     */
    private void evict(List<CacheWrite> all) {
        boolean suspended = enclosing != null && enclosing.suspensions() != suspensions;
        (suspended ? writes.evictNowAndAtCommits(all, open) : writes.apply(all, open)).join();
    }

    private static List<CacheWrite> concat(List<CacheWrite> first, List<CacheWrite> second) {
        List<CacheWrite> all = new ArrayList<>(first);
        all.addAll(second);
        return all;
    }

    /** The method has ended, so transactions that begin from now on are not this call's. */
    @Override
    public void close() {
        current.set(outer);
    }
}
