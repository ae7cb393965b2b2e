package io.stampede.engine;

import io.stampede.budget.Budget;
import io.stampede.concurrent.Futures;
import io.stampede.concurrent.Time;
import io.stampede.key.Groups;
import io.stampede.policy.Limits;
import io.stampede.policy.Policy;
import io.stampede.store.Backend;
import io.stampede.store.Change;
import io.stampede.store.Count;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** All of an application's caches and upstreams. The monitor covers only the adding of a cache. */
public final class Caches {

    private final EngineContext context;
    private final Map<String, NamedCache> caches = new ConcurrentSkipListMap<>();

    /** The same caches, for {@link #find}, which every call of a cache of Spring's pays for. */
    private final Map<String, NamedCache> byName = new ConcurrentHashMap<>();

    private final Map<String, Upstream> upstreams = new TreeMap<>();
    private final Set<Backend> backends = new CopyOnWriteArraySet<>();

    public Caches(EngineContext context, Map<String, Limits> limits) {
        this.context = context;
        limits.forEach((name, each) -> upstreams.put(name, new Upstream(name, new Budget(each, context.time()))));
    }

    /** The cache of this name, made if need be. One that exists keeps its policy. */
    public NamedCache open(String name, Policy policy, Backend backend, @Nullable Upstream upstream) {
        NamedCache cache = new NamedCache(name, policy, backend, upstream, context);
        synchronized (this) {
            NamedCache known = caches.get(name);
            if (known != null) {
                return known;
            }
            if (upstream != null) {
                upstream.add(cache);
            }
            add(backend);
            caches.put(name, cache);
            byName.put(name, cache);
        }
        context.telemetry().opened(cache);
        return cache;
    }

    /**
     * Makes evictions by tag reach a backend in which this node has no cache, because other nodes may have one there.
     */
    public void add(Backend backend) {
        backends.add(backend);
        Backend relay = backend.relay();
        if (relay != null) {
            backends.add(relay);
        }
    }

    public @Nullable NamedCache find(String name) {
        return byName.get(name);
    }

    /** In order of name. */
    public Collection<NamedCache> all() {
        return Collections.unmodifiableCollection(caches.values());
    }

    /** In order of name. */
    public Collection<Upstream> upstreams() {
        return Collections.unmodifiableCollection(upstreams.values());
    }

    /** The state of this node's connection to Redis, or null if no cache uses Redis. */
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
        return context.time();
    }

    /**
     * Applies changes in one batch for each backend. A relay gets only the removal that a change implies, and gets it
     * last. If two nodes put one key at once and each stored after it had told the other, both values would stay.
     */
    public CompletableFuture<Void> apply(List<CacheWrite> writes) {
        Map<Backend, List<Change>> batches = new LinkedHashMap<>();
        for (CacheWrite write : writes) {
            NamedCache cache = write.cache();
            Consumer<Change> external = cache == null ? null : cache.externalStore();
            if (external != null) {
                external.accept(write.change());
                continue;
            }
            count(write);
            if (cache != null) {
                cache.expectEvictions();
            }
            for (Backend backend : cache == null ? backends : Set.of(cache.backend())) {
                batches.computeIfAbsent(backend, unused -> new ArrayList<>()).add(write.change());
            }
            Backend relay = cache == null ? null : cache.backend().relay();
            if (relay != null) {
                batches.computeIfAbsent(relay, unused -> new ArrayList<>())
                        .add(write.change().removal());
            }
        }
        List<CompletableFuture<?>> applied = new ArrayList<>();
        batches.entrySet().stream()
                .sorted(Comparator.comparing(batch -> batch.getKey().relay() == null))
                .forEachOrdered(batch -> applied.add(batch.getKey().apply(batch.getValue())));
        return Futures.all(applied);
    }

    private void count(CacheWrite write) {
        Change change = write.change();
        NamedCache cache = write.cache();
        if (cache != null && change instanceof Change.EvictGroup drop && Groups.isIdentity(drop.group())) {
            // It comes with a write of one key, which is counted.
            return;
        }
        if (cache != null) {
            cache.counts()
                    .add(
                            change instanceof Change.EvictGroup
                                    ? Count.EVICTED_ALL
                                    : change instanceof Change.Expire
                                            ? Count.EXPIRED_KEY
                                            : change instanceof Change.Put ? Count.PUT : Count.EVICTED_KEY);
        } else if (change instanceof Change.EvictGroup drop && Groups.isOneTag(drop.group())) {
            caches.values().stream()
                    .filter(NamedCache::isTagged)
                    .forEach(each -> each.counts().add(Count.EVICTED_TAG));
        }
    }

    /** The application is shutting down. That interrupts background loads, and their failures should not be logged. */
    public void close() {
        caches.values().forEach(cache -> cache.stats().stopWarning());
    }

    /**
     * Finishes the flights that a failed leader left behind, and counts the keys that size the automatic jitter. A
     * timer calls this once a second.
     */
    public void maintain() {
        caches.values().forEach(NamedCache::abortFailedFlights);
        caches.values().forEach(NamedCache::recount);
    }
}
