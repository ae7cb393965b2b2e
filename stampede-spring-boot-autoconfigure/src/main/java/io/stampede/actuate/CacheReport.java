package io.stampede.actuate;

import io.stampede.Mode;
import io.stampede.Refresh;
import io.stampede.actuate.advice.Recommendation;
import io.stampede.actuate.stats.CacheScan;
import io.stampede.actuate.stats.Units;
import io.stampede.engine.CacheStats;
import io.stampede.engine.NamedCache;
import io.stampede.policy.OnRedisFailure;
import io.stampede.policy.Policy;
import io.stampede.store.Count;
import io.stampede.store.Counts;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;

/**
 * One cache on this node.
 *
 * @param herd the loads that would begin, with no protection, if all its keys expired at once
 * @param keys null in the list of all caches
 */
record CacheReport(
        String name,
        Mode mode,
        Settings settings,
        List<String> methods,
        long entries,
        long hits,
        long staleHits,
        long misses,
        long coalesced,
        long loads,
        long earlyRefreshes,
        long failures,
        long skippedRefreshes,
        long fencedWrites,
        long hungLoads,
        long puts,
        double deltaMillis,
        double jitterWindowMillis,
        double readsPerSecond,
        double herd,
        Evictions evictions,
        Bypasses bypasses,
        long nearCopyBytes,
        @Nullable Failure lastFailure,
        List<Recommendation> advice,
        @Nullable List<KeyReport> keys)
        implements OperationResponseBody {

    record Evictions(long key, long all, long tag, long expire, long size) {}

    record Bypasses(long condition, long unless, long transaction, long unstorable) {}

    /** It has no message, which might quote a key or a value. */
    record Failure(String type, String time) {}

    record Settings(
            long ttlMillis,
            double beta,
            String jitter,
            Refresh refresh,
            @Nullable String upstream,
            long staleWhileRevalidateMillis,
            long staleIfErrorMillis,
            long maximumSize,
            long nullTtlMillis,
            long maxDeltaMillis,
            long loadTimeoutMillis,
            long maxWaitMillis,
            @Nullable Long softTimeoutMillis,
            boolean nearCache,
            @Nullable String serializer,
            boolean scoped,
            OnRedisFailure onRedisFailure,
            long leaseDurationMillis,
            long leaseMinIntervalMillis) {

        static Settings of(Policy policy) {
            Duration softTimeout = policy.softTimeout();
            return new Settings(
                    policy.ttl().toMillis(),
                    policy.beta(),
                    policy.jitter().toString(),
                    policy.refresh(),
                    policy.upstream(),
                    policy.staleWhileRevalidate().toMillis(),
                    policy.staleIfError().toMillis(),
                    policy.maximumSize(),
                    policy.nullTtl().toMillis(),
                    policy.maxDelta().toMillis(),
                    policy.loadTimeout().toMillis(),
                    policy.maxWait().toMillis(),
                    softTimeout == null ? null : softTimeout.toMillis(),
                    policy.nearCache(),
                    policy.serializer(),
                    policy.scoped(),
                    policy.onRedisFailure(),
                    policy.leaseDuration().toMillis(),
                    policy.leaseMinInterval().toMillis());
        }
    }

    static CacheReport of(CacheScan scan, List<Recommendation> advice, @Nullable List<KeyReport> keys) {
        NamedCache cache = scan.cache;
        Policy policy = cache.policy();
        Counts counts = cache.counts();
        CacheStats.Incident failure = cache.stats().lastFailure();
        return new CacheReport(
                cache.name(),
                policy.mode(),
                Settings.of(policy),
                cache.members().stream().map(NamedCache.Member::method).toList(),
                scan.entries,
                counts.get(Count.HIT),
                counts.get(Count.STALE_HIT),
                counts.get(Count.MISS),
                counts.get(Count.COALESCED),
                counts.get(Count.LOAD),
                counts.get(Count.EARLY_REFRESH),
                counts.get(Count.FAILURE),
                counts.get(Count.SKIPPED_REFRESH),
                counts.get(Count.FENCED_WRITE),
                cache.loadsRunningFor(policy.loadTimeout()),
                counts.get(Count.PUT),
                Units.millis(scan.delta()),
                Units.millis(cache.window(policy.ttl().toNanos(), scan.delta())),
                Units.rounded(scan.readRate * Units.SECOND),
                Units.rounded(scan.readRate * scan.delta()),
                new Evictions(
                        counts.get(Count.EVICTED_KEY),
                        counts.get(Count.EVICTED_ALL),
                        counts.get(Count.EVICTED_TAG),
                        counts.get(Count.EXPIRED_KEY),
                        counts.get(Count.EVICTED_FOR_SIZE)),
                new Bypasses(
                        counts.get(Count.BYPASSED_BY_CONDITION),
                        counts.get(Count.BYPASSED_BY_UNLESS),
                        counts.get(Count.BYPASSED_BY_TRANSACTION),
                        counts.get(Count.UNSTORABLE)),
                scan.bytes,
                failure == null
                        ? null
                        : new Failure(failure.what(), failure.at().toString()),
                advice,
                keys);
    }
}
