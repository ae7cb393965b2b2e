package io.stampede.spring.adopt;

import com.github.benmanes.caffeine.cache.Caffeine;
import io.stampede.core.store.Change;
import io.stampede.objects.key.Keys;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;

/** The {@code Cache} objects that have been seen under one adopted name. There is one, or perhaps one for each tenant. */
final class AdoptedName {

    /** A manager may make a new object for each call, so only this many are remembered. */
    private static final int MOST_CACHES = 10_000;

    /** A transaction-aware manager may wrap its cache anew for each call, and those decorators all do the same. */
    private record CacheIdentity(Cache target, boolean decorated) {

        static CacheIdentity of(Cache cache) {
            Cache target = AdoptedCache.targetOf(cache);
            return new CacheIdentity(target, target != cache);
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof CacheIdentity that && target == that.target && decorated == that.decorated;
        }

        @Override
        public int hashCode() {
            return System.identityHashCode(target);
        }
    }

    /** By whether the caches are shared. */
    final Map<Boolean, Records> records = new ConcurrentHashMap<>(2);

    private final Map<CacheIdentity, AdoptedCache> caches = Caffeine.newBuilder()
            .maximumSize(MOST_CACHES)
            .executor(Runnable::run)
            .<CacheIdentity, AdoptedCache>build()
            .asMap();

    private volatile @Nullable AdoptedCache first;

    /** Adopting may wait for Redis, so it happens outside the map's lock. */
    @Nullable
    AdoptedCache of(Cache cache, Function<Cache, @Nullable AdoptedCache> adopting) {
        CacheIdentity identity = CacheIdentity.of(cache);
        AdoptedCache known = caches.get(identity);
        if (known == null) {
            AdoptedCache made = adopting.apply(cache);
            AdoptedCache earlier = made == null ? null : caches.putIfAbsent(identity, made);
            known = earlier == null ? made : earlier;
            first = first == null ? known : first;
        }
        return known;
    }

    @Nullable
    AdoptedCache first() {
        return first;
    }

    /** Carries out an eviction that names the cache, and perhaps a record's key, as the endpoint's do. */
    void apply(Records changed, Change change) {
        Collection<AdoptedCache> all =
                caches.values().stream().filter(each -> each.records == changed).toList();
        if (!(change.removal() instanceof Change.Evict evict)) {
            all.forEach(each -> each.writer.clear());
            return;
        }
        Object named = Keys.withoutScope(evict.key());
        for (AdoptedCache each : all) {
            if (named.equals(evict.key())
                    || each.recordKey(applicationKey(named)).equals(evict.key())) {
                keysThatPrintAs(named, each).forEach(each.writer::evict);
            }
        }
    }

    /** The endpoint gets a key as text, which does not say whether 42 is an {@code Integer} or a {@code Long}. */
    private static Set<Object> keysThatPrintAs(Object named, AdoptedCache adopted) {
        Set<Object> keys = new LinkedHashSet<>(Set.of(applicationKey(named)));
        if (named instanceof Long number && number == number.intValue()) {
            keys.add(number.intValue());
        }
        adopted.records.entries.store().keyStates().keySet().stream()
                .map(Keys::withoutScope)
                .filter(key -> key instanceof CacheKind.OwnKey && key.toString().equals(named.toString()))
                .forEach(key -> keys.add(applicationKey(key)));
        return keys;
    }

    private static Object applicationKey(Object recordKey) {
        return recordKey instanceof CacheKind.OwnKey own ? own.key() : recordKey;
    }
}
