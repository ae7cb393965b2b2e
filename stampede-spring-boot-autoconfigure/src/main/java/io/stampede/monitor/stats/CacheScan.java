package io.stampede.monitor.stats;

import io.stampede.Mode;
import io.stampede.core.cache.NamedCache;
import io.stampede.core.cache.TypedCache;
import io.stampede.core.policy.Timing;
import io.stampede.core.store.Count;
import io.stampede.core.store.Entry;
import io.stampede.core.store.KeyState;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The figures that one pass over a cache's keys finds. The constructor makes the pass, and also feeds each key to a
 * {@link Forecast} and a {@link Ranking}. Times are nanoseconds, and rates are for a nanosecond.
 *
 * <p>A scan must not disturb the cache. It takes no lock that a hit takes and keeps nothing for each key. It also looks
 * no key up, because Caffeine would count that as a use of the key.
 */
public final class CacheScan {

    /**
     * A key as the scan saw it.
     *
     * @param entry null unless the key had a value that could be served
     * @param ceiling a delta of this or more may have been cut short by {@code max-delta}
     */
    public record KeySnapshot(
            Object key, KeyState keyState, @Nullable Entry entry, long now, double readRate, double ceiling) {

        /** The key's expected load time. It is known from an expired entry too, and else from the last load. */
        public double delta() {
            Entry last = entry == null ? keyState.entry() : entry;
            return last == null ? (double) keyState.lastLoad() : last.delta();
        }

        /** Like {@link #delta}, but with no ceiling. It is 0 if only the node that ran the load knows it. */
        public double loadTime() {
            return delta() < ceiling ? delta() : beyond(delta(), (double) keyState.lastLoad());
        }

        /** The loads that the key's expiry would cause with no protection. */
        public double herd() {
            return readRate * Math.max(delta(), loadTime());
        }
    }

    /**
     * Keys whose last load failed.
     *
     * @param longestStreak the most failures in a row that any one of them has had
     */
    public record Failures(long keys, int longestStreak) {

        private static final Failures NONE = new Failures(0, 0);

        private Failures plus(KeyState keyState) {
            int streak = keyState.consecutiveFailures();
            return streak == 0 ? this : new Failures(keys + 1, Math.max(longestStreak, streak));
        }
    }

    /**
     * How early XFetch begins to refresh a key.
     *
     * @param shareOfLife the time from then until the entry is due, as a share of the entry's life
     */
    public record HeadStart(KeySnapshot key, double shareOfLife) {}

    private static final int AGE_STEPS = 128;

    private final NamedCache cache;
    private final WorkingSet workingSet;
    private final double readRate;
    private final double keysPerLoad;
    private final long keys;
    private final Forecast forecast;
    private final List<KeySnapshot> rankedKeys;
    private final long now;
    private final long staleWindow;
    private final double ceiling;
    private final double fullLife;
    private final double readRatePerHit;
    private final double ageStep;
    private final int[] entriesByAge = new int[AGE_STEPS];

    // Only the constructor's pass over the keys changes these.
    private long entries;
    private long entriesKeptWarm;
    private long bytes;
    private long entriesAtMaxDelta;
    private long keysNeverHit;
    private Failures refreshFailures = Failures.NONE;
    private Failures coldFailures = Failures.NONE;
    private @Nullable HeadStart longestHeadStart;
    private double deltaSum;
    private long deltas;
    private long keyStates;

    public CacheScan(RecentCounts recent, Forecast forecast, Ranking ranking) {
        this.forecast = forecast;
        cache = recent.cache();
        workingSet = recent.workingSet();
        now = recent.now();
        readRate = recent.readRate();
        readRatePerHit = readRate
                / Math.max(1, cache.counts().get(Count.HIT) + cache.counts().get(Count.STALE_HIT));
        staleWindow = cache.policy().longestStaleWindow().toNanos();
        // An entry keeps its delta as a float, so one at max-delta may be rounded to just below it.
        ceiling = 0.999 * cache.policy().maxDelta().toNanos();
        // A life that has come through Redis may be a little short of the ttl.
        fullLife = 0.9 * cache.policy().ttl().toNanos();
        ageStep = (double) cache.policy().ttl().toNanos() / AGE_STEPS;
        keysPerLoad = Math.max(1, cache.stats().keysPerLoad());
        for (TypedCache typedCache : cache.typedCaches()) {
            typedCache.store().keyStates().forEach((key, keyState) -> ranking.offer(visit(typedCache, key, keyState)));
        }
        rankedKeys = ranking.first();
        // cache.keys() includes keys with no live value until they are swept, so use it only for the keys that
        // this node has not seen.
        keys = cache.policy().mode() == Mode.LOCAL ? entries : entries + Math.max(0, cache.keys() - keyStates);
    }

    public NamedCache cache() {
        return cache;
    }

    /** The keys that came first in the ranking. */
    public List<KeySnapshot> rankedKeys() {
        return rankedKeys;
    }

    /** The requests for the whole cache in a nanosecond, over the last few seconds. */
    public double readRate() {
        return readRate;
    }

    /** The mean number of keys in one load, which is above 1 only for batches. */
    public double keysPerLoad() {
        return keysPerLoad;
    }

    /** The keys that have a value, over the whole fleet in the Redis modes. */
    public long keys() {
        return keys;
    }

    /** The keys that would have a value if none expired. */
    public double keysInUse() {
        return Math.max((double) keys, workingSet.keys(entries, now));
    }

    /**
     * Over how long a time the loads of the fresh entries were spread, leaving out the pauses between bursts. They fall
     * due at least as widely spread.
     */
    public double spreadOfLoads() {
        double sum = 0;
        double squares = 0;
        for (double count : entriesByAge) {
            sum += count;
            squares += count * count;
        }
        // For equal counts the quotient is the number of steps that have any. A single burst may touch two.
        return Math.max(0, sum * sum / Math.max(1, squares) - 2) * ageStep;
    }

    /** The values on this node that could still be served, stale ones included. */
    public long entries() {
        return entries;
    }

    /** Whether a schedule refreshes most of the entries, so that jitter does not matter. */
    public boolean isKeptWarm() {
        return 2 * entriesKeptWarm > entries;
    }

    /** The estimated heap that the keys and values take on this node. */
    public long bytes() {
        return bytes;
    }

    /** The entries whose expected load time has reached {@code max-delta}. */
    public long entriesAtMaxDelta() {
        return entriesAtMaxDelta;
    }

    /**
     * The keys whose value expired or was reloaded without ever being served. A value with a shorter life than
     * the {@code ttl}, such as a null, does not count, because a longer {@code ttl} would not keep it.
     */
    public long keysNeverHit() {
        return keysNeverHit;
    }

    /** The failures of keys that still have an old value. */
    public Failures refreshFailures() {
        return refreshFailures;
    }

    /** The failures of keys that have no value to fall back on. */
    public Failures coldFailures() {
        return coldFailures;
    }

    /** The key whose refresh XFetch begins earliest in its life, or null if no refresh begins early. */
    public @Nullable HeadStart longestHeadStart() {
        return longestHeadStart;
    }

    /** The mean expected load time of the entries or, if there are none, the mean time of this node's loads. */
    public double delta() {
        return deltas > 0 ? deltaSum / deltas : Math.min(cache.stats().meanLoadTime(), ceiling);
    }

    /** Like {@link #delta}, but with no ceiling. It is 0 if only the nodes that ran the loads know it. */
    public double loadTime() {
        return deltas > 0 && entriesAtMaxDelta == 0
                ? delta()
                : beyond(delta(), cache.stats().meanLoadTime());
    }

    private static double beyond(double delta, double measured) {
        return measured == 0 ? 0 : Math.max(delta, measured);
    }

    /** The loads that would begin, with no protection, if all keys expired at once. */
    public double herd() {
        return readRate * Math.max(delta(), loadTime());
    }

    private KeySnapshot visit(TypedCache typedCache, Object key, KeyState keyState) {
        Entry entry = keyState.entry();
        keyStates++;
        bytes += keyState.bytes();
        if (entry == null || !entry.validity().isNotEvicted()) {
            coldFailures = coldFailures.plus(keyState);
            return new KeySnapshot(key, keyState, null, now, keyState.readRate(now), ceiling);
        }
        boolean fresh = entry.isWithin(0, now);
        refreshFailures = refreshFailures.plus(keyState);
        keysNeverHit += keyState.hits() == 0 && (!fresh || keyState.loads() > 1) && entry.life() >= fullLife ? 1 : 0;
        if (!entry.isWithin(staleWindow, now)) {
            return new KeySnapshot(key, keyState, null, now, keyState.readRate(now), ceiling);
        }
        entries++;
        deltaSum += entry.delta();
        deltas += entry.delta() > 0 ? 1 : 0;
        entriesAtMaxDelta += entry.delta() >= ceiling ? 1 : 0;
        KeySnapshot snapshot = new KeySnapshot(key, keyState, entry, now, keyState.readRate(now), ceiling);
        if (typedCache.isKeptWarm(key)) {
            entriesKeptWarm++;
            double due = entry.life() - Timing.warmMargin(entry.life(), entry.delta(), 0);
            forecast.add(due - entry.age(now), due, entry.delta(), 1 / keysPerLoad);
        } else if (fresh) {
            entriesByAge[(int) Math.max(0, Math.min(entry.age(now) / ageStep, AGE_STEPS - 1))]++;
            addToForecast(snapshot, entry);
        }
        return snapshot;
    }

    /**
     * A key's mean reads in a nanosecond since its load, which say more of the coming minutes than its last seconds do.
     * A value less than a second old has had too few hits, so the key's share of all the cache's hits is used.
     */
    private double meanReadRate(KeyState keyState, Entry entry) {
        long age = entry.age(now);
        return Math.min(
                readRate,
                age < Units.SECOND ? keyState.hits() * readRatePerHit : (double) keyState.hitsSinceLoad() / age);
    }

    private void addToForecast(KeySnapshot snapshot, Entry entry) {
        Timing timing = cache.timing();
        long life = entry.life();
        double delta = entry.delta();
        double rate = meanReadRate(snapshot.keyState(), entry);
        double headStart = snapshot.readRate() * delta == 0 ? 0 : timing.headStart(delta, snapshot.readRate());
        if (headStart > (longestHeadStart == null ? 0 : longestHeadStart.shareOfLife() * life)) {
            longestHeadStart = new HeadStart(snapshot, headStart / Math.max(1, life));
        }
        double due = timing.due(life, delta, entry.jitterPosition(), cache.window(life, delta), 1 / rate);
        // Only a read starts a refresh, so a key reloads no more often than it is read, and never at a rate of 0.
        double period = Math.max(Math.max(due, delta), 1 / rate);
        forecast.add(due - entry.age(now), period, delta, 1 / keysPerLoad);
    }
}
