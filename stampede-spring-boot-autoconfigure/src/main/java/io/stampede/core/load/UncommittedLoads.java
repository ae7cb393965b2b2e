package io.stampede.core.load;

import io.stampede.core.cache.Transaction;
import io.stampede.core.cache.TypedCache;
import io.stampede.core.load.LoadPublisher.LoadResult;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The flights whose values wait for a commit, by transaction, in all of one application's caches. Other callers wait for such
 * a flight only briefly, and it then leaves its table. It stays here, so that its own transaction can go on using the value.
 *
 * <p>A transaction's flights change only inside the outer map's {@code compute}, and flights are released outside it.
 */
final class UncommittedLoads {

    private record CacheKey(TypedCache typedCache, Object key) {}

    private record HeldLoad(LoadResult result, Runnable release) {}

    private final Map<Transaction, Map<CacheKey, HeldLoad>> byTransaction = new ConcurrentHashMap<>();

    /** @param release finishes the flights of all these results, so that other callers load their keys */
    void add(Transaction transaction, TypedCache typedCache, List<LoadResult> results, Runnable release) {
        byTransaction.compute(transaction, (unused, present) -> {
            Map<CacheKey, HeldLoad> held = present == null ? new ConcurrentHashMap<>() : present;
            results.forEach(
                    each -> held.put(new CacheKey(typedCache, each.flight().key()), new HeldLoad(each, release)));
            return held.isEmpty() ? null : held;
        });
    }

    void remove(Transaction transaction, TypedCache typedCache, List<Flight> flights) {
        byTransaction.computeIfPresent(transaction, (unused, held) -> {
            for (Flight flight : flights) {
                held.computeIfPresent(
                        new CacheKey(typedCache, flight.key()),
                        (key, load) -> load.result.flight() == flight ? null : load);
            }
            return held.isEmpty() ? null : held;
        });
    }

    /** The transaction's latest load of the key, which may have been evicted or have expired since. */
    @Nullable
    LoadResult find(TransactionRules transaction, TypedCache typedCache, Object key) {
        HeldLoad load = heldBy(transaction).get(new CacheKey(typedCache, key));
        return load == null || !load.result.mayBeStored() ? null : load.result;
    }

    /**
     * Lets nobody wait for this transaction's commit any longer, because it is about to wait itself. Two transactions that need
     * each other's keys would otherwise both stand still, on one node or on two.
     */
    void release(TransactionRules transaction) {
        for (HeldLoad load : heldBy(transaction).values()) {
            if (load.result.flight().state() == Flight.FlightState.AWAITING_COMMIT) {
                load.release.run();
            }
        }
    }

    private Map<CacheKey, HeldLoad> heldBy(TransactionRules transaction) {
        return transaction.publishesAtCommit()
                ? byTransaction.getOrDefault(transaction.underlying(), Map.of())
                : Map.of();
    }
}
