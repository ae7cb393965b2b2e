package io.stampede.monitor.metrics;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.stampede.core.cache.NamedCache;
import io.stampede.core.cache.Telemetry;
import io.stampede.monitor.changes.RefreshChecker;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/**
 * Registers each cache's meters in each registry. Caches and registries can appear in any order, and on different
 * threads. Each is recorded before the others are looked at, so at least one of the two threads sees the pair.
 */
public final class MeteredTelemetry implements Telemetry, MeterBinder {

    /** Each registry, with the upstreams and the Redis that have meters in it. */
    private final Map<MeterRegistry, Set<Object>> registries = new ConcurrentHashMap<>();

    private final Map<NamedCache, Map<MeterRegistry, Timer>> waits = new ConcurrentHashMap<>();

    private final RefreshChecker checker;

    public MeteredTelemetry(RefreshChecker checker) {
        this.checker = checker;
    }

    @Override
    public void bindTo(MeterRegistry registry) {
        checker.start();
        Set<Object> registered = registries.computeIfAbsent(registry, unused -> ConcurrentHashMap.newKeySet());
        waits.forEach((cache, timers) ->
                timers.computeIfAbsent(registry, unused -> Meters.register(cache, registry, registered)));
    }

    @Override
    public void opened(NamedCache cache) {
        Map<MeterRegistry, Timer> timers = new ConcurrentHashMap<>();
        waits.put(cache, timers);
        registries.forEach((registry, registered) ->
                timers.computeIfAbsent(registry, unused -> Meters.register(cache, registry, registered)));
    }

    @Override
    public void waited(NamedCache cache, long nanos) {
        waits.getOrDefault(cache, Map.of()).values().forEach(timer -> timer.record(nanos, TimeUnit.NANOSECONDS));
    }
}
