package io.stampede.core.cache;

import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The transactions that were open on a caller's thread at one moment. Any of them may hold the change to the database that
 * an eviction is for, and nothing tells which. A caller only passes this on to {@link Writes}.
 */
public final class OpenTransactions {

    public static final OpenTransactions NONE = new OpenTransactions(null, false, List.of(), null);

    final @Nullable DeferringTransaction current;
    final boolean synchronizing;
    final List<DeferringTransaction> others;
    final @Nullable Executor afterCommit;
    private final int suspensions;

    /**
     * @param current the innermost one that the caller's statements can take part in
     * @param synchronizing whether Spring ties the caller's work to {@code current}. It does not if that is a message
     *     broker's transaction, for example, and the database may then have committed the change already.
     * @param others the remaining ones that can write, including those that are suspended
     * @param afterCommit makes a task one of the thread's after-commit callbacks. It is null if Spring takes none.
     */
    public OpenTransactions(
            @Nullable DeferringTransaction current,
            boolean synchronizing,
            List<DeferringTransaction> others,
            @Nullable Executor afterCommit) {
        this.current = current;
        this.synchronizing = synchronizing;
        this.others = others;
        this.afterCommit = afterCommit;
        suspensions = current == null ? 0 : current.suspensions();
    }

    public boolean isEmpty() {
        return current == null && others.isEmpty();
    }

    boolean wasSuspendedSince() {
        return current != null && current.suspensions() != suspensions;
    }

    void forEach(Consumer<DeferringTransaction> action) {
        if (current != null) {
            action.accept(current);
        }
        others.forEach(action);
    }
}
