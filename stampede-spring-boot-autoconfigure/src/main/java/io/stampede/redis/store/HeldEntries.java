package io.stampede.redis.store;

import io.stampede.core.local.LocalStore;
import io.stampede.core.store.Address;
import io.stampede.core.store.Entry;
import io.stampede.core.store.KeyState;
import io.stampede.core.store.Validity;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The entries that one Redis store holds in this process. Replies from Redis are handled on many threads, so an older
 * value may arrive after a newer one. That is harmless for a near copy, but a value that only this process has would be
 * lost, and loaded again. So a key's lock makes looking at its entry and replacing it one step. Evictions and hits do
 * not take that lock.
 */
final class HeldEntries {

    private final LocalStore local;
    private final Object[] locks = Stream.generate(Object::new).limit(64).toArray();

    HeldEntries(LocalStore local) {
        this.local = local;
    }

    /** The key's entry, whether or not it may be served. */
    @Nullable
    Entry get(Object key) {
        KeyState keyState = local.peek(key);
        return keyState == null ? null : keyState.entry();
    }

    /** The validity of the key's entry if its value is one that Redis cannot hold, and otherwise null. */
    @Nullable
    InProcessValidity inProcess(Object key) {
        return InProcessValidity.of(get(key));
    }

    /**
     * Holds an entry, unless the key may have been evicted after {@code since}.
     *
     * @param replaces tells whether the key's present entry may go
     */
    boolean hold(Address address, long since, Predicate<@Nullable Entry> replaces, Function<Validity, Entry> entry) {
        synchronized (locks[Math.floorMod(address.key().hashCode(), locks.length)]) {
            return replaces.test(get(address.key())) && local.hold(address, since, entry);
        }
    }
}
