package io.stampede.monitor.stats;

import io.stampede.core.cache.Caches;
import io.stampede.core.cache.NamedCache;
import io.stampede.core.cache.Upstream;
import io.stampede.core.store.Count;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;

/**
 * Samples every cache's counts once a second, and keeps the last five minutes. Counts only ever grow, so a rate or a
 * recent figure is the difference from an earlier sample.
 */
public final class Sampler implements AutoCloseable {

    private static final int KEPT = 300;

    /**
     * The counts of all caches at one time.
     *
     * @param counts by cache
     * @param upstreams the demand on each upstream
     * @param loadsAtOnce the most loads that each cache ran at once since the sample before
     */
    public record Sample(
            long at, Map<String, Totals> counts, Map<String, Demand> upstreams, Map<String, Integer> loadsAtOnce) {

        long get(NamedCache cache, Count count) {
            Totals totals = counts.get(cache.name());
            return totals == null ? 0 : totals.get(count);
        }
    }

    /**
     * The loads of one upstream, against its limit.
     *
     * @param loads the most that ran or waited since the sample before
     * @param limit the concurrency in force
     */
    public record Demand(long loads, int limit) {

        public static final Demand NONE = new Demand(0, 0);
    }

    /** One cache's counts at one time. */
    public static final class Totals {

        private static final List<Count> ALL = List.of(Count.values());

        private final long[] values;

        Totals(NamedCache cache) {
            values = ALL.stream().mapToLong(cache.counts()::get).toArray();
        }

        public long get(Count count) {
            return values[ALL.indexOf(count)];
        }
    }

    private final Caches caches;
    private final DemandRecorder recorder;
    private final Future<?> timer;

    /** The samples, oldest first. The deque is never empty, and is guarded by its own monitor. */
    private final Deque<Sample> samples = new ArrayDeque<>();

    public Sampler(Caches caches, DemandRecorder recorder) {
        this.caches = caches;
        this.recorder = recorder;
        samples.add(new Sample(caches.time().now(), Map.of(), Map.of(), Map.of()));
        timer = caches.time().every(Units.SECOND, this::sample);
    }

    private void sample() {
        Map<String, Totals> counts = new HashMap<>();
        Map<String, Integer> loadsAtOnce = new HashMap<>();
        for (NamedCache cache : caches.all()) {
            counts.put(cache.name(), new Totals(cache));
            loadsAtOnce.put(cache.name(), recorder.concurrentLoads(cache).takePeak());
        }
        Map<String, Demand> upstreams = new HashMap<>();
        for (Upstream upstream : caches.upstreams()) {
            int limit = upstream.limits().concurrency();
            upstreams.put(upstream.name(), new Demand(recorder.takePeakDemand(upstream), limit));
        }
        Sample sample = new Sample(caches.time().now(), counts, upstreams, loadsAtOnce);
        synchronized (samples) {
            samples.add(sample);
            if (samples.size() > KEPT + 1) {
                samples.remove();
            }
        }
    }

    /** The samples, oldest first. */
    public List<Sample> history() {
        synchronized (samples) {
            return List.copyOf(samples);
        }
    }

    /** What has happened to a cache in about so many seconds up to now. */
    public RecentCounts recent(NamedCache cache, int seconds) {
        List<Sample> history = history();
        Sample since = history.get(Math.max(0, history.size() - 1 - seconds));
        return new RecentCounts(cache, since, caches.time().now(), recorder);
    }

    @Override
    public void close() {
        timer.cancel(false);
    }
}
