package io.stampede.core.cache;

import java.util.List;
import java.util.Set;

/** A transaction as {@link Writes} sees it, which alone uses these methods: one that holds writes until it commits. */
public interface DeferringTransaction extends Transaction {

    /** Keeps writes for the commit, and returns false if it cannot, as when it has ended. */
    boolean defer(List<CacheWrite> writes);

    /** Keeps the entries of these groups from the transaction, as if it had evicted them. Its commit does not evict them. */
    void bypass(Set<String> groups);

    /** Runs an action at the end, unless that is a rollback. It replaces an earlier one for the same subject. */
    void atCommit(Object subject, Runnable action);

    boolean actsAtCommit(Object subject);

    /** Whether another manager's write transaction is open around it, so that its own commit is not the last. */
    boolean isInsideWriteTransaction();

    /** How often it has been suspended so far, as by {@code REQUIRES_NEW}. */
    int suspensions();
}
