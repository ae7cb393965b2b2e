package io.stampede.monitor.endpoint;

import io.stampede.Mode;
import io.stampede.core.cache.Caches;
import io.stampede.core.cache.NamedCache;
import io.stampede.core.cache.Upstream;
import io.stampede.monitor.stats.Forecast;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Caches whose coming loads are forecast together, and which share a panel on the page. Each upstream has a group. Of
 * the caches that name no upstream, a few may have a group each, and the others share the last.
 *
 * @param forecast is filled as the caches are scanned, so a group serves only one report
 */
record CacheGroup(String title, @Nullable Upstream upstream, List<NamedCache> caches, Forecast forecast) {

    static final String UPSTREAM_TITLE = "Demand on ";

    private CacheGroup(String title, @Nullable Upstream upstream, List<NamedCache> caches) {
        this(title, upstream, caches, new Forecast(caches));
    }

    /** @param separate the caches that get a group of their own, if they name no upstream */
    static List<CacheGroup> all(Caches caches, List<String> separate) {
        List<CacheGroup> groups = new ArrayList<>();
        for (Upstream upstream : caches.upstreams()) {
            groups.add(new CacheGroup(UPSTREAM_TITLE + upstream.name(), upstream, upstream.caches()));
        }
        List<NamedCache> others = new ArrayList<>();
        for (NamedCache cache : caches.all()) {
            if (cache.upstream() == null && separate.contains(cache.name())) {
                groups.add(new CacheGroup("Demand of cache " + cache.name(), null, List.of(cache)));
            } else if (cache.upstream() == null) {
                others.add(cache);
            }
        }
        if (!others.isEmpty()) {
            groups.add(new CacheGroup("Demand of the other caches", null, others));
        }
        return groups;
    }

    /** Whether all nodes share the group's limit and loads, through Redis. */
    boolean isShared() {
        return caches.stream().anyMatch(cache -> cache.policy().mode() != Mode.LOCAL);
    }

    Forecast.Due due() {
        return forecast.due(upstream == null ? null : upstream.knownLimits());
    }
}
