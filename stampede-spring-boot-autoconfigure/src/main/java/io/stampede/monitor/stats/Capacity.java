package io.stampede.monitor.stats;

import io.stampede.core.cache.Upstream;
import io.stampede.core.policy.Limits;
import org.jspecify.annotations.Nullable;

/** Says which limits advice and forecasts may rely on. */
public final class Capacity {

    private Capacity() {}

    /**
     * What an upstream is known to take, or null if nothing is known. An automatic concurrency counts only while the
     * upstream is congested. At other times it would grow if more loads came.
     */
    public static @Nullable Limits of(@Nullable Upstream upstream) {
        if (upstream == null) {
            return null;
        }
        Limits limits = upstream.limits();
        if (!limits.automatic() || upstream.isCongested()) {
            return limits;
        }
        return limits.rate() == null ? null : limits.withConcurrency(Limits.MAX_CONCURRENCY);
    }
}
