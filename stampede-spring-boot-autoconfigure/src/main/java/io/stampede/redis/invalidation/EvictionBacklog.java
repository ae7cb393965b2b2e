package io.stampede.redis.invalidation;

import io.stampede.key.Groups;
import io.stampede.store.Change;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The evictions that Redis has not confirmed, in bounded space. The monitor covers all state. */
final class EvictionBacklog {

    static final int MOST = 10_000;

    private final Set<String> caches;

    /** Each change with when it was last made, so that a replay does not strike off one made again meanwhile. */
    private final Map<Change, Long> changes = new LinkedHashMap<>();

    private long made;

    /** @param caches a live view of the names of the caches in Redis */
    EvictionBacklog(Set<String> caches) {
        this.caches = caches;
    }

    /** Only the removal is kept: by the replay a put's value may be old, and an expiry would stretch stale windows. */
    synchronized void add(Change change) {
        changes.put(change.removal(), ++made);
        if (changes.size() > MOST) {
            List<Change> all = List.copyOf(changes.keySet());
            changes.clear();
            // A tag may also be on caches that only other nodes have, so tags are kept as they are while they fit.
            boolean groupsFit =
                    all.stream().filter(Change.EvictGroup.class::isInstance).count() <= MOST / 2;
            for (Change each : all) {
                if (groupsFit && each instanceof Change.EvictGroup) {
                    changes.put(each, ++made);
                } else {
                    cachesTouchedBy(each)
                            .forEach(cache -> changes.put(new Change.EvictGroup(Groups.cache(cache, null)), ++made));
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

    synchronized void confirm(Change change, @Nullable Long madeAt) {
        changes.remove(change, madeAt);
    }

    synchronized int size() {
        return changes.size();
    }
}
