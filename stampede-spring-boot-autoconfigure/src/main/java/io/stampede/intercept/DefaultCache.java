package io.stampede.intercept;

import io.stampede.StampedeCache;
import io.stampede.engine.Address;
import io.stampede.engine.Caches.Order;
import io.stampede.engine.Entry;
import io.stampede.engine.Load;
import io.stampede.engine.NamedCache;
import io.stampede.engine.Orders;
import io.stampede.engine.Pace;
import io.stampede.engine.Request;
import io.stampede.engine.Shelf;
import io.stampede.engine.Transaction;
import io.stampede.key.Keys;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/** A cache, used by hand. It shares the entries of the cache's methods if they have one value type. */
record DefaultCache(NamedCache cache, Wiring wiring) implements StampedeCache {

    @Override
    @SuppressWarnings({"unchecked", "NullAway"}) // as with any cache, a value's type is the caller's to know
    public <T extends @Nullable Object> T get(@Nullable Object key, Supplier<T> loader) {
        List<Shelf> shelves = cache.shelves();
        Shelf shelf = shelves.size() == 1 ? shelves.get(0) : cache.shelf(Object.class);
        String scope = wiring.scopes().current(cache);
        Object scoped = Keys.scoped(scope, Keys.of(key));
        Entry entry = wiring.transactions().hasEvicted() ? null : shelf.hit(scoped);
        if (entry != null) {
            return (T) entry.value();
        }
        Supplier<Object> keyNow = () -> Keys.scoped(wiring.scopes().current(cache), Keys.of(key));
        CompletableFuture<List<@Nullable Object>> values = shelf.read(new Request(
                List.of(wiring.scopes().address(cache, scope, scoped, null)),
                new SupplierLoader(loader, value -> fits(shelf, value), scoped, keyNow, wiring.contexts(), null),
                Pace.BLOCKING,
                wiring.transactions().current(),
                Load.current()));
        try {
            return (T) Delivery.outcome(values).get(0);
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
    private boolean fits(Shelf shelf, @Nullable Object value) {
        if (value instanceof Optional && !accepts(shelf, value)) {
            throw new IllegalArgumentException("Cache '" + cache.name()
                    + "' holds its methods' values without Optional." + " Have the loader return the value or null.");
        }
        return accepts(shelf, value);
    }

    private static boolean accepts(Shelf shelf, @Nullable Object value) {
        return ClassUtils.isAssignableValue(Returned.raw(shelf.valueType()), value);
    }

    @Override
    public boolean contains(@Nullable Object key) {
        return find(key) != null;
    }

    @Nullable
    Entry find(@Nullable Object key) {
        Address address = address(key);
        Transaction transaction = wiring.transactions().current();
        if (transaction != null && transaction.bypasses(cache.name(), address)) {
            return null;
        }
        for (Shelf shelf : cache.shelves()) {
            Entry entry = shelf.find(address);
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
                    + cache.shelves().stream()
                            .map(shelf -> shelf.valueType().getTypeName())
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
        List<Shelf> fitting =
                cache.shelves().stream().filter(shelf -> accepts(shelf, value)).toList();
        Transaction transaction = wiring.transactions().current();
        apply(
                fitting.size() == 1
                        ? Orders.put(
                                fitting.get(0), address(key), value, transaction == null ? null : transaction.began())
                        : Orders.evict(cache, wiring.scopes().current(), Keys.of(key)));
        return !fitting.isEmpty();
    }

    @Override
    public void evict(@Nullable Object key) {
        apply(Orders.evict(cache, wiring.scopes().current(cache), Keys.of(key)));
    }

    @Override
    public void expire(@Nullable Object key) {
        apply(Orders.expire(cache, wiring.scopes().current(cache), Keys.of(key)));
    }

    @Override
    public void clear() {
        apply(Orders.clear(cache, wiring.scopes().current(cache)));
    }

    private Address address(@Nullable Object key) {
        String scope = wiring.scopes().current(cache);
        return wiring.scopes().address(cache, scope, Keys.scoped(scope, Keys.of(key)), null);
    }

    private void apply(Order order) {
        wiring.transactions().applyOrDefer(List.of(order));
    }
}
