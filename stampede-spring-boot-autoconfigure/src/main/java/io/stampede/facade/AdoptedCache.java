package io.stampede.facade;

import io.stampede.context.ContextPropagator;
import io.stampede.context.KeyScopes;
import io.stampede.engine.NamedCache;
import io.stampede.engine.TypedCache;
import io.stampede.facade.AdoptedWrites.Caller;
import io.stampede.key.KeyShapes;
import io.stampede.store.Entry;
import io.stampede.transaction.Transactions;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;
import org.springframework.util.ObjectUtils;

/**
 * An adopted cache, as the application's {@code CacheManager} shows it. Code that was written for Spring's caches may
 * keep any value in it, so one that none of its methods could return goes among the cache's own entries.
 */
public final class AdoptedCache extends SpringCache {

    private final DefaultCache cache;

    AdoptedCache(DefaultCache cache) {
        super(cache);
        this.cache = cache;
    }

    public static Cache of(
            NamedCache cache, KeyScopes scopes, Transactions transactions, ContextPropagator propagator) {
        return new AdoptedCache(new DefaultCache(cache, scopes, transactions, propagator));
    }

    /** The load runs among the entries that {@code StampedeCache.get} uses. Its value then moves if it belongs elsewhere. */
    @Override
    @SuppressWarnings("unchecked") // as with any cache, a value's type is the caller's to know
    public <T> @Nullable T get(Object key, Callable<T> loader) {
        TypedCache usual = cache.typedCacheForGet();
        ValueWrapper found = findOutside(usual, key);
        if (found != null) {
            return (T) found.get();
        }
        AdoptedWrites writes = writes(cache.transactions().now());
        AtomicBoolean loaded = new AtomicBoolean();
        T value = get(key, loader.getClass(), () -> {
            ValueWrapper movedMeanwhile = findOutside(usual, key);
            loaded.set(movedMeanwhile == null);
            return movedMeanwhile == null ? loader.call() : (T) movedMeanwhile.get();
        });
        if (loaded.get()
                && !AdoptedWrites.target(cache.cache(), value, Object.class).equals(usual)) {
            put(writes, key, value);
        }
        return value;
    }

    private @Nullable ValueWrapper findOutside(TypedCache usual, Object key) {
        List<TypedCache> others = cache.cache().typedCaches().stream()
                .filter(each -> !each.equals(usual) && each.owner() == null)
                .map(each -> cache.forKey(each, key))
                .toList();
        Entry entry = others.isEmpty() ? null : cache.find(key, others);
        Object value = entry == null ? null : entry.value();
        return entry != null && cache.mayServe(value) ? toValueWrapper(toStoreValue(value)) : null;
    }

    @Override
    public @Nullable CompletableFuture<?> retrieve(Object key) {
        ValueWrapper found = get(key);
        return found == null ? null : CompletableFuture.completedFuture(found);
    }

    @Override
    @SuppressWarnings({"unchecked", "NullAway"}) // a value's type, and whether it may be null, are the caller's to know
    public <T> CompletableFuture<T> retrieve(Object key, Supplier<CompletableFuture<T>> loader) {
        ValueWrapper found = get(key);
        if (found != null) {
            return CompletableFuture.completedFuture((T) found.get());
        }
        AdoptedWrites writes = writes(cache.transactions().now());
        boolean inTransaction = cache.transactions().current() != null;
        // A value that arrives on another thread may show what the caller's transaction has not committed.
        return loader.get().thenApply(value -> {
            if (!inTransaction) {
                put(writes, key, value);
            }
            return value;
        });
    }

    @Override
    public void put(Object key, @Nullable Object value) {
        Object plain = cache.cache().members().isEmpty() ? value : ObjectUtils.unwrapOptional(value);
        put(writes(null), key, plain);
    }

    private void put(AdoptedWrites writes, Object key, @Nullable Object value) {
        writes.put(cache.cache(), key, KeyShapes.of(key), value, Object.class).apply();
    }

    /** Callers who race share one load, so only one of them is told that the key was absent. */
    @Override
    public @Nullable ValueWrapper putIfAbsent(Object key, @Nullable Object value) {
        ValueWrapper found = get(key);
        if (found != null) {
            return found;
        }
        AtomicBoolean absent = new AtomicBoolean();
        Object stored = get(key, putting(value, absent));
        return absent.get() ? null : toValueWrapper(toStoreValue(stored));
    }

    @SuppressWarnings("NullAway") // Spring's signature does not show that a loader may return null
    private static Callable<Object> putting(@Nullable Object value, AtomicBoolean called) {
        return () -> {
            called.set(true);
            return value;
        };
    }

    @Override
    public void evict(Object key) {
        AdoptedWrites.checkKey(cache.cache(), key, "A call of Cache.evict");
        writes(null).evict(cache.cache(), key).apply();
    }

    @Override
    public boolean evictIfPresent(Object key) {
        boolean present = cache.contains(key);
        evict(key);
        return present;
    }

    @Override
    public void clear() {
        writes(null).clear(cache.cache()).apply();
    }

    private AdoptedWrites writes(@Nullable Long began) {
        return new AdoptedWrites(Caller.of(cache.scopes(), cache.transactions(), began));
    }
}
