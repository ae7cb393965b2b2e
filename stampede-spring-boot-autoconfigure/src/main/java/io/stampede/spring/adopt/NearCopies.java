package io.stampede.spring.adopt;

import io.stampede.core.cache.NamedCache;
import io.stampede.core.cache.TypedCache;
import io.stampede.core.cache.Writes;
import io.stampede.core.store.Address;
import io.stampede.core.store.Backend;
import io.stampede.core.store.Change;
import io.stampede.core.store.Entry;
import io.stampede.core.store.KeyState;
import io.stampede.core.store.Lifetime;
import io.stampede.core.store.Store;
import io.stampede.objects.copy.CopyOnRead;
import io.stampede.objects.key.Keys;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache.ValueWrapper;
import org.springframework.cache.support.SimpleValueWrapper;

/**
 * This node's copies of a shared cache's values, for {@code near-cache: true}. A copy is served only while its key has the
 * record that it had before the value was read. Every eviction reaches the records, so none needs to reach the copies.
 */
final class NearCopies {

    private record Copy(
            Object recordKey, long record, @Nullable Object value) implements Store.PreparedValue {

        @Override
        public @Nullable String refusal() {
            return null;
        }

        @Override
        public Object content() {
            return this;
        }
    }

    private final String name;
    private final TypedCache records;
    private final Backend local;
    private final Store store;

    NearCopies(TypedCache records, Backend local) {
        this.records = records;
        this.local = local;
        NamedCache cache = records.cache();
        name = cache.name() + " (copies)";
        store = local.open(name, cache.policy(), Object.class, cache.counts());
    }

    /** The value, unless there is no valid copy or this call is chosen to refresh it. It counts as a hit. */
    @Nullable
    ValueWrapper find(@Nullable String scope, Object key) {
        KeyState keyState = store.peek(Keys.scoped(scope, CacheKind.ownKey(key)));
        Entry entry = keyState == null ? null : keyState.entry();
        return entry != null
                        && entry.content() instanceof Copy copy
                        && Note.recordOf(records.hit(copy.recordKey)) == copy.record
                ? new SimpleValueWrapper(CopyOnRead.open(copy.value))
                : null;
    }

    void keep(
            @Nullable String scope,
            Object key,
            @Nullable Object value,
            Object recordKey,
            long record,
            Lifetime lifetime) {
        Store.PreparedValue prepared = store.prepare(value);
        if (prepared.isShareable() && !Note.WRITING.isOn(record)) {
            Address address = new Address(Keys.scoped(scope, CacheKind.ownKey(key)), List.of());
            Copy copy = new Copy(recordKey, record, prepared.content());
            Writes.applyTo(local, List.of(new Change.Put(name, store, address, copy, lifetime, null)));
        }
    }
}
