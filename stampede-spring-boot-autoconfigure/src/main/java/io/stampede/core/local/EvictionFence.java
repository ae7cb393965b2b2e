package io.stampede.core.local;

import io.stampede.core.concurrent.Time;
import io.stampede.core.policy.Setting;
import io.stampede.core.store.Address;
import io.stampede.core.store.Validity;
import java.time.Duration;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLongArray;

/**
 * Remembers this process's evictions in bounded space, so that a value which was read before one is not stored after
 * it. It answers whether a key may have been evicted since some time, such as the start of a transaction. A false yes
 * costs one more load.
 *
 * <p>Every eviction writes its time into one of 4,096 buckets, which forget nothing and are read without a lock. Keys share
 * buckets, so the recent evictions of each cache are also kept by their keys' hash codes. A bucket's yes then stands only if
 * that cache has had an eviction since the time in question that is no longer recent. The monitor covers all changes.
 */
final class EvictionFence {

    static final long NEVER = Long.MIN_VALUE;

    private static final int BUCKETS = 4096;
    private static final int MOST_RECENT = 50_000;

    /** These stand in place of a cache's name, and the groups' names are their keys. */
    private enum GroupChange {
        EVICTED,
        DROPPED
    }

    /** The recent evictions of one cache. They hold no key, because an adopted cache's key may be large or may change. */
    private static final class RecentKeys {
        /** By hash code. The oldest comes first. */
        final Map<Integer, Long> times = new LinkedHashMap<>();

        long forgottenUntil = NEVER;
    }

    private final Time time;
    private final Generations generations = new Generations();
    private final AtomicLongArray stamps = new AtomicLongArray(BUCKETS);
    private final Map<Object, RecentKeys> byCache = new HashMap<>();

    /** The cache that forgets an eviction when all together remember too many. */
    private RecentKeys largest = new RecentKeys();

    private int remembered;

    /** A cache may be opened just after another node has evicted from it, so the default applies from the start. */
    private long keptFor = ((Duration) Setting.REPLICA_LAG.defaultValue()).toNanos();

    EvictionFence(Time time) {
        this.time = time;
        for (int i = 0; i < BUCKETS; i++) {
            stamps.set(i, NEVER);
        }
    }

    Validity validity(List<String> groups) {
        return generations.validity(groups);
    }

    /**
     * Records the time before it ends the generation. Otherwise a thread could get the next generation, see no eviction,
     * and store an old value under it.
     */
    void evictGroup(String group) {
        record(GroupChange.EVICTED, group.hashCode());
        generations.end(group);
    }

    /** Like {@link #evictGroup}, but nothing says that the data has changed, so {@link #lastEviction} ignores it. */
    void dropGroup(String group) {
        record(GroupChange.DROPPED, group.hashCode());
        generations.end(group);
    }

    void stamp(String cache, Object key) {
        record(cache, key.hashCode());
    }

    boolean mayHaveEvicted(String cache, Object key, List<String> groups, long since) {
        return lastEviction(cache, new Address(key, groups), since) >= since
                || latestOfAny(GroupChange.DROPPED, groups, since) >= since;
    }

    /** The time of the latest eviction of the key or of one of its groups. It may be {@link #NEVER} if that is before {@code since}. */
    long lastEviction(String cache, Address address, long since) {
        return Math.max(
                latest(cache, address.key().hashCode(), since),
                latestOfAny(GroupChange.EVICTED, address.groups(), since));
    }

    private long latestOfAny(GroupChange kind, List<String> groups, long since) {
        long latest = NEVER;
        for (int i = 0; i < groups.size(); i++) {
            latest = Math.max(latest, latest(kind, groups.get(i).hashCode(), since));
        }
        return latest;
    }

    private long latest(Object cache, int hash, long since) {
        long stamp = stamps.get(bucket(cache, hash));
        if (stamp < since) {
            return NEVER;
        }
        synchronized (this) {
            RecentKeys recent = byCache.get(cache);
            return recent == null ? NEVER : recent.times.getOrDefault(hash, Math.min(stamp, recent.forgottenUntil));
        }
    }

    /** Has evictions count as recent for at least so long. */
    synchronized void keepFor(long nanos) {
        keptFor = Math.max(keptFor, nanos);
    }

    private synchronized void record(Object cache, int hash) {
        long now = time.now();
        stamps.set(bucket(cache, hash), now);
        RecentKeys recent = byCache.computeIfAbsent(cache, unused -> new RecentKeys());
        remembered += recent.times.remove(hash) == null ? 1 : 0;
        recent.times.put(hash, now);
        largest = recent.times.size() > largest.times.size() ? recent : largest;
        forgetOld(largest, now);
    }

    synchronized void forgetOld(long now) {
        byCache.values().forEach(recent -> forgetOld(recent, now));
    }

    private void forgetOld(RecentKeys recent, long now) {
        for (Iterator<Long> oldest = recent.times.values().iterator(); oldest.hasNext(); oldest.remove()) {
            long evictedAt = oldest.next();
            if (now - evictedAt <= keptFor && remembered <= MOST_RECENT) {
                return;
            }
            recent.forgottenUntil = evictedAt;
            remembered--;
        }
    }

    private static int bucket(Object cache, int hash) {
        return Math.floorMod(31 * cache.hashCode() + hash, BUCKETS);
    }
}
