package io.stampede.monitor.endpoint;

import io.stampede.Mode;
import io.stampede.core.cache.CacheStats;
import io.stampede.core.cache.NamedCache;
import io.stampede.core.policy.Policy;
import io.stampede.core.policy.Setting;
import io.stampede.core.store.Count;
import io.stampede.core.store.Counts;
import io.stampede.monitor.advice.Recommendation;
import io.stampede.monitor.fleet.Merged;
import io.stampede.monitor.fleet.Merged.Rule;
import io.stampede.monitor.stats.CacheScan;
import io.stampede.monitor.stats.Units;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.time.Duration;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What the endpoint shows of one cache on this node.
 *
 * @param herd the loads that would begin, with no protection, if all its keys expired at once
 * @param keys the keys that were asked for, or null in the list of all caches
 */
record CacheReport(
        @Merged(Rule.IDENTITY) String name,
        @Merged(Rule.SHARED) Mode mode,
        @Merged(Rule.FIRST) Map<String, Object> settings,
        List<String> methods,
        @Merged(Rule.SUM_UNLESS_SHARED) @InNodeRow long entries,
        @InNodeRow long hits,
        @InNodeRow long staleHits,
        @InNodeRow long misses,
        @InNodeRow long coalesced,
        @InNodeRow long rejected,
        @InNodeRow long loads,
        long earlyRefreshes,
        @InNodeRow long failures,
        long skippedRefreshes,
        long fencedWrites,
        long changedRefreshes,
        long unchangedRefreshes,
        long inconclusiveRefreshes,
        long hungLoads,
        long puts,
        @Merged(Rule.MEAN) double deltaMillis,
        @Merged(Rule.MEAN) double loadMillis,
        double jitterWindowMillis,
        @InNodeRow double readsPerSecond,
        double herd,
        EvictionCounts evictions,
        @Nullable List<TableReport> tables,
        BypassCounts bypasses,
        @InNodeRow long heapBytes,
        long nearCopyBytes,
        @Nullable Failure lastFailure,
        List<Recommendation> advice,
        @Nullable List<KeyReport> keys) {

    /** Marks a figure whose total over all caches is in each node's row of the fleet's report. */
    @Target(ElementType.RECORD_COMPONENT)
    @Retention(RetentionPolicy.RUNTIME)
    @interface InNodeRow {}

    record EvictionCounts(long key, long all, long tag, long expire, long size, long memory) {}

    /** A table that the cache's loads have read, and the commits that have evicted it. */
    record TableReport(@Merged(Rule.IDENTITY) String name, long evictions) {}

    record BypassCounts(long condition, long unless, long key, long transaction, long unstorable, long memory) {}

    /** The last failed load. The exception's message is left out, because it might quote a key or a value. */
    record Failure(String type, @Merged(Rule.LATEST) String time) {}

    /**
     * Each setting that has a value, under its name in camel case. A duration is in milliseconds, and its name ends in
     * {@code Millis}. The mode is left out, because it is a field of the report itself.
     */
    private static Map<String, Object> settingsOf(Policy policy) {
        Map<String, Object> settings = new LinkedHashMap<>();
        for (Setting setting : EnumSet.complementOf(EnumSet.of(Setting.MODE))) {
            String name = setting.camelCaseName();
            Object value = policy.find(setting);
            if (value instanceof Duration duration) {
                settings.put(name + "Millis", duration.toMillis());
            } else if (value instanceof Number || value instanceof Boolean) {
                settings.put(name, value);
            } else if (value != null) {
                settings.put(name, value.toString());
            }
        }
        return settings;
    }

    static CacheReport of(CacheScan scan, List<Recommendation> advice, @Nullable List<KeyReport> keys) {
        NamedCache cache = scan.cache();
        Policy policy = cache.policy();
        Counts counts = cache.counts();
        CacheStats.Incident failure = cache.stats().lastFailure();
        return new CacheReport(
                cache.name(),
                policy.mode(),
                settingsOf(policy),
                cache.members().stream().map(NamedCache.CacheMethod::method).toList(),
                scan.entries(),
                counts.get(Count.HIT),
                counts.get(Count.STALE_HIT),
                counts.get(Count.MISS),
                counts.get(Count.COALESCED),
                counts.rejected(),
                counts.get(Count.LOAD),
                counts.get(Count.EARLY_REFRESH),
                counts.get(Count.FAILURE),
                counts.get(Count.SKIPPED_REFRESH),
                counts.get(Count.FENCED_WRITE),
                counts.get(Count.REFRESH_CHANGED),
                counts.get(Count.REFRESH_UNCHANGED),
                counts.get(Count.REFRESH_INCONCLUSIVE),
                cache.loadsRunningFor(policy.loadTimeout()),
                counts.get(Count.PUT),
                Units.millis(scan.delta()),
                Units.millis(scan.loadTime()),
                Units.millis(cache.window(policy.ttl().toNanos(), scan.delta())),
                Units.rounded(scan.readRate() * Units.SECOND),
                Units.rounded(scan.herd()),
                new EvictionCounts(
                        counts.get(Count.EVICTED_KEY),
                        counts.get(Count.EVICTED_ALL),
                        counts.get(Count.EVICTED_TAG),
                        counts.get(Count.EXPIRED_KEY),
                        counts.get(Count.EVICTED_FOR_SIZE),
                        counts.get(Count.EVICTED_FOR_MEMORY)),
                policy.evictOnWrite()
                        ? cache.tables().tables().stream()
                                .map(table -> new TableReport(table.name(), table.evictions()))
                                .toList()
                        : null,
                new BypassCounts(
                        counts.get(Count.BYPASSED_BY_CONDITION),
                        counts.get(Count.BYPASSED_BY_UNLESS),
                        counts.get(Count.BYPASSED_BY_KEY),
                        counts.get(Count.BYPASSED_BY_TRANSACTION),
                        counts.get(Count.UNSTORABLE),
                        counts.get(Count.TOO_LARGE_FOR_MEMORY)),
                scan.bytes(),
                policy.mode() == Mode.LOCAL ? 0 : scan.bytes(),
                failure == null
                        ? null
                        : new Failure(failure.what(), failure.at().toString()),
                advice,
                keys);
    }
}
