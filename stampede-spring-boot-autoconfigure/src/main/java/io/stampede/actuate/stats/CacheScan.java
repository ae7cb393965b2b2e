package io.stampede.actuate.stats;

import io.stampede.Mode;
import io.stampede.engine.NamedCache;
import io.stampede.engine.TypedCache;
import io.stampede.policy.Timing;
import io.stampede.store.Count;
import io.stampede.store.Entry;
import io.stampede.store.KeyState;
import org.jspecify.annotations.Nullable;

/**
 * What one pass over a cache's slots finds. It takes no lock that a hit takes, holds nothing for each key, and looks no
 * key up, which would count as a use of it. Times are nanoseconds, and rates are for a nanosecond.
 */
public final class CacheScan {

    /** A key as the pass saw it. {@code entry} is null unless it could be served. */
    public record KeySnapshot(
            Object key, KeyState keyState, @Nullable Entry entry, long now, double readRate) {

        /** A value that has expired still tells what its key costs. */
        public double delta() {
            Entry last = entry == null ? keyState.entry() : entry;
            return last == null ? 0 : last.delta();
        }
    }

    public final NamedCache cache;
    public final double readRate;
    public final double keysPerLoad;

    /** The keys with a live value, over the whole fleet where there is one. */
    public final long keys;

    public long entries;
    public long bytes;
    public long atCeiling;

    /** Keys whose values have run out without ever being served, but for those that a longer ttl would not keep. */
    public long wasted;

    /** Keys with a value whose last refresh failed, and the longest run of such failures. */
    public long failing;

    public int longestStreak;

    /** The same for keys that have no value to fall back on. */
    public long failingCold;

    public int longestColdStreak;

    /** The key whose refresh XFetch begins earliest, and that head start as a share of its life. */
    public @Nullable KeySnapshot eagerest;

    public double eagerestShare;

    private final Forecast forecast;
    private final long now;
    private final long staleWindow;
    private final double ceiling;
    private final double fullLife;
    private final double readRatePerHit;
    private double deltaSum;
    private long deltas;
    private long keyStates;

    public CacheScan(RecentCounts recent, Forecast forecast, Ranking ranking) {
        this.forecast = forecast;
        cache = recent.cache();
        now = recent.now();
        readRate = recent.readRate();
        readRatePerHit = readRate
                / Math.max(1, cache.counts().get(Count.HIT) + cache.counts().get(Count.STALE_HIT));
        staleWindow = cache.policy().longestStaleWindow().toNanos();
        // An entry keeps its delta as a float.
        ceiling = 0.999 * cache.policy().maxDelta().toNanos();
        // A life that has come through Redis may be a little short of the ttl.
        fullLife = 0.9 * cache.policy().ttl().toNanos();
        keysPerLoad = Math.max(1, cache.stats().keysPerLoad());
        for (TypedCache typedCache : cache.typedCaches()) {
            typedCache.store().keyStates().forEach((key, keyState) -> ranking.offer(see(key, keyState)));
        }
        // A store counts its dead slots too, until they are swept.
        keys = cache.policy().mode() == Mode.LOCAL ? entries : entries + Math.max(0, cache.keys() - keyStates);
    }

    /** The mean over its entries, or else what this node's loads have taken. */
    public double delta() {
        return deltas > 0 ? deltaSum / deltas : Math.min(cache.stats().meanLoadTime(), ceiling);
    }

    private KeySnapshot see(Object key, KeyState keyState) {
        Entry entry = keyState.entry();
        keyStates++;
        bytes += entry == null ? 0 : entry.bytes();
        if (entry == null || !entry.validity().isNotEvicted()) {
            failingCold += keyState.consecutiveFailures() > 0 ? 1 : 0;
            longestColdStreak = Math.max(longestColdStreak, keyState.consecutiveFailures());
            return new KeySnapshot(key, keyState, null, now, 0);
        }
        boolean fresh = entry.isWithin(0, now);
        failing += keyState.consecutiveFailures() > 0 ? 1 : 0;
        longestStreak = Math.max(longestStreak, keyState.consecutiveFailures());
        wasted += keyState.hits() == 0 && (!fresh || keyState.loads() > 1) && entry.life() >= fullLife ? 1 : 0;
        if (!entry.isWithin(staleWindow, now)) {
            return new KeySnapshot(key, keyState, null, now, 0);
        }
        entries++;
        deltaSum += entry.delta();
        deltas += entry.delta() > 0 ? 1 : 0;
        atCeiling += entry.delta() >= ceiling ? 1 : 0;
        KeySnapshot snapshot = new KeySnapshot(key, keyState, entry, now, readRate(keyState, entry));
        if (fresh) {
            plan(snapshot, entry);
        }
        return snapshot;
    }

    /** A value just loaded has had too few hits to judge by, so its key's share of all hits stands in. */
    private double readRate(KeyState keyState, Entry entry) {
        long age = entry.age(now);
        return Math.min(
                readRate,
                age < Units.SECOND ? keyState.hits() * readRatePerHit : (double) keyState.hitsSinceLoad() / age);
    }

    private void plan(KeySnapshot snapshot, Entry entry) {
        Timing timing = cache.timing();
        long life = entry.life();
        double delta = entry.delta();
        double rate = snapshot.readRate();
        double headStart = rate * delta == 0 ? 0 : timing.headStart(delta, rate);
        if (headStart > eagerestShare * life) {
            eagerest = snapshot;
            eagerestShare = headStart / Math.max(1, life);
        }
        double due = timing.due(life, delta, entry.jitterPosition(), cache.window(life, delta), 1 / rate);
        // Only a read refreshes, so a key comes round no sooner than it is read: never, at a rate of 0.
        double period = Math.max(Math.max(due, delta), 1 / rate);
        forecast.add(due - entry.age(now), period, delta, 1 / keysPerLoad);
    }
}
