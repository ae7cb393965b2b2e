package io.stampede.core.store;

import io.stampede.objects.key.KeyGroups;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A write from outside the read path. Each one voids the tickets of the entries that it touches. */
public sealed interface Change {

    /** The change that only removes what this one touches: an {@link Evict} or a {@link EvictGroup}. */
    default Change removal() {
        return this;
    }

    /** The name of the cache that it is about, or null for the eviction of a tag or the like. */
    default @Nullable String cacheName() {
        return this instanceof EvictGroup group ? KeyGroups.cacheOf(group.group) : ((Evict) removal()).cache;
    }

    /** The change by which the application evicts a group. For a key group, that is the eviction of its key. */
    static Change evicting(String group) {
        Object key = KeyGroups.keyOf(group);
        return key == null ? new EvictGroup(group) : new Evict(Objects.requireNonNull(KeyGroups.cacheOf(group)), key);
    }

    /** Removes a key's values of every type. */
    record Evict(String cache, Object key) implements Change {}

    /** Ends the {@code ttl} of a key's values now, so that only stale windows still serve them. */
    record Expire(String cache, Object key) implements Change {

        @Override
        public Evict removal() {
            return new Evict(cache, key);
        }
    }

    /** Removes every entry of a group. */
    record EvictGroup(String group) implements Change {}

    /**
     * Evicts a key and stores one value in its place.
     *
     * @param began when the put's transaction began, or null with none. If the key may have been evicted since then,
     *     the put only evicts, because the other transaction may have committed newer data.
     */
    record Put(
            String cache,
            Store store,
            Address address,
            Store.PreparedValue prepared,
            Lifetime lifetime,
            @Nullable Long began)
            implements Change {

        @Override
        public Evict removal() {
            return new Evict(cache, address.key());
        }
    }
}
