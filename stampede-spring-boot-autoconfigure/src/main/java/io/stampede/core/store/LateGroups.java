package io.stampede.core.store;

import java.util.List;
import java.util.Map;

/**
 * The groups that a load's result has joined after the load began, as {@link Store#join} has checked them. They come from
 * the result's own tags, and from whatever the load has read, such as the entries of other caches.
 *
 * @param checkedAt none of them was evicted between the start of the load and this time
 * @param reloadTime when the value is to be loaded again because of {@code replica-lag}, or {@link Lifetime#NO_RELOAD}
 * @param tokens by group, the generations that the entry's partition of Redis had
 * @param elsewhere stands for the generations that other partitions had. It is empty if none of those matters.
 */
public record LateGroups(
        List<String> names, long checkedAt, long reloadTime, Map<String, String> tokens, String elsewhere) {

    public static final LateGroups NONE = new LateGroups(List.of(), Long.MAX_VALUE, Lifetime.NO_RELOAD);

    /** One of the groups may have been evicted since the load began, so no store takes the result. */
    public static final LateGroups REFUSED = new LateGroups(List.of(), Long.MIN_VALUE, Lifetime.NO_RELOAD);

    public LateGroups(List<String> names, long checkedAt, long reloadTime) {
        this(names, checkedAt, reloadTime, Map.of(), "");
    }

    public boolean isRefused() {
        return checkedAt == Long.MIN_VALUE;
    }

    public LateGroups withTokens(Map<String, String> own, String others) {
        return isRefused() ? this : new LateGroups(names, checkedAt, reloadTime, own, others);
    }
}
