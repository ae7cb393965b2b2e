package io.stampede.actuate.advice;

import io.stampede.Mode;
import io.stampede.actuate.advice.Recommendation.Code;
import io.stampede.actuate.stats.CacheScan;
import io.stampede.actuate.stats.RecentCounts;
import io.stampede.actuate.stats.Units;
import io.stampede.engine.NamedCache;
import io.stampede.policy.Policy;
import io.stampede.policy.Setting;
import io.stampede.store.Count;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Advice on whether a cache keeps its entries long enough for them to be read. */
public final class UseAdvice {

    /** Fewer events than this may be chance, and raise no advice. */
    private static final int MIN_EVENTS = 10;

    private final CacheScan scan;
    private final RecentCounts recent;
    private final NamedCache cache;
    private final Policy policy;

    public UseAdvice(CacheScan scan, RecentCounts recent) {
        this.scan = scan;
        this.recent = recent;
        cache = scan.cache();
        policy = cache.policy();
    }

    /** A cache that is too small also misses often. A longer ttl would not mend that, so advice on size comes first. */
    public Stream<Recommendation> all() {
        return size().or(this::seldomRead).stream();
    }

    private Optional<Recommendation> size() {
        long evicted = recent.get(Count.EVICTED_FOR_SIZE);
        boolean local = policy.mode() == Mode.LOCAL;
        if (evicted < MIN_EVENTS || evicted * 100 < recent.requests() || !(local || policy.nearCache())) {
            return Optional.empty();
        }
        // The count is for one minute. Under steady traffic, the cache needs that much more room for each minute of
        // ttl.
        double minutes = Math.max(1, policy.ttl().toMillis() / 60_000.0);
        long enough = policy.maximumSize() + Math.round(minutes * (double) evicted);
        return Optional.of(new Recommendation(
                Code.EVICTED_FOR_SIZE,
                evicted + (local ? " entries" : " near copies") + " left for lack of room in the last minute, before"
                        + " they expired. Raise maximum-size, if the heap allows.",
                Map.of("evicted", evicted, "requests", recent.requests(), "maximumSize", policy.maximumSize()),
                Setting.MAXIMUM_SIZE.of(cache.name()),
                Long.toString(enough + enough / 2)));
    }

    /** A cache that is warming up also misses often, so this advice needs values that have expired without a hit. */
    private Optional<Recommendation> seldomRead() {
        long requests = recent.requests();
        long misses = recent.get(Count.MISS);
        boolean evicted = recent.get(Count.EVICTED_ALL, Count.EVICTED_TAG) > 0
                || 2 * recent.get(Count.EVICTED_KEY, Count.EXPIRED_KEY, Count.FAILURE) > misses;
        if (scan.keysNeverHit() < MIN_EVENTS || misses < MIN_EVENTS || misses < 0.9 * requests || evicted) {
            return Optional.empty();
        }
        double gap = cache.keys() / recent.readRate();
        return Optional.of(new Recommendation(
                Code.SELDOM_READ,
                misses + " of " + requests + " requests missed in the last minute: values expire before they are read"
                        + " again. Lengthen the ttl or, if keys do not repeat, stop caching this.",
                Map.of(
                        "requests",
                        requests,
                        "misses",
                        misses,
                        "keysNeverHit",
                        scan.keysNeverHit(),
                        "meanGapMillis",
                        Units.millis(gap),
                        "ttlMillis",
                        policy.ttl().toMillis()),
                Setting.TTL.of(cache.name()),
                Units.atLeast(5 * Math.max(gap, (double) policy.ttl().toNanos()))));
    }
}
