package io.stampede.spring.transaction;

import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The JPA persistence contexts that are open on the calling thread. A context hands a load the entities that it already
 * holds, so the load may see changes that were never saved, or a row as it was before an eviction. With open-in-view a
 * context outlives its transactions, so the rules for transactions do not cover this.
 */
public interface PersistenceContexts {

    /** For an application without JPA. */
    PersistenceContexts NONE = new PersistenceContexts() {};

    /** Whether the application has any {@code EntityManagerFactory}. */
    default boolean inUse() {
        return false;
    }

    /** Notes that this thread has just begun a transaction, whose manager may have opened a context for it. */
    default void transactionBegan() {}

    /** The names of the query filters in which these contexts may differ from one that another thread would open. */
    default Set<String> ownFilters() {
        return Set.of();
    }

    /** When the oldest of the contexts that hold entities first read, on Stampede's clock. Null if none holds any. */
    default @Nullable Long firstRead() {
        return null;
    }

    /**
     * Whether a context holds entities that were not read on this thread through the connection that it has now. They may
     * be from an earlier connection, or from a second-level cache.
     */
    default boolean holdUntracedEntities() {
        return false;
    }

    /** Whether any of the contexts holds a database connection. With open-in-view it keeps one between transactions. */
    default boolean holdConnection() {
        return false;
    }

    /** Whether any entity differs from what its context last read or wrote. Asking changes nothing in the context. */
    default boolean haveUnsavedChanges() {
        return false;
    }

    /** Whether the value is or holds something whose changes a persistence context would write to the database. */
    default boolean holdsEntities(Object value) {
        return false;
    }

    /** Tests whether a value holds one of the entities that the contexts manage now. Any thread may use the test. */
    default Predicate<Object> holdsManagedEntities() {
        return value -> false;
    }
}
