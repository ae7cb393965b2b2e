package io.stampede.actuate.advice;

import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A piece of advice: something about a cache that an operator should act on.
 *
 * @param figures the measurements that raised the advice
 * @param property the property to set to {@code value}, or null if no setting helps
 */
public record Recommendation(
        Code code,
        String message,
        Map<String, Number> figures,
        @Nullable String property,
        @Nullable String value) {

    /** Operators' alerts match on these names, so they must not change. */
    public enum Code {
        SELF_INVOCATION,
        EVICTION_KEY_MISMATCH,
        JITTER_TOO_NARROW,
        UPSTREAM_TOO_SMALL,
        HEAD_START_NEAR_TTL,
        DELTA_AT_CEILING,
        LOAD_HUNG,
        CALLERS_REJECTED,
        REFRESHES_FAILING,
        FAILURES_HIDDEN,
        LOADS_FAILING,
        EVICTED_FOR_SIZE,
        EVICTED_FOR_MEMORY,
        SELDOM_READ,
        COPYING_COSTLY,
        VALUES_UNSTORABLE,
        KEYS_UNUSABLE,
        BACKGROUND_FELL_BACK,
        REDIS_OUT
    }

    public Recommendation {
        figures = new TreeMap<>(figures);
    }
}
