package io.stampede.spring.cache;

import io.stampede.core.store.Entry;
import io.stampede.objects.key.Keys;
import java.lang.ref.WeakReference;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.support.AbstractValueAdaptingCache;

/** One of our caches, as Spring's cache abstraction sees it. */
final class SpringCache extends AbstractValueAdaptingCache {

    /** A look-up that found nothing, by the instance that it was given and the key which that then had. */
    private record Miss(String cache, WeakReference<Object> given, Object key) {}

    /**
     * This thread's last miss. Spring stores both a miss's value and that of a {@code @CachePut} with {@link #put}, and
     * only the second may evict the entries of equal keys.
     */
    private static final ThreadLocal<@Nullable Miss> LAST_MISS = new ThreadLocal<>();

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
        if (entry != null && cache.mayServe(value)) {
            return toStoreValue(value);
        }
        LAST_MISS.set(new Miss(getName(), new WeakReference<>(key), Keys.orUnusable(key)));
        return null;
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
        Miss miss = LAST_MISS.get();
        LAST_MISS.remove();
        cache.putOrEvict(
                key,
                value,
                miss != null
                        && miss.cache.equals(getName())
                        && miss.given.refersTo(key)
                        && miss.key.equals(Keys.orUnusable(key)));
    }

    @Override
    public boolean evictIfPresent(Object key) {
        boolean present = cache.contains(key);
        evict(key);
        return present;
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
