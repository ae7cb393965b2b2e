package io.stampede.monitor.stats;

import java.time.Duration;
import java.util.Arrays;
import java.util.SplittableRandom;

/**
 * Estimates how many different keys a cache's callers ask for on this node, including those that the cache no longer
 * holds. Advice needs that number, because the keys that a cache holds depend on the very settings that it would
 * change.
 *
 * <p>It is told of the reads that are not plain hits, and keeps no key. A key's hash picks a slot and a number in [0,
 * 1), and each slot keeps the lowest number that it has lately seen. The lower those are, the more keys there have
 * been. The error is about 5%. The monitor covers all fields.
 */
public final class WorkingSet {

    private static final int SLOTS = 512;
    private static final double ERROR = 0.05;
    private static final float EMPTY = 1;
    private static final Duration SHORTEST_MEMORY = Duration.ofMinutes(10);

    /** The share of new keys is a moving mean over about this many reads. */
    private static final int RECENT_READS = 32;

    /** A larger share of new keys is too uncertain to extrapolate from. */
    private static final double MOST_NEW = 0.9;

    private final float[] lowest = new float[SLOTS];
    private final long[] keptUntil = new long[SLOTS];
    private final long memory;
    private int sampledReads;
    private double newShare;

    /** A key counts until it has not been asked for in two {@code ttl}s, and for ten minutes at least. */
    WorkingSet(Duration ttl, long now) {
        memory = Math.max(SHORTEST_MEMORY.toNanos(), 2 * Math.min(ttl.toNanos(), Long.MAX_VALUE / 8));
        Arrays.fill(lowest, EMPTY);
        Arrays.fill(keptUntil, now);
    }

    void add(Object key, long now) {
        // The generator only spreads the bits of the hash code.
        long hash = new SplittableRandom(key.hashCode()).nextLong();
        add((int) hash & (SLOTS - 1), (hash >>> 40) * 0x1p-24f, now);
    }

    private synchronized void add(int slot, float number, long now) {
        float before = lowestIn(slot, now);
        if (number <= before) {
            lowest[slot] = number;
            keptUntil[slot] = now + memory;
            sampledReads = Math.min(sampledReads + 1, RECENT_READS);
            newShare += ((number < before ? 1 : 0) - newShare) / sampledReads;
        }
    }

    private float lowestIn(int slot, long now) {
        return keptUntil[slot] - now > 0 ? lowest[slot] : EMPTY;
    }

    /**
     * The keys in use, for a cache that holds so many. A miss is either of a key that has left or of a new one. So if
     * three misses in four are of new keys, there are about three keys still to come for each that has left.
     */
    synchronized double keys(long held, long now) {
        double filled = 0;
        double sum = 0;
        for (int slot = 0; slot < SLOTS; slot++) {
            float number = lowestIn(slot, now);
            filled += number < EMPTY ? 1 : 0;
            sum += number;
        }
        double seen = Math.max((double) held, SLOTS * filled / sum);
        double left = Math.max(0, seen - (1 + ERROR) * (double) held);
        double share = Math.min(newShare, MOST_NEW);
        return seen + left * share / (1 - share);
    }

    /** Whether nearly all misses are of new keys, so that there may be many more than {@link #keys} says. */
    synchronized boolean isStillGrowing() {
        return newShare > MOST_NEW;
    }

    /** A sentence to append to advice whose value rests on this estimate, or nothing if the estimate is steady. */
    public String caveat() {
        return isStillGrowing()
                ? " Nearly every key that misses is new, so the advised value may change once keys repeat."
                : "";
    }
}
