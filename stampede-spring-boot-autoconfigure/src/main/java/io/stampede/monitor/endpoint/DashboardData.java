package io.stampede.monitor.endpoint;

import io.stampede.core.concurrent.Time;
import io.stampede.core.store.Count;
import io.stampede.monitor.fleet.Merged;
import io.stampede.monitor.fleet.Merged.Rule;
import io.stampede.monitor.stats.Sampler.Sample;
import io.stampede.monitor.stats.Units;
import java.util.List;
import java.util.stream.IntStream;

/** What the page draws. A node's answer to any other question has only the {@code overview}. */
record DashboardData(Overview overview, TimeSeries history, List<DemandPanel> panels, List<DemandPanel.Peak> peaks) {

    static final int HOT_KEYS = 10;

    /** Time series over all caches, with a point for each sample. Counts of requests and loads are rates per second. */
    record TimeSeries(
            @Merged(Rule.MAX) List<Double> secondsAgo,
            List<Double> hits,
            List<Double> staleHits,
            List<Double> coalesced,
            List<Double> misses,
            List<Double> loads,
            List<Double> failures) {}

    static DashboardData of(Overview overview, List<CacheGroup> groups, List<Sample> samples, Time time) {
        // There is a point for each interval between samples, and the oldest sample ends none.
        List<Sample> points = samples.subList(1, samples.size());
        long now = time.now();
        TimeSeries history = new TimeSeries(
                points.stream()
                        .map(sample -> Units.rounded((now - sample.at()) / 1e9))
                        .toList(),
                perSecond(samples, Count.HIT),
                perSecond(samples, Count.STALE_HIT),
                perSecond(samples, Count.COALESCED),
                perSecond(samples, Count.MISS),
                perSecond(samples, Count.LOAD),
                perSecond(samples, Count.FAILURE));
        List<DemandPanel> panels =
                groups.stream().map(group -> DemandPanel.of(group, points)).toList();
        return new DashboardData(overview, history, panels, DemandPanel.peaks(groups, samples));
    }

    private static List<Double> perSecond(List<Sample> samples, Count count) {
        long[] totals =
                samples.stream().mapToLong(sample -> sample.total(count)).toArray();
        return IntStream.range(1, totals.length)
                .mapToObj(i -> Units.rounded((totals[i] - totals[i - 1])
                        * 1e9
                        / (samples.get(i).at() - samples.get(i - 1).at())))
                .toList();
    }
}
