package io.stampede.core.cache;

import io.stampede.Refresh;
import io.stampede.UpstreamBusyException;
import io.stampede.core.concurrent.WaitStrategy;
import io.stampede.core.policy.Limits;
import io.stampede.core.policy.Policy;
import io.stampede.core.policy.Setting;
import io.stampede.core.policy.Timing;
import io.stampede.core.store.Backend;
import io.stampede.core.store.Change;
import io.stampede.core.store.Count;
import io.stampede.core.store.Counts;
import io.stampede.core.store.Store;
import io.stampede.objects.key.EvictedKey;
import io.stampede.objects.key.Groups;
import io.stampede.objects.key.ValueClasses;
import java.lang.reflect.Type;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * One cache, as the application names it: its settings, its counts, the methods that use it, and a {@link TypedCache}
 * for each type of value that those methods return. A bean that must not share its answers has its own.
 */
public final class NamedCache {

    private static final Log log = LogFactory.getLog(NamedCache.class);

    /**
     * A method that reads through this cache.
     *
     * @param keyTypes the types of the values that form its key; {@code Object} where an expression hides one
     */
    public record CacheMethod(String method, List<Class<?>> keyTypes, boolean tagged) {}

    private final String name;
    private final Policy policy;
    private final Timing timing;
    private final Backend backend;
    private final @Nullable Upstream upstream;
    private final EngineContext context;
    private final Counts counts = new Counts();
    private final CacheStats stats;
    private final TableStats tables = new TableStats();
    private volatile @Nullable TableWatcher tableWatcher;
    private final CopyOnWriteArrayList<CacheMethod> members = new CopyOnWriteArrayList<>();
    private final AtomicReference<@Nullable String> backgroundDisabledReason = new AtomicReference<>();
    private final List<String> ownGroup;
    /** The key types of each member, which every eviction needs. The monitor covers its replacement. */
    private volatile List<List<Class<?>>> keyTypes = List.of();

    private volatile @Nullable Consumer<Change> externalStore;
    private volatile List<TypedCache> typedCaches = List.of();
    private volatile boolean tagged;
    private volatile boolean evicted;

    // These two give the time that the upstream needs to load all of its keys. They are worked out in recount, because
    // counting keys is too slow for a hit.
    private volatile double neededAtLeast;
    private volatile double neededPerDelta;

    NamedCache(String name, Policy policy, Backend backend, @Nullable Upstream upstream, EngineContext context) {
        this.name = name;
        this.policy = policy;
        this.backend = backend;
        this.upstream = upstream;
        this.context = context;
        timing = new Timing(policy);
        stats = new CacheStats(name, counts);
        ownGroup = List.of(Groups.cache(name, null));
    }

    /**
     * The cache's entries of this value type, opened if need be. Types are equal if their names are. Opening a store may
     * create a serializer bean, so it holds no lock. If two threads race, one of the two stores is left empty and unused.
     */
    public TypedCache typedCache(Type valueType) {
        return typedCache(valueType, null);
    }

    /** Like {@link #typedCache(Type)}. With an owner, they are entries that only that bean reads. */
    public TypedCache typedCache(Type valueType, @Nullable String owner) {
        TypedCache known = findTypedCache(valueType, owner);
        if (known != null) {
            return known;
        }
        Store store = owner == null
                ? backend.open(name, policy, valueType, counts)
                : backend.openFor(owner, name, policy, valueType, counts);
        return addIfAbsent(new TypedCache(this, valueType, owner, store));
    }

    private synchronized TypedCache addIfAbsent(TypedCache opened) {
        TypedCache known = findTypedCache(opened.valueType(), opened.owner());
        if (known != null) {
            return known;
        }
        typedCaches = Stream.concat(typedCaches.stream(), Stream.of(opened)).toList();
        return opened;
    }

    private @Nullable TypedCache findTypedCache(Type valueType, @Nullable String owner) {
        return typedCaches.stream()
                .filter(each -> Objects.equals(each.owner(), owner))
                .filter(each -> each.valueType().getTypeName().equals(valueType.getTypeName()))
                .findFirst()
                .orElse(null);
    }

    public void add(CacheMethod member) {
        synchronized (this) {
            members.addIfAbsent(member);
            keyTypes = members.stream().map(CacheMethod::keyTypes).distinct().toList();
        }
        if (member.tagged()) {
            tagged = true;
            backend.expectTagEvictions(name);
        }
    }

    /** Notes that something evicts from this cache. The sooner that is known, the fewer evictions a fault can hide. */
    public void expectEvictions() {
        if (!evicted) {
            backend.expectEvictions(name);
            evicted = true;
        }
    }

    /** Whether the application means to evict what it changes: it has an evicting method or tags, or has evicted. */
    public boolean hasEvictions() {
        return evicted || tagged || policy.evictOnWrite();
    }

    /**
     * Whether a value that no load of this cache has made must stay out of it, which the log then says once. Under
     * {@code evict-on-write} nothing tells which tables such a value is from, so no write would evict it.
     */
    public boolean refusesUnwatchedValue() {
        if (policy.evictOnWrite()) {
            stats().warnOnce("has evict-on-write, so it keeps only what its own loads return, and a put only evicts."
                    + " Unless the cache is adopted, a @Cacheable method needs sync = true to fill it.");
        }
        return policy.evictOnWrite();
    }

    /** Says that the cache's values are held elsewhere, and gives what carries out the application's evictions there. */
    public void holdsValuesIn(Consumer<Change> store) {
        externalStore = store;
    }

    @Nullable
    Consumer<Change> externalStore() {
        return externalStore;
    }

    public String name() {
        return name;
    }

    public Policy policy() {
        return policy;
    }

    public Timing timing() {
        return timing;
    }

    public Backend backend() {
        return backend;
    }

    /** The upstream whose budget the loads spend, or null if the cache names none and so has no limit. */
    public @Nullable Upstream upstream() {
        return upstream;
    }

    public CacheStats stats() {
        return stats;
    }

    public TableStats tables() {
        return tables;
    }

    /** Null unless the cache has {@code evict-on-write}. */
    public @Nullable TableWatcher tableWatcher() {
        return tableWatcher;
    }

    void showTo(TableWatcher watcher) {
        watcher.opening(this);
        tableWatcher = policy.evictOnWrite() && policy.enabled() ? watcher : null;
    }

    public Counts counts() {
        return counts;
    }

    public List<TypedCache> typedCaches() {
        return typedCaches;
    }

    public List<CacheMethod> members() {
        return List.copyOf(members);
    }

    /** What an eviction by this value must reach, in each of the forms that the cache's methods may give it. */
    public List<EvictedKey> evictedKeys(@Nullable Object value) {
        List<EvictedKey> keys = new ArrayList<>(1);
        for (Object form : ValueClasses.formsOf(value, keyTypes)) {
            keys.add(EvictedKey.of(form));
        }
        return keys;
    }

    public boolean isTagged() {
        return tagged;
    }

    /** The groups of an entry with no scope and no tags. */
    public List<String> ownGroup() {
        return ownGroup;
    }

    public EngineContext context() {
        return context;
    }

    /** About how many keys are in use, over the whole fleet where there is one. */
    public long keys() {
        long keys = 0;
        for (TypedCache typedCache : typedCaches) {
            keys += typedCache.store().keys();
        }
        return keys;
    }

    public void recount() {
        Limits limits = upstream == null ? Limits.ASSUMED : upstream.limits();
        double keys = (double) (upstream == null ? keys() : upstream.keys());
        neededAtLeast = limits.timeToLoad(keys, 0);
        neededPerDelta = keys / limits.concurrency();
    }

    /** The time, in nanoseconds, that the upstream needs to load all of its keys at this delta. */
    public double spreadNeeded(double delta) {
        return Math.max(neededAtLeast, neededPerDelta * delta);
    }

    /** How widely the refreshes of entries with this life and delta are spread now, in nanoseconds. */
    public double window(long life, double delta) {
        return timing.window(life, spreadNeeded(delta));
    }

    /** The number of unfinished flights on this node. */
    public long flights() {
        return typedCaches.stream().mapToLong(each -> each.loads().count()).sum();
    }

    /** The keys whose loads have been running on this node for at least so long. */
    public long loadsRunningFor(Duration time) {
        return typedCaches.stream()
                .mapToLong(each -> each.loads().countRunningFor(time.toNanos()))
                .sum();
    }

    /**
     * Why background refresh has been turned off for this cache, or null if it has not. That happens when a load on
     * another thread finds a different key or tenant there.
     */
    public @Nullable String backgroundDisabledReason() {
        return backgroundDisabledReason.get();
    }

    public boolean refreshesInBackground() {
        return policy.refresh() == Refresh.BACKGROUND && backgroundDisabledReason.get() == null;
    }

    public void disableBackgroundRefresh(String why) {
        if (backgroundDisabledReason.compareAndSet(null, why)) {
            log.warn("Cache '" + name + "' now loads on its callers' threads, as with refresh CALLER. " + why);
        }
    }

    public void countLoad(boolean early) {
        counts.add(Count.LOAD);
        if (early) {
            counts.add(Count.EARLY_REFRESH);
        }
    }

    /** Waits for somebody else's load or for a permit, and reports that wait to the telemetry. */
    public <T> CompletableFuture<T> awaitOthers(WaitStrategy waitStrategy, CompletableFuture<T> wait) {
        long began = context.time().now();
        context.telemetry().waitBegins(this);
        return waitStrategy
                .awaitOthers(wait)
                .whenComplete((result, failure) ->
                        context.telemetry().waited(this, context.time().now() - began));
    }

    public UpstreamBusyException waitedTooLong() {
        String property = Setting.MAX_WAIT.of(name);
        String waited =
                "A caller of cache '" + name + "' waited " + policy.maxWait().toMillis() + " ms";
        return new UpstreamBusyException(
                upstream == null
                        ? waited + " for somebody else's load. Raise " + property + "."
                        : waited
                                + " for upstream '" + upstream.name() + "'. Raise " + property + ", or "
                                + upstream.capacityAdvice()
                                + " if the upstream can take more.");
    }

    public IllegalStateException cycle() {
        return new IllegalStateException("A load in cache '" + name
                + "' needs its own result, directly or through other cached calls. Break the cycle.");
    }
}
