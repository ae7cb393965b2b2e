package io.stampede.facade;

import io.stampede.store.Entry;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.support.AbstractValueAdaptingCache;

/** One of our caches, as Spring's cache abstraction sees it. */
final class SpringCache extends AbstractValueAdaptingCache {

    private final DefaultCache cache;

    SpringCache(DefaultCache cache) {
        super(true);
        this.cache = cache;
    }

    @Override
    public String getName() {
        return cache.cache().name();
    }

    @Override
    public Object getNativeCache() {
        return cache;
    }

    @Override
    protected @Nullable Object lookup(Object key) {
        Entry entry = cache.find(key);
        Object value = entry == null ? null : entry.value();
        return entry != null && cache.mayServe(value) ? toStoreValue(value) : null;
    }

    @Override
    public <T> @Nullable T get(Object key, Callable<T> loader) {
        return cache.get(key, loader.getClass(), () -> {
            try {
                return loader.call();
            } catch (Exception e) {
                throw new ValueRetrievalException(key, loader, e);
            }
        });
    }

    /**
     * A value of the wrong type only evicts the key. Throwing would fail a {@code @CachePut} method whose write is
     * done.
     */
    @Override
    public void put(Object key, @Nullable Object value) {
        cache.putOrEvict(key, value);
    }

    @Override
    public void evict(Object key) {
        cache.evict(key);
    }

    @Override
    public void clear() {
        cache.clear();
    }
}
