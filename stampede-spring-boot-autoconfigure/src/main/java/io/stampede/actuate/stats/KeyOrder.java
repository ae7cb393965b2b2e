package io.stampede.actuate.stats;

import io.stampede.actuate.KeyReport;
import io.stampede.actuate.RefusedRequestException;
import io.stampede.actuate.stats.CacheScan.KeySnapshot;
import io.stampede.policy.Setting;
import io.stampede.store.Entry;
import java.util.Arrays;
import java.util.List;

/** What {@code sort=} takes: a field of {@link KeyReport}. The largest comes first, but the soonest to expire. */
public enum KeyOrder {
    HITS("hits"),
    RATE("readsPerSecond"),
    HERD("herd"),
    DELTA("deltaMillis"),
    LAST_LOAD("lastLoadMillis"),
    AGE("ageMillis"),
    EXPIRES_IN("expiresInMillis"),
    COALESCED("coalesced"),
    LOADS("loads"),
    EARLY_REFRESHES("earlyRefreshes"),
    FAILURES("failures");

    /** Less than any difference in rate that shows, so that hits only break ties, as when traffic has stopped. */
    private static final double TIE_BREAK = 1e-12;

    private final String field;

    KeyOrder(String field) {
        this.field = field;
    }

    /** By its field's name, or by its own, which has no unit. */
    public static KeyOrder named(String name) {
        for (KeyOrder order : values()) {
            if (List.of(Setting.relaxed(order.field), Setting.relaxed(order.name()))
                    .contains(Setting.relaxed(name))) {
                return order;
            }
        }
        throw RefusedRequestException.badRequest("sort must be one of "
                + Arrays.stream(values()).map(order -> order.field).toList() + ".");
    }

    double score(KeySnapshot seen) {
        Entry entry = seen.entry();
        return switch (this) {
            case HITS -> (double) seen.keyState().hits();
            case RATE -> seen.readRate() * Units.SECOND + seen.keyState().hits() * TIE_BREAK;
            case HERD -> seen.readRate() * seen.delta();
            case DELTA -> seen.delta();
            case LAST_LOAD -> (double) seen.keyState().lastLoad();
            case AGE -> entry == null ? Double.NEGATIVE_INFINITY : (double) entry.age(seen.now());
            case EXPIRES_IN ->
                entry == null ? Double.NEGATIVE_INFINITY : (double) (entry.age(seen.now()) - entry.life());
            case COALESCED -> (double) seen.keyState().coalesced();
            case LOADS -> (double) seen.keyState().loads();
            case EARLY_REFRESHES -> (double) seen.keyState().earlyRefreshes();
            case FAILURES -> seen.keyState().failures();
        };
    }
}
