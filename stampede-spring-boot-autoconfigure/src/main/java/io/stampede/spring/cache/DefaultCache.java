package io.stampede.spring.cache;

import io.stampede.StampedeCache;
import io.stampede.core.cache.CacheWrite;
import io.stampede.core.cache.NamedCache;
import io.stampede.core.cache.Transaction;
import io.stampede.core.cache.TypedCache;
import io.stampede.core.load.LoadContext;
import io.stampede.core.store.Address;
import io.stampede.core.store.Entry;
import io.stampede.objects.key.EvictedKey;
import io.stampede.objects.key.Keys;
import io.stampede.spring.call.CurrentCaller;
import io.stampede.spring.call.SupplierLoader;
import io.stampede.spring.method.ReturnType;
import io.stampede.spring.transaction.PersistenceContexts;
import java.lang.reflect.Type;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache.ValueWrapper;
import org.springframework.cache.support.SimpleValueWrapper;
import org.springframework.util.ClassUtils;

/**
 * The programmatic view of one cache. If all of the cache's methods share their entries, {@link #get} shares them too.
 * Otherwise it keeps entries of its own. A cache that is turned off holds nothing, but still evicts for other nodes.
 */
record DefaultCache(NamedCache cache, CurrentCaller caller) implements StampedeCache {

    /**
     * The value type of the entries that {@link #get} keeps for itself. It accepts what {@code Object} does, and shares
     * that type's entries in Redis, but cannot be mistaken for the type of a method that returns {@code Object}.
     */
    static final Type OWN_ENTRIES = OwnEntries.class.getTypeParameters()[0];

    @SuppressWarnings("UnusedTypeParameter") // it is read by reflection
    private interface OwnEntries<AnyLoadedT> {}

    @Override
    public <T extends @Nullable Object> T get(@Nullable Object key, Supplier<T> loader) {
        return get(key, loader.getClass(), loader);
    }

    @SuppressWarnings({"unchecked", "NullAway"}) // as with any cache, a value's type is the caller's to know
    <T extends @Nullable Object> T get(@Nullable Object key, Class<?> origin, Supplier<T> loader) {
        if (!cache.policy().enabled()) {
            return loader.get();
        }
        TypedCache typedCache = typedCacheForGet();
        String scope = caller.scopes().current(cache);
        Object scoped = Keys.scoped(scope, Keys.orUnusable(key, this::recordUnusable));
        Entry entry = caller.hit(typedCache, scoped);
        if (entry != null) {
            return (T) entry.value();
        }
        Address address = caller.scopes().address(cache, scope, scoped, key, null);
        SupplierLoader.SupplierCall call =
                new SupplierLoader.SupplierCall(key, address, loader, origin, value -> fits(typedCache, value));
        try {
            return (T) SupplierLoader.get(caller, typedCache, call);
        } catch (Throwable failure) {
            throw DefaultCache.<RuntimeException>rethrow(failure);
        }
    }

    private void recordUnusable(String reason) {
        cache.stats().recordUnusableKey(reason + " Pass a key that is made of plain values, such as an id.");
    }

    private TypedCache typedCacheForGet() {
        List<TypedCache> all = cache.typedCaches();
        List<TypedCache> declared = all.size() == 1 ? all : declared();
        if (declared.size() == 1) {
            return declared.get(0);
        }
        return declared.stream()
                .filter(typedCache -> typedCache.valueType() == Object.class && typedCache.owner() == null)
                .findFirst()
                .orElseGet(() -> cache.typedCache(OWN_ENTRIES));
    }

    /** The entries of the value types that methods or properties have declared. */
    private List<TypedCache> declared() {
        return cache.typedCaches().stream()
                .filter(typedCache -> !typedCache.valueType().equals(OWN_ENTRIES))
                .toList();
    }

    /**
     * Throws the failure as it is. It may be a checked exception, from a cached method whose load this caller joined.
     */
    @SuppressWarnings("unchecked")
    private static <E extends Throwable> RuntimeException rethrow(Throwable failure) throws E {
        throw (E) failure;
    }

    /**
     * Whether the cache can hold a loader's value. An {@code Optional} is refused here, because a later hit would
     * return the value without it, and the caller would get a {@code ClassCastException} far from the cause.
     */
    private boolean fits(TypedCache typedCache, @Nullable Object value) {
        if (value instanceof Optional && !accepts(typedCache, value)) {
            throw new IllegalArgumentException("Cache '" + cache.name()
                    + "' holds its methods' values without Optional." + " Have the loader return the value or null.");
        }
        return accepts(typedCache, value);
    }

    private static boolean accepts(TypedCache typedCache, @Nullable Object value) {
        return ClassUtils.isAssignableValue(ReturnType.raw(typedCache.valueType()), value);
    }

    @Override
    public @Nullable ValueWrapper getIfPresent(@Nullable Object key) {
        Entry entry = cache.policy().enabled() ? find(key, List.of(typedCacheForGet()), TypedCache::findToServe) : null;
        Object value = entry == null ? null : entry.value();
        return entry != null && mayServe(value) ? new SimpleValueWrapper(value) : null;
    }

    @Override
    public boolean contains(@Nullable Object key) {
        return find(key, cache.typedCaches(), TypedCache::find) != null;
    }

    /** The key's entry. Where beans have entries of their own, none of those is the cache's answer. */
    @Nullable
    Entry find(@Nullable Object key) {
        List<TypedCache> all = cache.typedCaches();
        return find(
                key,
                all.stream()
                        .filter(each -> all.size() == 1 || each.owner() == null)
                        .toList(),
                TypedCache::findToServe);
    }

    private @Nullable Entry find(
            @Nullable Object key,
            List<TypedCache> candidates,
            BiFunction<TypedCache, Address, @Nullable Entry> lookUp) {
        if (!cache.policy().enabled()) {
            return null;
        }
        Address address = address(key);
        Transaction transaction = caller.transactions().current();
        if (Keys.isUnusable(address.key()) || (transaction != null && transaction.bypasses(cache.name(), address))) {
            return null;
        }
        for (TypedCache typedCache : candidates) {
            Entry entry =
                    typedCache.loads().isCalledFromLoadOf(address.key()) ? null : lookUp.apply(typedCache, address);
            if (entry != null && (transaction == null || !bypasses(transaction, address.key(), entry))) {
                typedCache.loads().noteServed(address.key(), entry);
                return entry;
            }
        }
        return null;
    }

    /** Whether the transaction has evicted or written something that the entry's load has read. */
    private boolean bypasses(Transaction transaction, Object key, Entry entry) {
        return transaction.bypasses(
                cache.name(), new Address(key, entry.validity().groupNames()));
    }

    /** Whether the caller may be given a cached value. A transaction that can write may not be given entities. */
    boolean mayServe(@Nullable Object value) {
        Transaction transaction = caller.transactions().current();
        return transaction == null || value == null || transaction.acceptsCopy(value);
    }

    @Override
    public void put(@Nullable Object key, @Nullable Object value) {
        if (!putOrEvict(key, value, /* followsMiss= */ false)) {
            throw new IllegalArgumentException("Cache '" + cache.name() + "' holds "
                    + declared().stream()
                            .map(typedCache -> typedCache.valueType().getTypeName())
                            .toList()
                    + ", not " + (value == null ? "null" : value.getClass().getName()) + ". The key was evicted.");
        }
    }

    /**
     * Stores the value if it fits exactly one of the cache's value types, and otherwise only evicts the key. For
     * example, a list fits both {@code List<Order>} and {@code List<String>}, and nothing tells which it is. Nor
     * does anything tell which bean a value is for, if several have entries of their own. It also only evicts if a
     * persistence context has unsaved changes, because the value may have been built from them.
     *
     * @param followsMiss whether the value was loaded for a miss. Otherwise it is news, which outdates the entries of
     *     equal keys too.
     * @return whether the value fits any of the types
     */
    boolean putOrEvict(@Nullable Object key, @Nullable Object given, boolean followsMiss) {
        boolean enabled = cache.policy().enabled();
        Object value =
                given instanceof Optional<?> wrapped && !cache.members().isEmpty() ? wrapped.orElse(null) : given;
        List<TypedCache> fitting = declared().stream()
                .filter(typedCache -> accepts(typedCache, value))
                .toList();
        PersistenceContexts contexts = caller.transactions().contexts();
        Long began = Transaction.earliest(caller.transactions().current(), contexts.firstRead());
        Address address = address(key);
        boolean usable = !Keys.isUnusable(address.key());
        CacheWrite own;
        try {
            own = enabled && usable && fitting.size() == 1 && !contexts.haveUnsavedChanges()
                    ? CacheWrite.put(fitting.get(0), address, value, began)
                    : CacheWrite.evict(cache, caller.scopes().current(), Keys.withoutScope(address.key()));
        } catch (RuntimeException e) {
            // The application's own code has thrown, such as an expires expression. The old value is still out of date.
            evict(key);
            throw e;
        }
        if (!followsMiss) {
            apply(CacheWrite.afterEvictingOthers(cache, caller.scopes().current(cache), EvictedKey.of(key), own));
        } else if (usable) {
            LoadContext outer = LoadContext.current();
            if (outer != null && !fitting.isEmpty()) {
                // The put counts as an eviction, so only the outer method's next run, which hits, is stored.
                outer.dependOnEntry(fitting.get(0), address.key(), address.groups());
            }
            apply(List.of(own));
        } else {
            Keys.orUnusable(key, this::recordUnusable);
        }
        return !enabled || !fitting.isEmpty();
    }

    @Override
    public void evict(@Nullable Object key) {
        evictAll(Collections.singletonList(key));
    }

    @Override
    public void evictAll(Collection<?> keys) {
        String scope = caller.scopes().current(cache);
        if (CacheWrite.areTooManyKeys(cache, keys.size())) {
            clear();
        } else if (!keys.isEmpty()) {
            apply(keys.stream()
                    .flatMap(key -> cache.evictedKeys(key).stream())
                    .flatMap(each -> CacheWrite.evictEqual(cache, scope, each).stream())
                    .distinct()
                    .toList());
        }
    }

    @Override
    public void expire(@Nullable Object key) {
        String scope = caller.scopes().current(cache);
        EvictedKey evicted = EvictedKey.of(key);
        apply(CacheWrite.afterEvictingOthers(cache, scope, evicted, CacheWrite.expire(cache, scope, evicted.key())));
    }

    @Override
    public void clear() {
        apply(List.of(CacheWrite.clear(cache, caller.scopes().current(cache))));
    }

    private Address address(@Nullable Object key) {
        String scope = caller.scopes().current(cache);
        return caller.scopes().address(cache, scope, Keys.scoped(scope, Keys.orUnusable(key)), key, null);
    }

    private void apply(List<CacheWrite> writes) {
        caller.transactions().applyOrDefer(writes);
    }
}
