package io.stampede.monitor.advice;

import io.stampede.core.cache.NamedCache;
import io.stampede.core.policy.Setting;
import io.stampede.monitor.advice.Recommendation.Code;
import io.stampede.monitor.stats.ConcurrentLoads;
import io.stampede.monitor.stats.ConcurrentLoads.LoadComparison;
import io.stampede.monitor.stats.ConcurrentLoads.Tally;
import io.stampede.monitor.stats.RecentCounts;
import io.stampede.monitor.stats.Units;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * Advice for a cache with no limit whose loads did worse while many ran at once. That proves no congestion, because an
 * upstream that is slow for another reason also makes loads pile up. So the operator decides.
 */
final class CongestionAdvice {

    private static final int TIMES_SLOWER = 3;

    /** A smaller difference may be the node's own threads taking turns. */
    private static final long LEAST_DELAY = Duration.ofMillis(10).toNanos();

    /** The share of loads that fail must be larger by this much. */
    private static final double MORE_FAILURES = 0.25;

    /** So many failures are added to those among few, so that a handful of lucky loads raises no advice. */
    private static final double DOUBT = 2;

    private CongestionAdvice() {}

    /** A cache that names an upstream gets no advice. Nor does one with {@code upstream: none}, which is a decision. */
    static Optional<Recommendation> of(RecentCounts recent) {
        NamedCache cache = recent.cache();
        return cache.policy().upstream() != null
                ? Optional.empty()
                : recent.concurrentLoads().compare(recent.now()).flatMap(found -> advice(cache.name(), found));
    }

    private static Optional<Recommendation> advice(String cache, LoadComparison comparison) {
        Tally few = comparison.few();
        Tally many = comparison.many();
        String amongFew = " while at most " + ConcurrentLoads.FEW + " ran.";
        Map<String, Number> figures = new HashMap<>(Map.of(
                "moreThanAtOnce", comparison.moreThan(),
                "loadsAmongMany", many.loads(),
                "failuresAmongMany", many.failures(),
                "loadsAmongFew", few.loads(),
                "failuresAmongFew", few.failures()));
        String finding;
        if (failsMoreOften(few, many)) {
            finding = many.failures() + " of " + many.loads() + " failed, against " + few.failures() + " of "
                    + few.loads() + amongFew;
        } else if (isSlower(few, many)) {
            finding = "even the quickest of " + many.returned() + " took " + Units.readable((double) many.quickest())
                    + ", against " + Units.readable((double) few.quickest()) + amongFew;
            figures.put("quickestAmongManyMillis", Units.millis((double) many.quickest()));
            figures.put("quickestAmongFewMillis", Units.millis((double) few.quickest()));
        } else {
            return Optional.empty();
        }
        // Start-up refuses the first line without the second, so the advice has no single property.
        String upstream = cache + "-source";
        return Optional.of(new Recommendation(
                Code.POSSIBLE_CONGESTION,
                "While more than " + comparison.moreThan() + " loads ran at once on this node, " + finding
                        + " This may be congestion. To limit the loads, add " + Setting.UPSTREAM.of(cache) + "="
                        + upstream + " and " + Setting.path("upstreams", upstream) + ".concurrency=auto (or a number,"
                        + " if you know what the upstream can take). Name the same upstream for all caches that call"
                        + " the same system.",
                figures));
    }

    private static boolean failsMoreOften(Tally few, Tally many) {
        double usual = ((double) few.failures() + DOUBT) / ((double) few.loads() + DOUBT);
        return (double) many.failures() / (double) many.loads() >= usual + MORE_FAILURES;
    }

    /** Congestion delays every load. Slow keys, such as those of one tenant, leave the quickest loads as they were. */
    private static boolean isSlower(Tally few, Tally many) {
        return few.returned() > 0
                && many.returned() > many.failures()
                && many.quickest() >= Math.max(TIMES_SLOWER * few.quickest(), few.quickest() + LEAST_DELAY);
    }
}
