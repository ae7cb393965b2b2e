package io.stampede.monitor.advice;

import io.stampede.core.cache.NamedCache;
import io.stampede.core.cache.TableStats;
import io.stampede.core.store.Count;
import io.stampede.monitor.advice.Recommendation.Code;
import io.stampede.monitor.stats.RecentCounts;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Advice on a cache with {@code evict-on-write} that is evicted more often than it need be, or than pays. */
final class TableAdvice {

    /** With fewer evictions in a minute, the misses have some other cause. */
    private static final int MANY_EVICTIONS = 20;

    private TableAdvice() {}

    static Stream<Recommendation> of(RecentCounts recent) {
        return Stream.concat(writtenOften(recent).stream(), unknown(recent.cache()).stream());
    }

    private static Optional<Recommendation> writtenOften(RecentCounts recent) {
        long evictions = recent.get(Count.EVICTED_BY_WRITE);
        long misses = recent.get(Count.MISS);
        List<TableStats.Table> tables = recent.cache().tables().tables();
        if (evictions < MANY_EVICTIONS || 2 * misses <= recent.requests() || tables.isEmpty()) {
            return Optional.empty();
        }
        return Optional.of(new Recommendation(
                Code.TABLE_WRITTEN_OFTEN,
                "Commits evicted this cache " + evictions + " times in the last minute, and " + misses + " of "
                        + recent.requests() + " reads missed. The table that evicts it most is "
                        + tables.get(0).name() + ". Evict single keys with @StampedeEvict in place of evict-on-write,"
                        + " or read that table outside the cached method.",
                Map.of("evictions", evictions, "misses", misses, "requests", recent.requests())));
    }

    private static Optional<Recommendation> unknown(NamedCache cache) {
        return Optional.ofNullable(cache.tables().doubt())
                .map(doubt -> new Recommendation(
                        Code.TABLES_UNKNOWN,
                        doubt + " Such an entry is evicted by a write of any table, and by nothing else that changes."
                                + " Read the tables with plain SQL on the method's own thread, or use @StampedeEvict.",
                        Map.of()));
    }
}
