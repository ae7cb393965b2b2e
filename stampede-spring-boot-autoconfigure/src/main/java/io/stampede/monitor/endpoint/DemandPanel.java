package io.stampede.monitor.endpoint;

import io.stampede.core.cache.NamedCache;
import io.stampede.core.cache.Upstream;
import io.stampede.core.policy.Limits;
import io.stampede.monitor.fleet.Merged;
import io.stampede.monitor.fleet.Merged.Rule;
import io.stampede.monitor.fleet.Tree;
import io.stampede.monitor.stats.Forecast;
import io.stampede.monitor.stats.Sampler.Sample;
import io.stampede.monitor.stats.Sampler.UpstreamDemand;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;

/**
 * One pair of charts on the page: past demand against the limit, and the coming loads. Each {@link CacheGroup} has one.
 * Most caches name no upstream, so only the busiest of them get a group of their own.
 *
 * @param automatic whether the limit was found, and not declared
 * @param shared whether all nodes share the limit and the loads, through Redis
 * @param limit the concurrency in force at each point of {@code demand}; empty if there is none to draw
 */
record DemandPanel(
        @Merged(Rule.IDENTITY) String title,
        boolean automatic,
        @Merged(Rule.SHARED) boolean shared,
        List<Long> demand,
        @Merged(Rule.SUM_UNLESS_SHARED) List<Integer> limit,
        Forecast.Due due) {

    private static final int MOST_CACHES = 3;

    /** A node reports more peaks than there are panels, since the fleet's busiest caches need not be its own. */
    private static final int MOST_PEAKS = 20;

    /** The most loads that a cache with no upstream ran at once. The peaks of several nodes add up. */
    record Peak(@Merged(Rule.IDENTITY) String cache, long loads) {

        private static final Comparator<Peak> HIGHEST_FIRST =
                Comparator.comparingLong(Peak::loads).reversed().thenComparing(Peak::cache);
    }

    /** The highest peaks in these samples. */
    static List<Peak> peaks(List<CacheGroup> groups, List<Sample> samples) {
        return groups.stream()
                .filter(group -> group.upstream() == null)
                .flatMap(group -> group.caches().stream())
                .map(cache -> new Peak(
                        cache.name(),
                        samples.stream()
                                .mapToLong(sample -> demandOf(cache, sample))
                                .reduce(0, Math::max)))
                .sorted(Peak.HIGHEST_FIRST)
                .limit(MOST_PEAKS)
                .toList();
    }

    /** The caches that these peaks earn a panel of their own, in order of name. */
    static List<String> busiest(List<Tree> peaks) {
        return peaks.stream()
                .map(peak -> new Peak(peak.text("cache"), (long) peak.number("loads")))
                .sorted(Peak.HIGHEST_FIRST)
                .limit(MOST_CACHES)
                .map(Peak::cache)
                .sorted()
                .toList();
    }

    /** Puts merged panels in an order that does not depend on which node asked, with those of upstreams first. */
    static List<Tree> sorted(List<Tree> panels) {
        Comparator<String> byTitle = Comparator.<String, Boolean>comparing(
                        title -> !title.startsWith(CacheGroup.UPSTREAM_TITLE))
                .thenComparing(Comparator.naturalOrder());
        return panels.stream()
                .sorted(Comparator.comparing(panel -> panel.text("title"), byTitle))
                .toList();
    }

    /** The group's panel, with a point for each of these samples. */
    static DemandPanel of(CacheGroup group, List<Sample> samples) {
        Upstream upstream = group.upstream();
        if (upstream == null) {
            List<Long> sums = each(
                    samples,
                    sample -> group.caches().stream()
                            .mapToLong(cache -> demandOf(cache, sample))
                            .sum());
            return new DemandPanel(group.title(), false, group.isShared(), sums, List.of(), group.due());
        }
        Limits limits = upstream.limits();
        List<UpstreamDemand> points =
                each(samples, sample -> sample.upstreams().getOrDefault(upstream.name(), UpstreamDemand.NONE));
        // A budget that has only a rate has a nominal concurrency, which would flatten the chart.
        List<Integer> limit =
                limits.concurrency() < Limits.MAX_CONCURRENCY ? each(points, UpstreamDemand::limit) : List.of();
        return new DemandPanel(
                group.title(),
                limits.automatic(),
                group.isShared(),
                each(points, UpstreamDemand::loads),
                limit,
                group.due());
    }

    private static long demandOf(NamedCache cache, Sample sample) {
        return sample.loadsAtOnce().getOrDefault(cache.name(), 0);
    }

    private static <S, T> List<T> each(List<S> points, Function<S, T> figure) {
        return points.stream().map(figure).toList();
    }
}
