package io.stampede.core.load;

import io.stampede.core.cache.TypedCache;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The flights whose values wait for a commit, by transaction, in all of one application's caches. Other callers wait for such
 * a flight only briefly, and it then leaves its table. It stays here, so that its own transaction can go on using the value.
 *
 * <p>A transaction's flights change only inside the outer map's {@code compute}, and no other lock is taken there.
 */
final class UncommittedLoads {

    private record CacheKey(TypedCache typedCache, Object key) {}

    private final Map<TransactionRules, Map<CacheKey, Flight>> byTransaction = new ConcurrentHashMap<>();

    void add(TransactionRules transaction, TypedCache typedCache, List<Flight> flights) {
        byTransaction.compute(transaction, (unused, present) -> {
            Map<CacheKey, Flight> held = present == null ? new ConcurrentHashMap<>() : present;
            flights.forEach(flight -> held.put(new CacheKey(typedCache, flight.key()), flight));
            return held.isEmpty() ? null : held;
        });
    }

    void remove(TransactionRules transaction, TypedCache typedCache, List<Flight> flights) {
        byTransaction.computeIfPresent(transaction, (unused, held) -> {
            flights.forEach(flight -> held.remove(new CacheKey(typedCache, flight.key()), flight));
            return held.isEmpty() ? null : held;
        });
    }

    /** The transaction's latest load of the key, which may have been evicted or have expired since. */
    @Nullable
    Flight find(TransactionRules transaction, TypedCache typedCache, Object key) {
        Map<CacheKey, Flight> held = transaction.publishesAtCommit() ? byTransaction.get(transaction) : null;
        return held == null ? null : held.get(new CacheKey(typedCache, key));
    }
}
