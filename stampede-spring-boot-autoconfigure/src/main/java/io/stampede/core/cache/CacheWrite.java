package io.stampede.core.cache;

import io.stampede.core.store.Address;
import io.stampede.core.store.Change;
import io.stampede.core.store.Count;
import io.stampede.objects.key.EvictedKey;
import io.stampede.objects.key.Groups;
import io.stampede.objects.key.Identity;
import io.stampede.objects.key.Keys;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An eviction, expiry or put that the application has asked for, and that {@link Writes} carries out. The factory
 * methods take the caller's tenant as {@code scope}. A cache with {@code scoped: false} ignores it.
 *
 * <p>A new kind of eviction needs a factory method here, an attribute of {@code @StampedeEvict}, and the lines that
 * read it in {@code Eviction}. Transactions, aspects, stores and counts treat all writes alike.
 *
 * @param cache null for an eviction by tag, which applies to every cache
 * @param count what the statistics count it as. It is null if it only accompanies a write that is counted.
 */
public record CacheWrite(
        @Nullable NamedCache cache, Change change, @Nullable Count count) {

    private static final int MAX_KEYS = 10_000;

    /**
     * Whether an eviction of so many keys is to clear the cache instead, which takes Redis no longer than one key. An
     * adopted cache is never cleared unasked, because its {@code clear} may delete other data too.
     */
    public static boolean areTooManyKeys(NamedCache cache, int keys) {
        return keys > MAX_KEYS && !cache.policy().adopted();
    }

    public static CacheWrite evict(NamedCache cache, @Nullable String scope, Object key) {
        return new CacheWrite(
                cache, new Change.Evict(cache.name(), Keys.scoped(within(cache, scope), key)), Count.EVICTED_KEY);
    }

    /** Evicts the entry of an argument, and those of all arguments that equal it. */
    public static List<CacheWrite> evictEqual(NamedCache cache, @Nullable String scope, EvictedKey evicted) {
        return afterEvictingOthers(cache, scope, evicted, evict(cache, scope, evicted.key()));
    }

    /**
     * A write of an argument's own entry, after evictions of the entries whose arguments equal it but differ in content.
     * If the argument cannot be a key, nothing tells which those are, and the cache is cleared instead.
     */
    public static List<CacheWrite> afterEvictingOthers(
            NamedCache cache, @Nullable String scope, EvictedKey evicted, CacheWrite own) {
        Identity identity = evicted.identity();
        if (identity == null) {
            return List.of(clear(cache, scope));
        }
        List<CacheWrite> writes = new ArrayList<>();
        for (String name : identity.evicted()) {
            writes.add(new CacheWrite(
                    cache, new Change.EvictGroup(Groups.identity(cache.name(), within(cache, scope), name)), null));
        }
        identity.plainKeys().forEach(key -> writes.add(evict(cache, scope, key)));
        writes.add(own);
        return writes;
    }

    public static CacheWrite expire(NamedCache cache, @Nullable String scope, Object key) {
        return new CacheWrite(
                cache, new Change.Expire(cache.name(), Keys.scoped(within(cache, scope), key)), Count.EXPIRED_KEY);
    }

    public static CacheWrite put(TypedCache typedCache, Address address, @Nullable Object value, @Nullable Long began) {
        Change put = typedCache.put(address, value, began);
        return new CacheWrite(typedCache.cache(), put, put instanceof Change.Put ? Count.PUT : Count.EVICTED_KEY);
    }

    public static CacheWrite clear(NamedCache cache, @Nullable String scope) {
        return new CacheWrite(
                cache, new Change.EvictGroup(Groups.cache(cache.name(), within(cache, scope))), Count.EVICTED_ALL);
    }

    public static List<CacheWrite> evictTags(@Nullable String scope, List<?> tags) {
        return Groups.ofTags(scope, tags).stream()
                .map(group -> new CacheWrite(
                        null, new Change.EvictGroup(group), Groups.isOneTag(group) ? Count.EVICTED_TAG : null))
                .toList();
    }

    public boolean isPut() {
        return change instanceof Change.Put;
    }

    /** The write that only removes what this one touches. */
    public CacheWrite removal() {
        return change instanceof Change.EvictGroup ? this : new CacheWrite(cache, change.removal(), Count.EVICTED_KEY);
    }

    private static @Nullable String within(NamedCache cache, @Nullable String scope) {
        return cache.policy().scoped() ? scope : null;
    }
}
