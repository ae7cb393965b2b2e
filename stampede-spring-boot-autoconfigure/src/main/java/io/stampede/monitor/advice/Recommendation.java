package io.stampede.monitor.advice;

import io.stampede.monitor.fleet.Merged;
import io.stampede.monitor.fleet.Merged.Rule;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A piece of advice: something about a cache or the fleet that an operator should act on.
 *
 * @param message differs with each node's figures. Advice with no figures can be about several places in the code, which
 *     only its message tells apart.
 * @param figures the measurements that raised the advice
 * @param property the property to set to {@code value}, or null if no setting helps
 * @param exampleKeys some keys that the advice is about, as its reader may see them. A message never holds a key.
 * @param fields the names of the values' fields that the advice is about
 */
public record Recommendation(
        @Merged(Rule.IDENTITY) Code code,
        @Merged(value = Rule.IDENTITY, unless = "figures") String message,
        @Merged(Rule.FIRST) Map<String, Number> figures,
        @Merged(Rule.IDENTITY) @Nullable String property,
        @Nullable String value,
        @Merged(Rule.FIRST) @Nullable List<String> exampleKeys,
        @Nullable List<String> fields) {

    /** Operators' alerts match on these names, so they must not change. */
    public enum Code {
        SELF_INVOCATION,
        JITTER_TOO_NARROW,
        UPSTREAM_TOO_SMALL,
        HEAD_START_NEAR_TTL,
        DELTA_AT_CEILING,
        LOAD_HUNG,
        CALLERS_REJECTED,
        POSSIBLE_CONGESTION,
        REFRESHES_FAILING,
        FAILURES_HIDDEN,
        LOADS_FAILING,
        EVICTED_FOR_SIZE,
        EVICTED_FOR_MEMORY,
        SELDOM_READ,
        CHANGED_WITHOUT_EVICTION,
        VALUES_RARELY_CHANGE,
        TABLE_WRITTEN_OFTEN,
        TABLES_UNKNOWN,
        COPYING_COSTLY,
        VALUES_UNSTORABLE,
        KEYS_UNUSABLE,
        BACKGROUND_FELL_BACK,
        REDIS_OUT,
        NODE_SILENT,
        PARTLY_ADOPTED
    }

    public Recommendation {
        figures = new TreeMap<>(figures);
    }

    public Recommendation(
            Code code, String message, Map<String, Number> figures, @Nullable String property, @Nullable String value) {
        this(code, message, figures, property, value, null, null);
    }

    /** Advice that no setting helps with. */
    public Recommendation(Code code, String message, Map<String, Number> figures) {
        this(code, message, figures, null, null);
    }
}
