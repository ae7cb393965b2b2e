package io.stampede.spring.adopt;

import io.stampede.core.cache.NamedCache;
import io.stampede.spring.context.EventLoops;
import org.springframework.core.KotlinDetector;

/**
 * What Spring alone would give a caller who misses, and which they must not lose by waiting for a load that puts nothing.
 *
 * @param takesTurns under {@code sync = true}, a cache in this process lets blocking callers load only one after another
 * @param sharesFailures under {@code sync = true}, Spring's Caffeine cache gives all asynchronous callers the same future
 * @param needsCallersThread whether the method may read thread locals that only the caller's thread has. Under a budget it is
 *     trusted to read none, because no load that had queued could be put.
 */
record WaiterRules(boolean takesTurns, boolean sharesFailures, boolean needsCallersThread) {

    /** For a load that has no caller. */
    static final WaiterRules NONE = new WaiterRules(false, false, false);

    /** It must be called on the caller's thread. */
    static WaiterRules of(CachingCall call, AdoptedRead lookup) {
        CacheKind kind = lookup.adopted.kind;
        if (call.method.style == CachingMethod.ResultStyle.BLOCKING) {
            return new WaiterRules(call.sync && !kind.isShared(), false, true);
        }
        NamedCache cache = lookup.adopted.named;
        return new WaiterRules(
                false,
                call.sync && kind.isSpringsCaffeine(),
                lookup.missedAtOnce
                        && cache.upstream() == null
                        && !cache.refreshesInBackground()
                        && !EventLoops.isCurrentThread()
                        && !KotlinDetector.isSuspendingFunction(call.method.bridged));
    }
}
