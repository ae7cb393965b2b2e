package io.stampede.monitor.changes;

import io.stampede.core.cache.TypedCache;
import io.stampede.core.store.Backend;
import io.stampede.core.store.KeyState;
import io.stampede.core.store.Validity;

/**
 * A key whose value a load has replaced. It holds neither value.
 *
 * <p>No message is needed to learn whether the key was evicted, because every eviction reaches each node's store. That
 * of a key leaves its time in the {@link KeyState}, and that of a group ends the old entry's {@link Validity}.
 *
 * @param validity the old value's, which ends when one of its groups is evicted
 * @param oldLoadedAt when the old value's load ended
 * @param oldServedFor for how many nanoseconds the old value could be served
 * @param at when the new value was sent to the store
 */
record ReplacedValue(
        TypedCache typedCache,
        Object key,
        KeyState keyState,
        Validity validity,
        long oldLoadedAt,
        long oldServedFor,
        long at) {

    /** Whether this node knows that nothing has evicted, expired or put the key since the old value was loaded. */
    boolean hadNoEviction() {
        return validity.isNotEvicted() && keyState.isUnevictedSince(oldLoadedAt) && hearsEvictions();
    }

    /** While Redis is out, another node may have evicted the key without this one hearing of it. */
    private boolean hearsEvictions() {
        Backend backend = typedCache.cache().backend();
        Backend relay = backend.relay();
        Backend.Status status = (relay == null ? backend : relay).status();
        return status == null || status.state() == Backend.ConnectionState.UP;
    }
}
