package io.stampede.core.local;

import io.stampede.core.concurrent.Time;
import io.stampede.core.policy.Setting;
import io.stampede.core.store.Address;
import io.stampede.core.store.Change;
import java.time.Duration;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Remembers when each key and group was last evicted, for as long as {@code replica-lag} needs to know. Unlike the
 * buckets of the {@link EvictionFence}, it never takes one key for another. The monitor covers all state.
 */
final class EvictionTimes {

    static final long NEVER = Long.MIN_VALUE;

    private static final int MOST = 50_000;

    private final Time time;

    /** The oldest comes first. */
    private final Map<Change, Long> times = new LinkedHashMap<>();

    /** A cache may be opened just after another node has evicted from it, so the default applies from the start. */
    private long keptFor = ((Duration) Setting.REPLICA_LAG.defaultValue()).toNanos();

    private long overflowedUntil = NEVER;

    EvictionTimes(Time time) {
        this.time = time;
    }

    synchronized void keepFor(long nanos) {
        keptFor = Math.max(keptFor, nanos);
    }

    synchronized void add(Change change) {
        Change removal = change.removal();
        long now = time.now();
        times.remove(removal);
        times.put(removal, now);
        forgetOld(now);
    }

    synchronized void forgetOld() {
        forgetOld(time.now());
    }

    private void forgetOld(long now) {
        for (Iterator<Long> oldest = times.values().iterator(); oldest.hasNext(); oldest.remove()) {
            long evictedAt = oldest.next();
            if (now - evictedAt <= keptFor) {
                if (times.size() <= MOST) {
                    return;
                }
                overflowedUntil = evictedAt;
            }
        }
    }

    /**
     * The time of the latest eviction of the key or of one of its groups, or {@link #NEVER}. An eviction that was
     * forgotten for lack of room counts for every key.
     */
    synchronized long latest(String cache, Address address) {
        long latest = times.getOrDefault(new Change.Evict(cache, address.key()), overflowedUntil);
        for (String group : address.groups()) {
            latest = Math.max(latest, times.getOrDefault(new Change.EvictGroup(group), NEVER));
        }
        return latest;
    }
}
