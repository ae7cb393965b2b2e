package io.stampede.monitor.metrics;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.cache.CacheMeterBinder;
import io.stampede.core.cache.NamedCache;
import io.stampede.core.store.Count;
import io.stampede.core.store.KeyState;
import java.util.Objects;

/**
 * Publishes Micrometer's {@code cache.gets}, {@code cache.puts}, {@code cache.evictions} and {@code cache.size} for one
 * cache. They have the tags that Spring Boot gives to its own, because Prometheus may refuse meters of one name whose
 * tags differ.
 */
final class StandardMeters extends CacheMeterBinder<NamedCache> {

    private final NamedCache cache;

    StandardMeters(NamedCache cache) {
        super(cache, cache.name(), Tags.of("cache.manager", "stampede", "name", cache.name()));
        this.cache = cache;
    }

    /** Goes through the keys, because a key's state outlasts its value. */
    @Override
    protected Long size() {
        long now = cache.context().time().now();
        long staleWindow = cache.policy().longestStaleWindow().toNanos();
        return cache.typedCaches().stream()
                .mapToLong(typed -> typed.store().keyStates().values().stream()
                        .map(KeyState::entry)
                        .filter(Objects::nonNull)
                        .filter(entry -> entry.validity().isNotEvicted() && entry.isWithin(staleWindow, now))
                        .count())
                .sum();
    }

    @Override
    protected long hitCount() {
        return sum(Count.HIT, Count.STALE_HIT);
    }

    @Override
    protected Long missCount() {
        return sum(Count.MISS, Count.COALESCED);
    }

    @Override
    protected Long evictionCount() {
        return sum(Count.EVICTED_FOR_SIZE, Count.EVICTED_FOR_MEMORY);
    }

    @Override
    protected long putCount() {
        return sum(Count.LOAD, Count.PUT);
    }

    @Override
    protected void bindImplementationSpecificMetrics(MeterRegistry registry) {
        // Meters registers those, for adopted caches too.
    }

    private long sum(Count one, Count other) {
        return cache.counts().get(one) + cache.counts().get(other);
    }
}
