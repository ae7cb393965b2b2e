package io.stampede.core.cache;

import io.stampede.core.concurrent.Time;
import io.stampede.core.store.Address;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The transaction that a caller is in. {@code TransactionRules} says what follows from it for the read path. */
public interface Transaction {

    /** When it began, on the clock of {@link Time}. Its loads may read a snapshot as old as this. */
    long began();

    /** Whether its loads may see data that it has not committed. */
    boolean writes();

    /** Whether it can no longer commit. It is false on any thread but the transaction's own. */
    default boolean isRollbackOnly() {
        return false;
    }

    /** Whether {@link #bypasses} could be true of any entry, so that a plain hit is not safe. */
    boolean bypassesAny();

    /** Whether the transaction must call the method instead of using this entry, as when it has evicted the entry. */
    boolean bypasses(String cache, Address address);

    /**
     * Whether the transaction can use a value that it has not just loaded. It cannot use a copy of a JPA entity, because
     * its changes to the copy would not be written. A {@code CopyOnRead} may stand for the values that it makes.
     */
    default boolean acceptsCopy(Object value) {
        return true;
    }

    /** Whether {@link #acceptsCopy} is true of every value, so that nobody need make a copy in order to ask. */
    default boolean acceptsEveryCopy() {
        return true;
    }

    /**
     * Runs an action once it is known whether what the transaction has written so far is committed. May be called from
     * any thread, and after the end.
     */
    void whenDecided(EndListener action);

    /** The same object for all calls in one transaction, even if each has its own view of it. */
    default Transaction underlying() {
        return this;
    }

    /** The earlier of the transaction's start and another time. Either may be absent. */
    static @Nullable Long earliest(@Nullable Transaction transaction, @Nullable Long time) {
        if (transaction == null) {
            return time;
        }
        return time == null ? transaction.began() : Math.min(time, transaction.began());
    }

    /** What waits for a transaction's end. */
    @FunctionalInterface
    interface EndListener {

        /** The commit waits for the future. */
        CompletableFuture<?> decided(boolean committed);
    }
}
