package io.stampede.core.cache;

import io.stampede.core.budget.Budget;
import io.stampede.core.concurrent.Time;
import io.stampede.core.policy.Limits;
import io.stampede.core.policy.Policy;
import io.stampede.core.store.Backend;
import java.util.Collection;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArraySet;
import org.jspecify.annotations.Nullable;

/** All of an application's caches and upstreams. The monitor covers only the adding of a cache. */
public final class Caches {

    private final EngineContext context;
    private final Map<String, NamedCache> caches = new ConcurrentSkipListMap<>();

    /** The same caches, for {@link #find}, which every call of a cache of Spring's pays for. */
    private final Map<String, NamedCache> byName = new ConcurrentHashMap<>();

    private final Map<String, Upstream> upstreams = new TreeMap<>();
    private final Set<Backend> backends = new CopyOnWriteArraySet<>();
    private final Writes writes = new Writes(caches.values(), backends);
    private volatile @Nullable TableWatcher tableWatcher;

    public Caches(EngineContext context, Map<String, Limits> limits) {
        this.context = context;
        limits.forEach((name, each) -> upstreams.put(name, new Upstream(name, new Budget(each, context.time()))));
    }

    /** To be called before any cache is opened. */
    public void watchTablesWith(TableWatcher watcher) {
        tableWatcher = watcher;
    }

    /** The cache of this name, made if need be. One that exists keeps its policy. */
    public NamedCache open(String name, Policy policy, Backend backend, @Nullable Upstream upstream) {
        NamedCache cache = new NamedCache(name, policy, backend, upstream, context);
        TableWatcher watcher = tableWatcher;
        if (watcher != null && find(name) == null) {
            cache.showTo(watcher);
        }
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

    public Writes writes() {
        return writes;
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
        caches.values()
                .forEach(cache ->
                        cache.typedCaches().forEach(each -> each.loads().abortFailed()));
        caches.values().forEach(NamedCache::recount);
    }
}
