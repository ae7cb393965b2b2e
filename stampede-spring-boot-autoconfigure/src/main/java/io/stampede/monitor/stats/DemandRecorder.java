package io.stampede.monitor.stats;

import io.stampede.core.budget.Budget.Ending;
import io.stampede.core.cache.NamedCache;
import io.stampede.core.cache.Telemetry;
import io.stampede.core.cache.Upstream;
import io.stampede.core.concurrent.Time;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/**
 * Records which keys are asked for, and how many loads run at once. Only the endpoint and the page show that, so this
 * bean exists only if one of them is exposed.
 */
public final class DemandRecorder implements Telemetry {

    private final Time time;
    private final Map<NamedCache, WorkingSet> workingSets = new ConcurrentHashMap<>();
    private final Map<NamedCache, ConcurrentLoads> concurrentLoads = new ConcurrentHashMap<>();
    private final Map<Upstream, AtomicInteger> peaks = new ConcurrentHashMap<>();

    public DemandRecorder(Time time) {
        this.time = time;
    }

    @Override
    public void slowRead(NamedCache cache, Object key, long began) {
        workingSet(cache).add(key, began);
    }

    @Override
    public void permitRequested(Upstream upstream) {
        peak(upstream).accumulateAndGet(demandOn(upstream), Math::max);
    }

    @Override
    public Consumer<Ending> loadAdmitted(NamedCache cache) {
        ConcurrentLoads loads = concurrentLoads(cache);
        long began = time.now();
        int atOnce = loads.loadBegins();
        return ending -> {
            long ended = time.now();
            loads.loadEnded(atOnce, ending, ended - began, ended);
        };
    }

    WorkingSet workingSet(NamedCache cache) {
        return workingSets.computeIfAbsent(
                cache, unused -> new WorkingSet(cache.policy().ttl(), time.now()));
    }

    ConcurrentLoads concurrentLoads(NamedCache cache) {
        return concurrentLoads.computeIfAbsent(cache, unused -> new ConcurrentLoads(time.now()));
    }

    /** The most loads that ran or waited on this node at once since the last call. Only one sampler may call this. */
    int takePeakDemand(Upstream upstream) {
        int demand = demandOn(upstream);
        return Math.max(demand, peak(upstream).getAndSet(demand));
    }

    private AtomicInteger peak(Upstream upstream) {
        return peaks.computeIfAbsent(upstream, unused -> new AtomicInteger());
    }

    private static int demandOn(Upstream upstream) {
        return upstream.budget().running() + upstream.budget().queued();
    }
}
