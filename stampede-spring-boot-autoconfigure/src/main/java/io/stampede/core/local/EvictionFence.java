package io.stampede.core.local;

import io.stampede.core.concurrent.Time;
import io.stampede.core.policy.Setting;
import io.stampede.core.store.Address;
import io.stampede.core.store.Change;
import io.stampede.core.store.Validity;
import java.time.Duration;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLongArray;

/**
 * Remembers this process's evictions in bounded space, so that a value which was read before one is not stored after
 * it.
 *
 * <p>Every eviction writes its time into one of 4,096 buckets, which take no lock and forget nothing. They answer whether a
 * key may have been evicted since some time, such as the start of a transaction. Keys share buckets, so the answer may be
 * a false yes, which only means that one value is not stored.
 *
 * <p>Under {@code replica-lag} a false yes would cost a second load. So recent evictions are also kept by their exact key
 * or group, and the monitor covers those.
 */
final class EvictionFence {

    static final long NEVER = Long.MIN_VALUE;

    private static final int BUCKETS = 4096;
    private static final int MOST_RECENT = 50_000;

    private final Time time;
    private final Generations generations = new Generations();
    private final AtomicLongArray stamps = new AtomicLongArray(BUCKETS);

    /** The oldest comes first. */
    private final Map<Change, Long> recent = new LinkedHashMap<>();

    /** A cache may be opened just after another node has evicted from it, so the default applies from the start. */
    private long keptFor = ((Duration) Setting.REPLICA_LAG.defaultValue()).toNanos();

    private long overflowedUntil = NEVER;

    EvictionFence(Time time) {
        this.time = time;
        for (int i = 0; i < BUCKETS; i++) {
            stamps.set(i, NEVER);
        }
    }

    Validity validity(List<String> groups) {
        return generations.validity(groups);
    }

    void evictGroup(String group) {
        addRecent(new Change.EvictGroup(group));
        dropGroup(group);
    }

    /**
     * Like {@link #evictGroup}, but nothing says that the data has changed. It records the time before it ends the
     * generation. Otherwise a thread could get the next generation, see no eviction, and store an old value under it.
     */
    void dropGroup(String group) {
        stamps.accumulateAndGet(bucket(group, ""), time.now(), Math::max);
        generations.end(group);
    }

    void stamp(String cache, Object key) {
        addRecent(new Change.Evict(cache, key));
        stamps.accumulateAndGet(bucket(cache, key), time.now(), Math::max);
    }

    boolean mayHaveEvicted(String cache, Object key, List<String> groups, long since) {
        if (stamps.get(bucket(cache, key)) >= since) {
            return true;
        }
        for (String group : groups) {
            if (stamps.get(bucket(group, "")) >= since) {
                return true;
            }
        }
        return false;
    }

    /**
     * The time of the latest eviction of the key or of one of its groups. It may be {@link #NEVER} if there was none since
     * that time. An eviction that was forgotten for lack of room counts for every key.
     */
    long lastEviction(String cache, Address address, long since) {
        if (!mayHaveEvicted(cache, address.key(), address.groups(), since)) {
            return NEVER;
        }
        synchronized (this) {
            long latest = recent.getOrDefault(new Change.Evict(cache, address.key()), overflowedUntil);
            for (String group : address.groups()) {
                latest = Math.max(latest, recent.getOrDefault(new Change.EvictGroup(group), NEVER));
            }
            return latest;
        }
    }

    /** Has {@link #lastEviction} look back at least so far. */
    synchronized void keepFor(long nanos) {
        keptFor = Math.max(keptFor, nanos);
    }

    private synchronized void addRecent(Change removal) {
        long now = time.now();
        recent.remove(removal);
        recent.put(removal, now);
        forgetOld(now);
    }

    synchronized void forgetOld(long now) {
        for (Iterator<Long> oldest = recent.values().iterator(); oldest.hasNext(); oldest.remove()) {
            long evictedAt = oldest.next();
            if (now - evictedAt <= keptFor) {
                if (recent.size() <= MOST_RECENT) {
                    return;
                }
                overflowedUntil = evictedAt;
            }
        }
    }

    private static int bucket(String name, Object key) {
        return Math.floorMod(31 * name.hashCode() + key.hashCode(), BUCKETS);
    }
}
