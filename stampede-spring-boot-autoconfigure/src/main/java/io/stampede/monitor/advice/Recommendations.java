package io.stampede.monitor.advice;

import io.stampede.core.cache.NamedCache;
import io.stampede.core.policy.Setting;
import io.stampede.monitor.advice.Recommendation.Code;
import io.stampede.monitor.changes.ChangeHistory;
import io.stampede.monitor.stats.CacheScan;
import io.stampede.monitor.stats.RecentCounts;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Collects all advice on a cache.
 *
 * <p>To add an advice, give it a constant in {@link Code}. Then raise it in the {@code *Advice} class of its topic, or
 * in a new class that {@link #of} lists. The endpoint, the page and the fleet's report show it with no further code.
 * Describe the code in docs/endpoint.md.
 */
public final class Recommendations {

    private Recommendations() {}

    /**
     * The advice on one cache, in the order in which the endpoint lists it.
     *
     * @param upstreamScans the scans of all caches that use the same upstream, this one included
     * @param reported all caches of the report, so that a problem which they share is reported once
     * @param recent the counts of the last minute
     * @param keyNames shows a key as the reader of the advice may see it
     */
    public static List<Recommendation> of(
            CacheScan scan,
            List<CacheScan> upstreamScans,
            Collection<NamedCache> reported,
            RecentCounts recent,
            ChangeHistory changes,
            Function<Object, String> keyNames) {
        NamedCache cache = scan.cache();
        return Stream.of(
                        RedisAdvice.of(cache, reported).stream(),
                        RejectionAdvice.of(recent).stream(),
                        CongestionAdvice.of(recent).stream(),
                        new FailureAdvice(scan, recent).all(),
                        new TimingAdvice(scan, upstreamScans, recent.workingSet()).all(),
                        new ReadAdvice(scan, recent).all(),
                        new ChangeAdvice(recent, changes, keyNames).all(),
                        TableAdvice.of(recent),
                        cache.stats().selfInvocations().stream()
                                .map(message -> new Recommendation(Code.SELF_INVOCATION, message, Map.of())))
                .flatMap(Function.identity())
                .map(advice -> cache.policy().adopted() ? forAdopted(cache, advice) : advice)
                .toList();
    }

    /** Fits advice to an adopted cache, whose values are in the application's own cache and so beyond our settings. */
    private static Recommendation forAdopted(NamedCache cache, Recommendation advice) {
        String start = advice.message() + " This cache is adopted, so ";
        if (Setting.TTL.of(cache.name()).equals(advice.property())) {
            // The property alone would change nothing, unless the application's cache keeps values for longer already.
            String message = start + "raise its own expiry to " + advice.value() + ", and also " + advice.property()
                    + " if that is set.";
            return new Recommendation(advice.code(), message, advice.figures());
        }
        String end = switch (advice.code()) {
            case REFRESHES_FAILING ->
                "that needs a ttl, and an expiry in your own cache that is longer by stale-if-error.";
            case EVICTED_FOR_SIZE, EVICTED_FOR_MEMORY ->
                "its values stay in your own cache. What left is Stampede's record of their age, which only a ttl,"
                        + " early refreshes and near copies need.";
            default -> null;
        };
        return end == null
                ? advice
                : new Recommendation(advice.code(), start + end, advice.figures(), advice.property(), advice.value());
    }
}
