package io.stampede.actuate;

import io.stampede.actuate.stats.Forecast;
import io.stampede.actuate.stats.Sampler.Sample;
import io.stampede.actuate.stats.Units;
import io.stampede.engine.Upstream;
import io.stampede.store.Count;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import org.springframework.boot.actuate.endpoint.SecurityContext;

/** What the page draws. Only the page reads it, so its shape is free to change. */
record Dashboard(Overview overview, Forecast.Due unbudgetedDue, History history) implements OperationResponseBody {

    private static final int HOT_KEYS = 10;

    /** Time series over all caches, with a point for each sample. Counts of requests and loads are rates per second. */
    record History(
            List<Double> secondsAgo,
            List<Double> hits,
            List<Double> staleHits,
            List<Double> coalesced,
            List<Double> misses,
            List<Double> loads,
            List<Double> failures,
            Map<String, List<Integer>> demand,
            List<Long> unbudgetedDemand) {}

    static Dashboard of(Inspector inspector, SecurityContext user) {
        Inspector.Findings findings = inspector.withHotKeys(HOT_KEYS, user);
        List<Sample> samples = inspector.history();
        long now = inspector.caches().time().now();
        Map<String, List<Integer>> demand = new TreeMap<>();
        for (Upstream upstream : inspector.caches().upstreams()) {
            demand.put(upstream.name(), each(samples, sample -> sample.demand().getOrDefault(upstream.name(), 0)));
        }
        History history = new History(
                each(samples, sample -> Units.rounded((now - sample.at()) / 1e9)),
                perSecond(samples, Count.HIT),
                perSecond(samples, Count.STALE_HIT),
                perSecond(samples, Count.COALESCED),
                perSecond(samples, Count.MISS),
                perSecond(samples, Count.LOAD),
                perSecond(samples, Count.FAILURE),
                demand,
                each(samples, Sample::unbudgeted));
        return new Dashboard(findings.overview(), findings.unbudgeted(), history);
    }

    /** One figure for each interval between samples. The oldest sample ends no interval, so it is skipped. */
    private static <T> List<T> each(List<Sample> samples, Function<Sample, T> figure) {
        return samples.stream().skip(1).map(figure).toList();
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
