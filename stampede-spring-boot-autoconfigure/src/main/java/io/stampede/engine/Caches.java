package io.stampede.engine;

import io.stampede.key.Groups;
import io.stampede.policy.Limits;
import io.stampede.policy.Policy;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArraySet;
import org.jspecify.annotations.Nullable;

/** All of an application's caches and upstreams. */
public final class Caches {

    /** A change on its way, with the cache that it is for. An eviction by tag is for all of them. */
    public record Order(@Nullable NamedCache cache, Change change) {}

    private final Services services;
    private final Map<String, NamedCache> caches = new ConcurrentSkipListMap<>();
    private final Map<String, Upstream> upstreams = new TreeMap<>();
    private final Set<Backend> backends = new CopyOnWriteArraySet<>();

    public Caches(Services services, Backend local, Map<String, Limits> limits) {
        this.services = services;
        limits.forEach((name, each) -> upstreams.put(name, new Upstream(name, each, local)));
    }

    /** The cache of this name, made if need be. One that exists keeps its policy. */
    public synchronized NamedCache open(String name, Policy policy, Backend backend, @Nullable Upstream upstream) {
        NamedCache cache = caches.get(name);
        if (cache == null) {
            cache = new NamedCache(name, policy, backend, upstream, services);
            if (upstream != null) {
                upstream.add(cache);
            }
            backends.add(backend);
            caches.put(name, cache);
            services.telemetry().opened(cache);
        }
        return cache;
    }

    /** Has evictions by tag reach a backend in which this node has no cache. */
    public void add(Backend backend) {
        backends.add(backend);
    }

    public @Nullable NamedCache find(String name) {
        return caches.get(name);
    }

    /** In order of name. */
    public Collection<NamedCache> all() {
        return Collections.unmodifiableCollection(caches.values());
    }

    public Collection<Upstream> upstreams() {
        return Collections.unmodifiableCollection(upstreams.values());
    }

    /** The link to Redis, if any cache uses it. */
    public Backend.@Nullable Status redis() {
        for (Backend backend : backends) {
            Backend.Status status = backend.status();
            if (status != null) {
                return status;
            }
        }
        return null;
    }

    public Time time() {
        return services.time();
    }

    /** Applies changes in one batch for each backend. */
    public CompletableFuture<Void> apply(List<Order> orders) {
        Map<Backend, List<Change>> batches = new LinkedHashMap<>();
        for (Order order : orders) {
            NamedCache cache = order.cache();
            count(order);
            for (Backend backend : cache == null ? backends : Set.of(cache.backend())) {
                batches.computeIfAbsent(backend, unused -> new ArrayList<>()).add(order.change());
            }
        }
        List<CompletableFuture<?>> applied = new ArrayList<>();
        batches.forEach((backend, changes) -> applied.add(backend.apply(changes)));
        return Futures.all(applied);
    }

    private void count(Order order) {
        Change change = order.change();
        NamedCache cache = order.cache();
        if (cache != null) {
            cache.counts()
                    .add(
                            change instanceof Change.Drop
                                    ? Count.EVICTED_ALL
                                    : change instanceof Change.Expire
                                            ? Count.EXPIRED_KEY
                                            : change instanceof Change.Put ? Count.PUT : Count.EVICTED_KEY);
        } else if (change instanceof Change.Drop drop && Groups.isOneTag(drop.group())) {
            caches.values().stream()
                    .filter(NamedCache::isTagged)
                    .forEach(each -> each.counts().add(Count.EVICTED_TAG));
        }
    }

    /** The application is shutting down, so loads that fail from now on are no news. */
    public void close() {
        caches.values().forEach(NamedCache::silence);
    }

    /** Brings up to date the numbers of keys that size the automatic jitter. To be called every second or so. */
    public void recount() {
        caches.values().forEach(NamedCache::recount);
    }
}
