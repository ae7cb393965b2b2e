package io.stampede.monitor.endpoint;

import io.stampede.core.cache.NamedCache;
import io.stampede.core.policy.Limits;
import io.stampede.monitor.endpoint.Overview.UpstreamReport;
import io.stampede.monitor.fleet.Merged;
import io.stampede.monitor.fleet.Merged.Rule;
import io.stampede.monitor.stats.Forecast;
import io.stampede.monitor.stats.Sampler.Demand;
import io.stampede.monitor.stats.Sampler.Sample;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;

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

    /** The caches that name no upstream and whose demand in these samples was highest, in order of name. */
    static List<NamedCache> busiest(Collection<NamedCache> caches, List<Sample> samples) {
        Map<NamedCache, Long> peaks = caches.stream()
                .filter(cache -> cache.upstream() == null)
                .collect(Collectors.toMap(
                        cache -> cache,
                        cache -> samples.stream()
                                .mapToLong(sample -> demandOf(cache, sample))
                                .reduce(0, Math::max)));
        return peaks.entrySet().stream()
                .sorted(Map.Entry.<NamedCache, Long>comparingByValue()
                        .reversed()
                        .thenComparing(peak -> peak.getKey().name()))
                .limit(MOST_CACHES)
                .map(Map.Entry::getKey)
                .sorted(Comparator.comparing(NamedCache::name))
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
                    "Demand on " + upstream.name(),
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
            String title = panels.isEmpty() ? "Demand of all caches" : "Demand of the other caches";
            panels.add(unlimited(title, others, samples, findings.others()));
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
