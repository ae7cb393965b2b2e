package io.stampede.monitor.metrics;

import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import io.stampede.core.cache.NamedCache;
import io.stampede.core.cache.Telemetry;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.SmartInitializingSingleton;

/**
 * Puts an observation around each load. The registry is fetched only once all beans exist. Its handlers may use cached
 * beans, which depend on this bean, so fetching it earlier could make a circular reference.
 */
public final class ObservedTelemetry implements Telemetry, SmartInitializingSingleton {

    private final Supplier<ObservationRegistry> source;
    private volatile ObservationRegistry registry = ObservationRegistry.NOOP;

    public ObservedTelemetry(Supplier<ObservationRegistry> source) {
        this.source = source;
    }

    @Override
    public void afterSingletonsInstantiated() {
        registry = source.get();
    }

    @Override
    public LoadWatch loadBegins(NamedCache cache, boolean refresh) {
        Observation observation = Observation.createNotStarted("stampede.load", registry)
                .contextualName("load " + cache.name())
                .lowCardinalityKeyValue("cache", cache.name())
                .lowCardinalityKeyValue("kind", refresh ? "refresh" : "miss")
                .start();
        Observation.Scope scope = observation.openScope();
        return new LoadWatch() {
            @Override
            public void returned() {
                scope.close();
            }

            @Override
            public void ended(@Nullable Throwable failure) {
                if (failure != null) {
                    observation.error(failure);
                }
                observation.stop();
            }
        };
    }

    @Override
    public Runnable inCallersTrace(Runnable task) {
        Observation callers = registry.getCurrentObservation();
        if (callers == null) {
            return task;
        }
        // Not Observation.scoped, which would mark the caller's request as failed if the task threw.
        return () -> {
            try (Observation.Scope ignored = callers.openScope()) {
                task.run();
            }
        };
    }
}
