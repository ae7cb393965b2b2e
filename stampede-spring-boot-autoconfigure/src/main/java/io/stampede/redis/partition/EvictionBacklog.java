package io.stampede.redis.partition;

import io.stampede.core.store.Change;
import io.stampede.redis.protocol.Subjects;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The evictions that have not reached Redis, kept so that they can be replayed. When there are too many, they are
 * replaced by evictions of whole caches, which removes more than is needed but never less. The monitor covers all
 * state.
 */
public final class EvictionBacklog {

    static final int MOST = 10_000;

    private final Supplier<List<Change>> clearTagged;

    /** Each change has a sequence number, so that a replay does not remove a change that was repeated while it ran. */
    private final Map<Change, Long> changes = new LinkedHashMap<>();

    private long lastSequence;

    /** @param clearTagged gives the changes that empty every cache which may have tags, on any node */
    EvictionBacklog(Supplier<List<Change>> clearTagged) {
        this.clearTagged = clearTagged;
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
            // Giving up a tag costs every tagged cache, so groups are kept as they are while they fit.
            boolean groupsFit =
                    all.stream().filter(Change.EvictGroup.class::isInstance).count() <= MOST / 2;
            for (Change each : all) {
                boolean kept = groupsFit && each instanceof Change.EvictGroup;
                changes.put(kept ? each : Subjects.clear(Subjects.of(each)), ++lastSequence);
            }
        }
    }

    /** Like {@link #all}, once Redis has answered. Only then is it known which caches of other nodes have tags. */
    public synchronized Map<Change, Long> toReplay() {
        if (changes.remove(Subjects.clear(Subjects.TAGS)) != null) {
            clearTagged.get().forEach(change -> changes.put(change, ++lastSequence));
        }
        return all();
    }

    synchronized Map<Change, Long> all() {
        return new LinkedHashMap<>(changes);
    }

    /** Removes a change that has been replayed, unless it was added again after {@link #all} gave it this number. */
    public synchronized void confirm(Change change, @Nullable Long sequence) {
        changes.remove(change, sequence);
    }

    synchronized int size() {
        return changes.size();
    }
}
