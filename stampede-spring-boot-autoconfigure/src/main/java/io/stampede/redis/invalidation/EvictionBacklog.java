package io.stampede.redis.invalidation;

import io.stampede.key.Groups;
import io.stampede.store.Change;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The evictions that have not reached Redis, kept so that they can be replayed. When there are too many, they are
 * replaced by evictions of whole caches, which removes more than is needed but never less. The monitor covers all
 * state.
 */
final class EvictionBacklog {

    static final int MOST = 10_000;

    private final Set<String> caches;

    /** Each change has a sequence number, so that a replay does not remove a change that was repeated while it ran. */
    private final Map<Change, Long> changes = new LinkedHashMap<>();

    private long lastSequence;

    /** @param caches a live view of the names of the caches in Redis */
    EvictionBacklog(Set<String> caches) {
        this.caches = caches;
    }

    /**
     * Keeps only the removal that a change implies. By the time of the replay a put's value may be old, and a late
     * expiry would start the stale windows too late.
     */
    synchronized void add(Change change) {
        changes.put(change.removal(), ++lastSequence);
        if (changes.size() > MOST) {
            List<Change> all = List.copyOf(changes.keySet());
            changes.clear();
            // A tag may also be on caches that only other nodes have. Evicting this node's caches would miss those, so
            // groups are kept as they are while they fit.
            boolean groupsFit =
                    all.stream().filter(Change.EvictGroup.class::isInstance).count() <= MOST / 2;
            for (Change each : all) {
                if (groupsFit && each instanceof Change.EvictGroup) {
                    changes.put(each, ++lastSequence);
                } else {
                    cachesTouchedBy(each)
                            .forEach(cache ->
                                    changes.put(new Change.EvictGroup(Groups.cache(cache, null)), ++lastSequence));
                }
            }
        }
    }

    private Set<String> cachesTouchedBy(Change change) {
        if (change instanceof Change.Evict evict) {
            return Set.of(evict.cache());
        }

        String group = ((Change.EvictGroup) change).group();
        return caches.stream()
                .filter(cache -> group.startsWith(Groups.cache(cache, null)))
                .findAny()
                .map(Set::of)
                .orElse(caches);
    }

    synchronized Map<Change, Long> all() {
        return new LinkedHashMap<>(changes);
    }

    /** Removes a change that has been replayed, unless it was added again after {@link #all} gave it this number. */
    synchronized void confirm(Change change, @Nullable Long sequence) {
        changes.remove(change, sequence);
    }

    synchronized int size() {
        return changes.size();
    }
}
