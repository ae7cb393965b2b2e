package io.stampede.spring.cache;

import io.stampede.Stampede;
import io.stampede.StampedeCache;
import io.stampede.spring.call.RefreshBlock;
import java.time.Duration;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache.ValueWrapper;

/** The {@link Stampede} bean under {@code stampede.enabled=false}: every name is a cache that holds nothing. */
public class DisabledStampede implements Stampede {

    @Override
    public StampedeCache cache(String name) {
        return new DisabledCache();
    }

    @Override
    public Set<String> cacheNames() {
        return Set.of();
    }

    @Override
    public void evictTag(String tag) {}

    @Override
    public void clearAll() {}

    @Override
    public void refresh(Runnable calls) {
        calls.run();
    }

    @Override
    public void refresh(Duration minimumAge, Runnable calls) {
        RefreshBlock.requireNotNegative(minimumAge);
        calls.run();
    }

    private static final class DisabledCache implements StampedeCache {

        @Override
        public <T extends @Nullable Object> T get(@Nullable Object key, Supplier<T> loader) {
            return loader.get();
        }

        @Override
        public @Nullable ValueWrapper getIfPresent(@Nullable Object key) {
            return null;
        }

        @Override
        public boolean contains(@Nullable Object key) {
            return false;
        }

        @Override
        public void put(@Nullable Object key, @Nullable Object value) {}

        @Override
        public void evict(@Nullable Object key) {}

        @Override
        public void expire(@Nullable Object key) {}

        @Override
        public void clear() {}
    }
}
