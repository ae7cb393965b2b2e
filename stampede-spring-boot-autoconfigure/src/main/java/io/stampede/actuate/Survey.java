package io.stampede.actuate;

import io.stampede.Mode;
import io.stampede.engine.Count;
import io.stampede.engine.Entry;
import io.stampede.engine.NamedCache;
import io.stampede.engine.Shelf;
import io.stampede.engine.Slot;
import io.stampede.policy.Timing;
import org.jspecify.annotations.Nullable;

/**
 * What one pass over a cache's slots finds. It takes no lock that a hit takes, holds nothing for each key, and looks no
 * key up, which would count as a use of it. Times are nanoseconds, and rates are for a nanosecond.
 */
final class Survey {

    /** A key as the pass saw it. {@code entry} is null unless it could be served. */
    record Sighting(Object key, Slot slot, @Nullable Entry entry, long now, double readRate) {

        /** A value that has expired still tells what its key costs. */
        double delta() {
            Entry last = entry == null ? slot.entry() : entry;
            return last == null ? 0 : last.delta();
        }
    }

    final NamedCache cache;
    final double readRate;
    final double keysPerLoad;

    /** The keys with a live value, over the whole fleet where there is one. */
    final long keys;

    long entries;
    long bytes;
    long atCeiling;

    /** Keys whose values have run out without ever being served, but for those that a longer ttl would not keep. */
    long wasted;

    /** Keys with a value whose last refresh failed, and the longest run of such failures. */
    long failing;

    int longestStreak;

    /** The same for keys that have no value to fall back on. */
    long failingCold;

    int longestColdStreak;

    /** The key whose refresh XFetch begins earliest, and that head start as a share of its life. */
    @Nullable
    Sighting eagerest;

    double eagerestShare;

    private final Forecast forecast;
    private final long now;
    private final long staleWindow;
    private final double ceiling;
    private final double fullLife;
    private final double readRatePerHit;
    private double deltaSum;
    private long deltas;
    private long slots;

    Survey(Recent recent, Forecast forecast, Ranking ranking) {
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
        keysPerLoad = Math.max(1, cache.keysPerLoad());
        for (Shelf shelf : cache.shelves()) {
            shelf.store().slots().forEach((key, slot) -> ranking.offer(see(key, slot)));
        }
        // A store counts its dead slots too, until they are swept.
        keys = cache.policy().mode() == Mode.LOCAL ? entries : entries + Math.max(0, cache.keys() - slots);
    }

    /** The mean over its entries, or else what this node's loads have taken. */
    double delta() {
        return deltas > 0 ? deltaSum / deltas : Math.min(cache.meanLoadTime(), ceiling);
    }

    private Sighting see(Object key, Slot slot) {
        Entry entry = slot.entry();
        slots++;
        bytes += entry == null ? 0 : entry.bytes();
        if (entry == null || !entry.guard().isCurrent()) {
            failingCold += slot.streak() > 0 ? 1 : 0;
            longestColdStreak = Math.max(longestColdStreak, slot.streak());
            return new Sighting(key, slot, null, now, 0);
        }
        boolean fresh = entry.isWithin(0, now);
        failing += slot.streak() > 0 ? 1 : 0;
        longestStreak = Math.max(longestStreak, slot.streak());
        wasted += slot.hits() == 0 && (!fresh || slot.loads() > 1) && entry.life() >= fullLife ? 1 : 0;
        if (!entry.isWithin(staleWindow, now)) {
            return new Sighting(key, slot, null, now, 0);
        }
        entries++;
        deltaSum += entry.delta();
        deltas += entry.delta() > 0 ? 1 : 0;
        atCeiling += entry.delta() >= ceiling ? 1 : 0;
        Sighting sighting = new Sighting(key, slot, entry, now, readRate(slot, entry));
        if (fresh) {
            plan(sighting, entry);
        }
        return sighting;
    }

    /** A value just loaded has had too few hits to judge by, so its key's share of all hits stands in. */
    private double readRate(Slot slot, Entry entry) {
        long age = entry.age(now);
        return Math.min(
                readRate, age < Units.SECOND ? slot.hits() * readRatePerHit : (double) slot.hitsSinceLoad() / age);
    }

    private void plan(Sighting sighting, Entry entry) {
        Timing timing = cache.timing();
        long life = entry.life();
        double delta = entry.delta();
        double rate = sighting.readRate();
        double headStart = rate * delta == 0 ? 0 : timing.headStart(delta, rate);
        if (headStart > eagerestShare * life) {
            eagerest = sighting;
            eagerestShare = headStart / Math.max(1, life);
        }
        double due = timing.due(life, delta, entry.draw(), cache.window(life, delta), 1 / rate);
        // Only a read refreshes, so a key comes round no sooner than it is read: never, at a rate of 0.
        double period = Math.max(Math.max(due, delta), 1 / rate);
        forecast.add(due - entry.age(now), period, delta, 1 / keysPerLoad);
    }
}
