package io.stampede.core.load;

import io.stampede.core.cache.Transaction;
import io.stampede.core.load.Outcome.Failed;
import io.stampede.core.load.Outcome.FailedInTransaction;
import io.stampede.core.load.Outcome.Loaded;
import io.stampede.core.store.Address;
import io.stampede.objects.copy.CopyOnRead;
import java.time.Duration;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Every way in which a caller's transaction changes the read path. A caller outside a transaction has {@link #NONE}, so
 * the rest of the read path never asks whether there is one.
 *
 * <p>The rules guard against three hazards. A transaction may read data that it has not committed. It may read a snapshot
 * that is older than an eviction. And it holds a pooled connection, which the load that it waits for may need.
 *
 * @param holdsConnection true in a transaction, and for a caller whose persistence context keeps a connection outside one
 */
record TransactionRules(@Nullable Transaction transaction, boolean holdsConnection) {

    static final TransactionRules NONE = new TransactionRules(null, false);

    /** How long joiners wait for a commit, and how long a transaction waits for a load that may need its connection. */
    static final long LONGEST_WAIT = Duration.ofSeconds(1).toNanos();

    boolean isActive() {
        return transaction != null;
    }

    /** Whether the caller must load this key for themselves, as when their transaction has evicted it. */
    boolean bypasses(String cache, Address address) {
        return transaction != null && transaction.bypasses(cache, address);
    }

    /** Whether the flight waits for a commit with a value that the caller would refuse, so that waiting is useless. */
    boolean refusesUncommittedValue(Flight flight) {
        Loaded loaded = flight.uncommitted();
        return loaded != null
                && transaction != null
                && !transaction.acceptsEveryCopy()
                && !acceptsCopy(CopyOnRead.open(loaded.content()));
    }

    /** Whether the caller may be given this value from the cache or from another load. If not, they call the method. */
    boolean acceptsCopy(@Nullable Object value) {
        return transaction == null || value == null || transaction.acceptsCopy(value);
    }

    /**
     * How old the data that a load reads may be, or null if it is current. The store refuses a ticket if the key may have
     * been evicted since.
     */
    @Nullable
    Long snapshotTime(@Nullable Long persistenceContextsFirstRead) {
        return Transaction.earliest(transaction, persistenceContextsFirstRead);
    }

    /** Whether a value that is loaded here may hold uncommitted data, and so must be kept from others until the commit. */
    boolean publishesAtCommit() {
        return transaction != null && transaction.writes();
    }

    /** See {@link Transaction#underlying}. It is only for a caller who has a transaction. */
    Transaction underlying() {
        return Objects.requireNonNull(transaction).underlying();
    }

    private boolean hasTransactionOf(Flight flight) {
        TransactionRules leaders = flight.group.transaction;
        return isActive() && leaders.isActive() && underlying().equals(leaders.underlying());
    }

    /** A refresh whose result would wait for a commit is better left to another caller, while the value is still fresh. */
    boolean mayRefreshEarly() {
        return !publishesAtCommit();
    }

    /**
     * Whether the caller must start a load of their own beside this flight, because waiting for it could deadlock.
     *
     * @param blocked the loads on this node that are waiting for a connection
     * @param hasWaited whether the caller has already waited for this key
     */
    boolean overtakes(Flight flight, long now, Set<LoadContext> blocked, boolean hasWaited) {
        if (flight.uncommitted() != null) {
            // The flight's transaction is the caller's, or one that this thread has suspended. It cannot commit until
            // this call has returned.
            return hasTransactionOf(flight) || flight.leader == Thread.currentThread();
        }
        if (!holdsConnection) {
            return false;
        }
        if (flight.state() == Flight.FlightState.FOLLOWING) {
            // The other node's load may wait for a connection whose holder waits for a load that is blocked here.
            return hasWaited && !blocked.isEmpty();
        }
        if (flight.group.transaction.holdsConnection) {
            return false;
        }
        // A flight that has no load yet may need a blocked load's permit. A slow load may be blocked where we cannot
        // see.
        LoadContext load = flight.load();
        return load == null ? !blocked.isEmpty() : blocked.contains(load) || flight.hasRunFor(LONGEST_WAIT, now);
    }

    /** The value that this same transaction has already loaded in that flight and not yet committed, if there is one. */
    @Nullable
    Loaded ownUncommittedValue(Flight flight) {
        return hasTransactionOf(flight) ? flight.uncommitted() : null;
    }

    /**
     * Whether a load under these rules reads the data as it is when the load starts. Such a load is new enough for every
     * caller who came before it started. A load in a transaction is not: it may read the transaction's older snapshot.
     */
    boolean readsCurrentData() {
        return transaction == null;
    }

    /**
     * Whether the transaction can no longer commit. If a failed load has caused that, an old value would let the caller
     * go on, only for the commit to fail without naming the cause.
     */
    boolean isRollbackOnly() {
        return transaction != null && transaction.isRollbackOnly();
    }

    /** A load in a transaction that can write may have failed on uncommitted data, so its joiners try once more. */
    Outcome failureForJoiners(Failed failed) {
        return publishesAtCommit() ? new FailedInTransaction(failed) : failed;
    }
}
