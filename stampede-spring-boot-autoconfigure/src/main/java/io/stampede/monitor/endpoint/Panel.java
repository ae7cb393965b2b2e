package io.stampede.monitor.endpoint;

import io.stampede.core.cache.NamedCache;
import io.stampede.core.policy.Limits;
import io.stampede.monitor.endpoint.Overview.UpstreamReport;
import io.stampede.monitor.fleet.Merged;
import io.stampede.monitor.fleet.Merged.Rule;
import io.stampede.monitor.fleet.Tree;
import io.stampede.monitor.stats.Forecast;
import io.stampede.monitor.stats.Sampler.Demand;
import io.stampede.monitor.stats.Sampler.Sample;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;

/**
 * One pair of charts on the page: past demand against the limit, and the coming loads. Each upstream has one.
 * Most caches name no upstream, so only the busiest of them get a panel, and the others share the last.
 *
 * @param automatic whether the limit was found, and not declared
 * @param shared whether all nodes share the limit and the loads, through Redis
 * @param limit the concurrency in force at each point of {@code demand}; empty if there is none to draw
 */
record Panel(
        @Merged(Rule.IDENTITY) String title,
        boolean automatic,
        @Merged(Rule.SHARED) boolean shared,
        List<Long> demand,
        @Merged(Rule.SUM_UNLESS_SHARED) List<Integer> limit,
        Forecast.Due due) {

    private static final int MOST_CACHES = 3;

    /** A node reports more peaks than there are panels, since the fleet's busiest caches need not be its own. */
    private static final int MOST_PEAKS = 20;

    private static final String OF_UPSTREAM = "Demand on ";

    /** The most loads that a cache with no upstream ran at once. The peaks of several nodes add up. */
    record Peak(@Merged(Rule.IDENTITY) String cache, long loads) {

        private static final Comparator<Peak> HIGHEST_FIRST =
                Comparator.comparingLong(Peak::loads).reversed().thenComparing(Peak::cache);
    }

    /** The highest peaks in these samples. */
    static List<Peak> peaks(Collection<NamedCache> caches, List<Sample> samples) {
        return caches.stream()
                .filter(cache -> cache.upstream() == null)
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
        Comparator<String> byTitle = Comparator.<String, Boolean>comparing(title -> !title.startsWith(OF_UPSTREAM))
                .thenComparing(Comparator.naturalOrder());
        return panels.stream()
                .sorted(Comparator.comparing(panel -> panel.text("title"), byTitle))
                .toList();
    }

    /** All panels, with a point for each of these samples. */
    static List<Panel> all(Collection<NamedCache> caches, Inspector.Findings findings, List<Sample> samples) {
        List<Panel> panels = new ArrayList<>();
        for (UpstreamReport upstream : findings.overview().upstreams()) {
            // A budget that has only a rate has a nominal concurrency, which would flatten the chart.
            boolean limited = upstream.concurrency() < Limits.MAX_CONCURRENCY;
            List<Demand> points =
                    each(samples, sample -> sample.upstreams().getOrDefault(upstream.name(), Demand.NONE));
            panels.add(new Panel(
                    OF_UPSTREAM + upstream.name(),
                    upstream.automatic(),
                    upstream.shared(),
                    each(points, Demand::loads),
                    limited ? each(points, Demand::limit) : List.of(),
                    upstream.due()));
        }
        List<NamedCache> others = new ArrayList<>();
        for (NamedCache cache : caches) {
            Forecast.Due due = findings.apart().get(cache);
            if (due != null) {
                panels.add(unlimited("Demand of cache " + cache.name(), List.of(cache), samples, due));
            } else if (cache.upstream() == null) {
                others.add(cache);
            }
        }
        if (!others.isEmpty()) {
            panels.add(unlimited("Demand of the other caches", others, samples, findings.others()));
        }
        return panels;
    }

    private static Panel unlimited(String title, List<NamedCache> caches, List<Sample> samples, Forecast.Due due) {
        List<Long> sums = each(
                samples,
                sample -> caches.stream()
                        .mapToLong(cache -> demandOf(cache, sample))
                        .sum());
        return new Panel(title, false, UpstreamReport.isShared(caches), sums, List.of(), due);
    }

    private static long demandOf(NamedCache cache, Sample sample) {
        return sample.loadsAtOnce().getOrDefault(cache.name(), 0);
    }

    private static <S, T> List<T> each(List<S> points, Function<S, T> figure) {
        return points.stream().map(figure).toList();
    }
}
