package io.stampede.monitor.advice;

import io.stampede.core.cache.NamedCache;
import io.stampede.core.policy.Setting;
import io.stampede.core.store.Count;
import io.stampede.monitor.advice.Recommendation.Code;
import io.stampede.monitor.changes.ChangeHistory;
import io.stampede.monitor.changes.ChangeHistory.Changes;
import io.stampede.monitor.stats.RecentCounts;
import io.stampede.monitor.stats.Units;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** Advice from what refreshes have found: values that change with no eviction, and values that hardly change at all. */
final class ChangeAdvice {

    /** Forgotten evictions may be rare, so their advice outlasts the minute that other advice looks at. */
    private static final long REMEMBERED = Duration.ofHours(1).toNanos();

    private static final int NAMED_FIELDS = 10;

    /** Fewer unchanged refreshes in a minute cannot show that under one in a hundred finds a change. */
    private static final int MIN_UNCHANGED = 100;

    /** A cache is busy if keeping its keys fresh takes this many loads a second, and most reads do not miss. */
    private static final double BUSY_LOADS = 5;

    private static final long LONGEST_ADVISED_TTL = Duration.ofHours(1).toNanos();

    private final RecentCounts recent;
    private final ChangeHistory history;
    private final NamedCache cache;
    private final Function<Object, String> keyNames;

    /** @param keyNames shows a key as the reader of the advice may see it */
    ChangeAdvice(RecentCounts recent, ChangeHistory history, Function<Object, String> keyNames) {
        this.recent = recent;
        this.history = history;
        this.keyNames = keyNames;
        cache = recent.cache();
    }

    /** A longer ttl would make a forgotten eviction worse, so it is not advised beside one. */
    Stream<Recommendation> all() {
        return withoutEviction().or(this::rarelyChanging).stream();
    }

    private Optional<Recommendation> withoutEviction() {
        Changes changes = history.since(recent.now() - REMEMBERED);
        if (!cache.hasEvictions() || changes.fields().isEmpty()) {
            return Optional.empty();
        }
        long changed = cache.counts().get(Count.REFRESH_CHANGED);
        long refreshes = changed
                + cache.counts().get(Count.REFRESH_UNCHANGED)
                + cache.counts().get(Count.REFRESH_INCONCLUSIVE);
        List<String> fields = changes.fields().stream().limit(NAMED_FIELDS).toList();
        boolean canWatchTables =
                cache.tables().hasDataSource() && !cache.policy().evictOnWrite();
        return Optional.of(new Recommendation(
                Code.CHANGED_WITHOUT_EVICTION,
                changed + " of " + refreshes + " refreshes found a changed value that nothing had evicted. Callers may"
                        + " have had an old value for up to " + Units.readable((double) changes.longestServed())
                        + ". What differed: " + String.join(", ", fields) + ". Find the write that does not evict."
                        + (canWatchTables ? " If it is this application's SQL, evict-on-write evicts for it." : ""),
                Map.of(
                        "changed",
                        changed,
                        "refreshes",
                        refreshes,
                        "share",
                        (double) changed / (double) refreshes,
                        "longestOldValueMillis",
                        Units.millis((double) changes.longestServed())),
                canWatchTables ? Setting.EVICT_ON_WRITE.of(cache.name()) : null,
                canWatchTables ? "true" : null,
                changes.keys().stream().map(keyNames).toList(),
                fields));
    }

    private Optional<Recommendation> rarelyChanging() {
        long unchanged = recent.get(Count.REFRESH_UNCHANGED);
        long others = recent.get(Count.REFRESH_CHANGED, Count.REFRESH_INCONCLUSIVE) + history.suspects();
        boolean rare = others * 100 <= unchanged
                && cache.counts().get(Count.REFRESH_CHANGED) * 100
                        <= cache.counts().get(Count.REFRESH_UNCHANGED);
        long ttl = cache.policy().ttl().toNanos();
        double busyBelow = (double) cache.keys() / BUSY_LOADS * Units.SECOND;
        boolean busy = ttl <= busyBelow && 2 * recent.get(Count.MISS) < recent.requests();
        if (unchanged < MIN_UNCHANGED || !rare || !busy || 2 * ttl > LONGEST_ADVISED_TTL) {
            return Optional.empty();
        }
        // At this ttl the cache is not busy any more, so the advice does not come back and ask for a longer one.
        double longer = Math.min((double) LONGEST_ADVISED_TTL, Math.max(4.0 * ttl, 2 * busyBelow));
        long saved = Math.round(unchanged * (1 - ttl / longer));
        return Optional.of(new Recommendation(
                Code.VALUES_RARELY_CHANGE,
                unchanged + " of " + (unchanged + others) + " refreshes in the last minute loaded the same value again."
                        + " A ttl of " + Units.atLeast(longer) + " would have saved up to " + saved + " of those loads."
                        + " Lengthen it, if callers can bear a value that old when one does change.",
                Map.of(
                        "unchanged",
                        unchanged,
                        "refreshes",
                        unchanged + others,
                        "loadsSaved",
                        saved,
                        "ttlMillis",
                        cache.policy().ttl().toMillis()),
                Setting.TTL.of(cache.name()),
                Units.atLeast(longer)));
    }
}
