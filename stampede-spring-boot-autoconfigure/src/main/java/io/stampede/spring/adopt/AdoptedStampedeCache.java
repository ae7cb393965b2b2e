package io.stampede.spring.adopt;

import io.stampede.StampedeCache;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;
import org.springframework.cache.Cache.ValueWrapper;
import org.springframework.util.ReflectionUtils;

/** What {@code Stampede.cache} returns for an adopted cache. Its keys are those of the application's cache. */
record AdoptedStampedeCache(Supplier<DirectCache> cache) implements StampedeCache {

    private static Object required(@Nullable Object key) {
        return Objects.requireNonNull(
                key, "An adopted cache has no entry for a null key. Spring uses SimpleKey.EMPTY.");
    }

    @Override
    @SuppressWarnings({"unchecked", "NullAway"}) // as with any cache, a value's type is the caller's to know
    public <T extends @Nullable Object> T get(@Nullable Object key, Supplier<T> loader) {
        try {
            return (T) cache.get().get(required(key), loader::get);
        } catch (Cache.ValueRetrievalException e) {
            ReflectionUtils.rethrowRuntimeException(e.getCause());
            throw e;
        }
    }

    @Override
    public @Nullable ValueWrapper getIfPresent(@Nullable Object key) {
        return cache.get().view().get(required(key));
    }

    @Override
    public boolean contains(@Nullable Object key) {
        return getIfPresent(key) != null;
    }

    @Override
    public void put(@Nullable Object key, @Nullable Object value) {
        cache.get().view().put(required(key), value);
    }

    @Override
    public void evict(@Nullable Object key) {
        cache.get().view().evict(required(key));
    }

    @Override
    public void expire(@Nullable Object key) {
        cache.get().adopted().writer.expire(required(key));
    }

    @Override
    public void clear() {
        cache.get().view().clear();
    }
}
