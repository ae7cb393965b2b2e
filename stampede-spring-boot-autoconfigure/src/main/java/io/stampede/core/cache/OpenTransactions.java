package io.stampede.core.cache;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The transactions that were open on a caller's thread at one moment. Any of them may hold the change to the database that
 * an eviction is for, and nothing tells which.
 *
 * @param current the innermost one that the caller's statements can take part in
 * @param synchronizing whether Spring ties the caller's work to {@code current}. It does not if that is a message broker's
 *     transaction, for example, and the database may then have committed the change already.
 * @param others the remaining ones that can write, including those that are suspended
 */
public record OpenTransactions(@Nullable Transaction current, boolean synchronizing, List<Transaction> others) {

    public static final OpenTransactions NONE = new OpenTransactions(null, false, List.of());
}
