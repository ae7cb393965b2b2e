package io.stampede.engine;

import io.stampede.store.KeyState;
import io.stampede.store.Validity;

/**
 * A key whose value a load has replaced. It holds neither value.
 *
 * @param validity the old value's, which ends when one of its groups is evicted
 * @param oldLoadedAt when the old value's load ended
 * @param oldServedFor for how many nanoseconds the old value could be served
 * @param at when the new value was sent to the store
 */
record Reloaded(
        TypedCache typedCache,
        Object key,
        KeyState keyState,
        Validity validity,
        long oldLoadedAt,
        long oldServedFor,
        long at) {

    /** Whether this node knows that nothing has evicted, expired or put the key since the old value was loaded. */
    boolean hadNoEviction() {
        return validity.isNotEvicted() && keyState.isUnevictedSince(oldLoadedAt);
    }
}
