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
    private static final List<Count> COUNTS = List.of(Count.values());

    /**
     * The counts of all caches at one time.
     *
     * @param counts by cache, with a value for each {@link Count}
     * @param upstreams the demand on each upstream
     * @param loadsAtOnce the most loads that each cache ran at once since the sample before
     */
    public record Sample(
            long at,
            Map<String, long[]> counts,
            Map<String, UpstreamDemand> upstreams,
            Map<String, Integer> loadsAtOnce) {

        long get(NamedCache cache, Count count) {
            long[] values = counts.get(cache.name());
            return values == null ? 0 : values[COUNTS.indexOf(count)];
        }

        /** The sum over all caches. */
        public long total(Count count) {
            int index = COUNTS.indexOf(count);
            return counts.values().stream().mapToLong(values -> values[index]).sum();
        }
    }

    /**
     * The loads of one upstream, against its limit.
     *
     * @param loads the most that ran or waited since the sample before
     * @param limit the concurrency in force
     */
    public record UpstreamDemand(long loads, int limit) {

        public static final UpstreamDemand NONE = new UpstreamDemand(0, 0);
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
        Map<String, long[]> counts = new HashMap<>();
        Map<String, Integer> loadsAtOnce = new HashMap<>();
        for (NamedCache cache : caches.all()) {
            counts.put(
                    cache.name(), COUNTS.stream().mapToLong(cache.counts()::get).toArray());
            loadsAtOnce.put(cache.name(), recorder.concurrentLoads(cache).takePeak());
        }
        Map<String, UpstreamDemand> upstreams = new HashMap<>();
        for (Upstream upstream : caches.upstreams()) {
            int limit = upstream.limits().concurrency();
            upstreams.put(upstream.name(), new UpstreamDemand(recorder.takePeakDemand(upstream), limit));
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
