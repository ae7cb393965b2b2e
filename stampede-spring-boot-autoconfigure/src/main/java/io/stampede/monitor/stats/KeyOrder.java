package io.stampede.monitor.stats;

import io.stampede.core.policy.Setting;
import io.stampede.core.store.Entry;
import io.stampede.monitor.stats.CacheScan.KeySnapshot;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/**
 * The orders that the endpoint's {@code sort=} takes. Each lists the key with the largest figure first, except {@code
 * EXPIRES_IN}, which begins with the key that expires soonest.
 */
public enum KeyOrder {
    HITS("hits"),
    RATE("readsPerSecond"),
    HERD("herd"),
    DELTA("deltaMillis"),
    LOAD_TIME("loadMillis"),
    LAST_LOAD("lastLoadMillis"),
    AGE("ageMillis"),
    EXPIRES_IN("expiresInMillis"),
    COALESCED("coalesced"),
    LOADS("loads"),
    EARLY_REFRESHES("earlyRefreshes"),
    CHANGED_REFRESHES("changedRefreshes"),
    UNCHANGED_REFRESHES("unchangedRefreshes"),
    FAILURES("failures");

    /**
     * The weight of a hit in the order by rate. It is so small that hits only decide between keys with equal rates, as
     * when traffic has stopped.
     */
    private static final double TIE_BREAK = 1e-12;

    private final String field;

    KeyOrder(String field) {
        this.field = field;
    }

    /** The field of a key's report that this order sorts by. */
    public String field() {
        return field;
    }

    /** Finds an order by its field, such as {@code deltaMillis}, or by its own name, such as {@code delta}. */
    public static Optional<KeyOrder> named(String name) {
        return Arrays.stream(values())
                .filter(order -> List.of(Setting.relaxed(order.field), Setting.relaxed(order.name()))
                        .contains(Setting.relaxed(name)))
                .findFirst();
    }

    /** A key with a higher score is listed earlier. */
    double score(KeySnapshot snapshot) {
        Entry entry = snapshot.entry();
        return switch (this) {
            case HITS -> (double) snapshot.keyState().hits();
            case RATE ->
                snapshot.readRate() * Units.SECOND + snapshot.keyState().hits() * TIE_BREAK;
            case HERD -> snapshot.herd();
            case DELTA -> snapshot.delta();
            case LOAD_TIME -> snapshot.loadTime();
            case LAST_LOAD -> (double) snapshot.keyState().lastLoad();
            case AGE -> entry == null ? Double.NEGATIVE_INFINITY : (double) entry.age(snapshot.now());
            case EXPIRES_IN ->
                entry == null ? Double.NEGATIVE_INFINITY : (double) (entry.age(snapshot.now()) - entry.life());
            case COALESCED -> (double) snapshot.keyState().coalesced();
            case LOADS -> (double) snapshot.keyState().loads();
            case EARLY_REFRESHES -> (double) snapshot.keyState().earlyRefreshes();
            case CHANGED_REFRESHES -> (double) snapshot.keyState().changedRefreshes();
            case UNCHANGED_REFRESHES -> (double) snapshot.keyState().unchangedRefreshes();
            case FAILURES -> snapshot.keyState().failures();
        };
    }
}
