package io.stampede.facade;

import io.stampede.StampedeCache;
import io.stampede.annotation.ReturnType;
import io.stampede.concurrent.WaitStrategy;
import io.stampede.engine.CacheWrite;
import io.stampede.engine.LoadContext;
import io.stampede.engine.NamedCache;
import io.stampede.engine.ReadRequest;
import io.stampede.engine.Transaction;
import io.stampede.engine.TypedCache;
import io.stampede.intercept.InterceptorContext;
import io.stampede.intercept.ReturnTypeHandler;
import io.stampede.key.Keys;
import io.stampede.store.Address;
import io.stampede.store.Entry;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/** A cache, used by hand. It shares the entries of the cache's methods if they have one value type. */
record DefaultCache(NamedCache cache, InterceptorContext interceptorContext) implements StampedeCache {

    @Override
    @SuppressWarnings({"unchecked", "NullAway"}) // as with any cache, a value's type is the caller's to know
    public <T extends @Nullable Object> T get(@Nullable Object key, Supplier<T> loader) {
        List<TypedCache> typedCaches = cache.typedCaches();
        TypedCache typedCache = typedCaches.size() == 1 ? typedCaches.get(0) : cache.typedCache(Object.class);
        String scope = interceptorContext.scopes().current(cache);
        Object scoped = Keys.scoped(scope, Keys.of(key));
        Entry entry = interceptorContext.transactions().hasEvicted() ? null : typedCache.hit(scoped);
        if (entry != null) {
            return (T) entry.value();
        }
        Supplier<Object> keyNow = () -> Keys.scoped(interceptorContext.scopes().current(cache), Keys.of(key));
        CompletableFuture<List<@Nullable Object>> values = typedCache.read(new ReadRequest(
                List.of(interceptorContext.scopes().address(cache, scope, scoped, null)),
                new SupplierLoader(
                        loader,
                        value -> fits(typedCache, value),
                        scoped,
                        keyNow,
                        interceptorContext.contextPropagator(),
                        null),
                WaitStrategy.BLOCKING,
                interceptorContext.transactions().current(),
                LoadContext.current()));
        try {
            return (T) ReturnTypeHandler.outcome(values).get(0);
        } catch (Throwable failure) {
            throw DefaultCache.<RuntimeException>unchanged(failure);
        }
    }

    /** The failure may be a checked exception from the load of a method that this caller joined. */
    @SuppressWarnings("unchecked")
    private static <E extends Throwable> RuntimeException unchanged(Throwable failure) throws E {
        throw (E) failure;
    }

    /** On a hit such a caller would get the bare value, and fail far from the cause. */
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
    public boolean contains(@Nullable Object key) {
        return find(key) != null;
    }

    @Nullable
    Entry find(@Nullable Object key) {
        Address address = address(key);
        Transaction transaction = interceptorContext.transactions().current();
        if (transaction != null && transaction.bypasses(cache.name(), address)) {
            return null;
        }
        for (TypedCache typedCache : cache.typedCaches()) {
            Entry entry = typedCache.find(address);
            if (entry != null) {
                return entry;
            }
        }
        return null;
    }

    @Override
    public void put(@Nullable Object key, @Nullable Object value) {
        if (!putOrEvict(key, value)) {
            throw new IllegalArgumentException("Cache '" + cache.name() + "' holds "
                    + cache.typedCaches().stream()
                            .map(typedCache -> typedCache.valueType().getTypeName())
                            .toList()
                    + ", not " + (value == null ? "null" : value.getClass().getName()) + ". The key was evicted.");
        }
    }

    /**
     * Where several of the cache's types could be the value's, as with two kinds of list, nobody can tell which it is,
     * and the key is only evicted.
     *
     * @return whether any could
     */
    boolean putOrEvict(@Nullable Object key, @Nullable Object given) {
        Object value =
                given instanceof Optional<?> wrapped && !cache.members().isEmpty() ? wrapped.orElse(null) : given;
        List<TypedCache> fitting = cache.typedCaches().stream()
                .filter(typedCache -> accepts(typedCache, value))
                .toList();
        Transaction transaction = interceptorContext.transactions().current();
        apply(
                fitting.size() == 1
                        ? CacheWrite.put(
                                fitting.get(0), address(key), value, transaction == null ? null : transaction.began())
                        : CacheWrite.evict(cache, interceptorContext.scopes().current(), Keys.of(key)));
        return !fitting.isEmpty();
    }

    @Override
    public void evict(@Nullable Object key) {
        apply(CacheWrite.evict(cache, interceptorContext.scopes().current(cache), Keys.of(key)));
    }

    @Override
    public void expire(@Nullable Object key) {
        apply(CacheWrite.expire(cache, interceptorContext.scopes().current(cache), Keys.of(key)));
    }

    @Override
    public void clear() {
        apply(CacheWrite.clear(cache, interceptorContext.scopes().current(cache)));
    }

    private Address address(@Nullable Object key) {
        String scope = interceptorContext.scopes().current(cache);
        return interceptorContext.scopes().address(cache, scope, Keys.scoped(scope, Keys.of(key)), null);
    }

    private void apply(CacheWrite order) {
        interceptorContext.transactions().applyOrDefer(List.of(order));
    }
}
