package io.stampede.monitor.endpoint;

import io.stampede.core.cache.NamedCache;
import io.stampede.core.store.Count;
import io.stampede.monitor.fleet.Merged;
import io.stampede.monitor.fleet.Merged.Rule;
import io.stampede.monitor.stats.Sampler.Sample;
import io.stampede.monitor.stats.Units;
import java.util.Collection;
import java.util.List;
import java.util.stream.IntStream;
import org.springframework.boot.actuate.endpoint.SecurityContext;

/** What the page draws. A node's answer to any other question has only the {@code overview}. */
record Dashboard(Overview overview, History history, List<Panel> panels, List<Panel.Peak> peaks) {

    static final int HOT_KEYS = 10;

    /** Time series over all caches, with a point for each sample. Counts of requests and loads are rates per second. */
    record History(
            @Merged(Rule.MAX) List<Double> secondsAgo,
            List<Double> hits,
            List<Double> staleHits,
            List<Double> coalesced,
            List<Double> misses,
            List<Double> loads,
            List<Double> failures) {}

    /** @param apart the caches that get a panel of their own, if they name no upstream */
    static Dashboard of(Inspector inspector, SecurityContext user, int hotKeys, List<NamedCache> apart) {
        List<Sample> samples = inspector.history();
        // There is a point for each interval between samples, and the oldest sample ends none.
        List<Sample> points = samples.subList(1, samples.size());
        Collection<NamedCache> caches = inspector.caches().all();
        Inspector.Findings findings = inspector.withHotKeys(
                hotKeys,
                apart.stream().filter(cache -> cache.upstream() == null).toList(),
                user);
        long now = inspector.caches().time().now();
        History history = new History(
                points.stream()
                        .map(sample -> Units.rounded((now - sample.at()) / 1e9))
                        .toList(),
                perSecond(samples, Count.HIT),
                perSecond(samples, Count.STALE_HIT),
                perSecond(samples, Count.COALESCED),
                perSecond(samples, Count.MISS),
                perSecond(samples, Count.LOAD),
                perSecond(samples, Count.FAILURE));
        return new Dashboard(
                findings.overview(), history, Panel.all(caches, findings, points), Panel.peaks(caches, samples));
    }

    private static List<Double> perSecond(List<Sample> samples, Count count) {
        long[] totals = samples.stream()
                .mapToLong(sample -> sample.counts().values().stream()
                        .mapToLong(each -> each.get(count))
                        .sum())
                .toArray();
        return IntStream.range(1, totals.length)
                .mapToObj(i -> Units.rounded((totals[i] - totals[i - 1])
                        * 1e9
                        / (samples.get(i).at() - samples.get(i - 1).at())))
                .toList();
    }
}
