package io.stampede.monitor.metrics;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import io.stampede.core.cache.NamedCache;
import io.stampede.core.cache.Upstream;
import io.stampede.core.store.Backend;
import io.stampede.core.store.Count;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.ToDoubleFunction;

/**
 * Registers the meters of one cache, one upstream or Redis. They read counts that are kept anyway, so they add nothing
 * to the cost of a hit.
 */
final class Meters<T> {

    private static final Map<String, Count> OUTCOMES =
            Map.of("hit", Count.HIT, "stale_hit", Count.STALE_HIT, "miss", Count.MISS, "coalesced", Count.COALESCED);
    private static final Map<String, Count> EVICTIONS = Map.of(
            "key", Count.EVICTED_KEY,
            "all", Count.EVICTED_ALL,
            "tag", Count.EVICTED_TAG,
            "expire", Count.EXPIRED_KEY,
            "size", Count.EVICTED_FOR_SIZE,
            "memory", Count.EVICTED_FOR_MEMORY);
    private static final Map<String, Count> COMPARISONS = Map.of(
            "changed", Count.REFRESH_CHANGED,
            "unchanged", Count.REFRESH_UNCHANGED,
            "inconclusive", Count.REFRESH_INCONCLUSIVE);
    private static final Map<String, Count> BYPASSES = Map.of(
            "condition", Count.BYPASSED_BY_CONDITION,
            "unless", Count.BYPASSED_BY_UNLESS,
            "key", Count.BYPASSED_BY_KEY,
            "transaction", Count.BYPASSED_BY_TRANSACTION,
            "unstorable", Count.UNSTORABLE,
            "memory", Count.TOO_LARGE_FOR_MEMORY);

    private final MeterRegistry registry;
    private final T source;
    private final Tags tags;

    private Meters(MeterRegistry registry, T source, Tags tags) {
        this.registry = registry;
        this.source = source;
        this.tags = tags;
    }

    /**
     * Registers the meters of a cache and of what it uses, and returns the timer for its waits.
     *
     * @param registered the upstreams and the Redis that have meters in this registry already. Caches share those, and
     *     Micrometer warns of a meter that is registered twice.
     */
    static Timer register(NamedCache cache, MeterRegistry registry, Set<Object> registered) {
        Tags tags = Tags.of("cache", cache.name());
        ofCache(new Meters<>(registry, cache, tags));
        // An adopted cache has the standard meters of the application's own Cache already.
        if (!cache.policy().adopted()) {
            new StandardMeters(cache).bindTo(registry);
        }
        Upstream upstream = cache.upstream();
        if (upstream != null && registered.add(upstream)) {
            ofUpstream(new Meters<>(registry, upstream, Tags.of("upstream", upstream.name())));
        }
        Backend shared = Objects.requireNonNullElse(cache.backend().relay(), cache.backend());
        if (shared.status() != null && registered.add(shared)) {
            ofRedis(new Meters<>(registry, shared, Tags.empty()));
        }
        return Timer.builder("stampede.waits")
                .description("Waits for somebody else's load or for a permit")
                .tags(tags)
                .register(registry);
    }

    private static void ofCache(Meters<NamedCache> meters) {
        OUTCOMES.forEach((outcome, count) ->
                meters.with("outcome", outcome).counter("requests", "Requests by outcome", of(count)));
        EVICTIONS.forEach(
                (cause, count) -> meters.with("cause", cause).counter("evictions", "Evictions by cause", of(count)));
        BYPASSES.forEach((cause, count) ->
                meters.with("cause", cause).counter("bypasses", "Results that were not cached, by cause", of(count)));
        meters.counter("requests.rejected", "Requests that got UpstreamBusyException", cache ->
                (double) cache.counts().rejected());
        COMPARISONS.forEach((result, count) -> meters.with("result", result)
                .counter("refreshes.compared", "Refreshes with no eviction between, by what they found", of(count)));
        meters.counter("loads", "Keys whose load began on this node", of(Count.LOAD));
        meters.counter("failures", "Loads that threw", of(Count.FAILURE));
        meters.counter("refreshes.early", "Loads that began while the value was fresh", of(Count.EARLY_REFRESH));
        meters.counter("refreshes.skipped", "Refreshes that found no permit or thread", of(Count.SKIPPED_REFRESH));
        meters.counter("writes.fenced", "Results that an eviction or a later load voided", of(Count.FENCED_WRITE));
        meters.gauge("keys", "Keys in use, roughly", cache -> (double) cache.keys());
        meters.gauge("loads.hung", "Loads running for longer than load-timeout", cache ->
                (double) cache.loadsRunningFor(cache.policy().loadTimeout()));
    }

    private static void ofUpstream(Meters<Upstream> meters) {
        meters.gauge(
                "upstream.automatic",
                "1 if the concurrency is found, and 0 if it is declared",
                upstream -> upstream.limits().automatic() ? 1 : 0);
        meters.gauge(
                "upstream.concurrency",
                "Permits for all nodes",
                upstream -> upstream.limits().concurrency());
        meters.gauge(
                "upstream.running",
                "Permits that this node holds",
                upstream -> upstream.budget().running());
        meters.gauge(
                "upstream.queued",
                "Loads waiting for a permit",
                upstream -> upstream.budget().queued());
        meters.counter("upstream.rejected", "Loads that got no permit", upstream -> (double) upstream.rejected());
    }

    private static void ofRedis(Meters<Backend> meters) {
        meters.gauge(
                "redis.up",
                "1 while this node relies on Redis",
                redis -> status(redis).state() == Backend.ConnectionState.UP ? 1 : 0);
        meters.gauge("redis.nodes", "Nodes last seen", redis -> status(redis).nodes());
        meters.gauge(
                "redis.evictions.pending",
                "Evictions awaiting replay",
                redis -> status(redis).awaitingReplay());
        meters.counter("redis.outages", "Outages begun", redis ->
                (double) status(redis).outages());
    }

    private static ToDoubleFunction<NamedCache> of(Count count) {
        return cache -> (double) cache.counts().get(count);
    }

    private static Backend.Status status(Backend redis) {
        return Objects.requireNonNull(redis.status());
    }

    private Meters<T> with(String tag, String value) {
        return new Meters<>(registry, source, tags.and(tag, value));
    }

    private void counter(String name, String description, ToDoubleFunction<T> value) {
        FunctionCounter.builder("stampede." + name, source, value)
                .description(description)
                .tags(tags)
                .register(registry);
    }

    private void gauge(String name, String description, ToDoubleFunction<T> value) {
        Gauge.builder("stampede." + name, source, value)
                .description(description)
                .tags(tags)
                .register(registry);
    }
}
