package io.stampede.monitor.advice;

import io.stampede.core.cache.NamedCache;
import io.stampede.monitor.advice.Recommendation.Code;
import io.stampede.monitor.changes.ChangeHistory;
import io.stampede.monitor.stats.CacheScan;
import io.stampede.monitor.stats.RecentCounts;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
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
     * The advice on one cache, in the order in which the endpoint lists it. The list can be changed.
     *
     * @param upstreamScans the scans of all caches that use the same upstream, this one included
     * @param recent the counts of the last minute
     * @param keyNames shows a key as the reader of the advice may see it
     */
    public static List<Recommendation> of(
            CacheScan scan,
            List<CacheScan> upstreamScans,
            RecentCounts recent,
            ChangeHistory changes,
            Function<Object, String> keyNames) {
        NamedCache cache = scan.cache();
        return Stream.of(
                        RedisAdvice.of(cache).stream(),
                        new RejectionAdvice(recent).find().stream(),
                        CongestionAdvice.of(recent).stream(),
                        new FailureAdvice(scan, recent).all(),
                        new TimingAdvice(scan, upstreamScans, recent.workingSet()).all(),
                        new MemoryAdvice(recent, Runtime.getRuntime().maxMemory()).all(),
                        new ReadAdvice(scan, recent).all(),
                        new ChangeAdvice(recent, changes, keyNames).all(),
                        TableAdvice.of(recent),
                        selfInvocations(cache))
                .flatMap(Function.identity())
                .map(advice -> AdoptedAdvice.fit(cache, advice))
                .collect(Collectors.toCollection(ArrayList::new));
    }

    private static Stream<Recommendation> selfInvocations(NamedCache cache) {
        return cache.stats().selfInvocations().stream()
                .map(message -> new Recommendation(Code.SELF_INVOCATION, message, Map.of(), null, null));
    }

    /** Changes these lists, one for each cache, so that a problem which all caches share is reported once. */
    public static void removeRepeats(List<List<Recommendation>> adviceByCache) {
        RedisAdvice.keepOne(adviceByCache);
    }
}
