package io.stampede.core.store;

import io.stampede.core.policy.Timing;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/**
 * All that this node knows of one key: its entry, its counts, and whether its loads are backing off. The counts outlive
 * the entry, and all of it goes when the store drops the key. Only the store sets the entry.
 *
 * <p>A hit takes no lock here. The monitor covers the fields that only loads, the sweep and the memory bound write. Once
 * the store has dropped the key, the state is <em>retired</em>: it holds no entry, and counts as no memory.
 */
public final class KeyState {

    /** {@link #rank} is less than this. */
    public static final int RANKS = 1024;

    /** The {@link #recentUses} of one load or hit. */
    private static final int ONE_USE = 1024;

    /**
     * A load counts as a random number of {@link #recentUses} from this up to one use. Entries that were never hit would
     * otherwise leave in the order of their loads, and a scan of a little more than fits would never hit.
     */
    private static final int LEAST_USE = ONE_USE * 4 / 5;

    /** Each ranking forgets this share of the uses, which halves them while the memory is filled eight times over. */
    private static final int FORGOTTEN_SHARE = 185;

    private static final int RETIRED = -1;

    /** Recent reads are counted in periods of 2^31 ns, about two seconds, so that a shift finds a time's period. */
    private static final int PERIOD_BITS = 31;

    private static final VarHandle HITS = handle("hits", long.class);
    private static final VarHandle PERIOD = handle("period", int.class);

    /** These fields are an object of their own because most keys never fail, and so save the memory. */
    private record FailureState(int failures, int consecutiveFailures, long pausedUntil) {}

    private volatile @Nullable Entry entry;
    /**
     * It is changed atomically but without memory barriers, which would slow every hit. Nothing depends on its order.
     */
    private long hits;

    /**
     * Counts in place of {@link #hits} once two threads have collided there. An adder for every key would be too large.
     */
    private volatile @Nullable LongAdder contendedHits;

    private volatile @Nullable FailureState failureState;

    /** A read has been chosen to refresh this entry, and no refresh has begun yet. */
    private volatile boolean refreshClaimed;

    /** Whether the last sweep found no usable entry here. */
    private boolean idle;

    /** The estimated memory of the key, this state and the entry, in units of eight bytes; or {@link #RETIRED}. */
    private int words;

    /** It saturates at 64 uses, so that a key which was once very hot does not stay for ever. */
    private char recentUses = randomUse();

    private int hitsAtRanking;
    private int hitsAtLoad;
    private int coalesced;
    private int loads;
    private int earlyRefreshes;
    private volatile float lastLoad;
    private int changedRefreshes;
    private int unchangedRefreshes;

    /** When the key was last evicted, expired or put, or else when this node began to keep track of it. */
    private long unevictedSince;

    /** The reads that are not among the hits: those that are waiting, and those that waited, loaded or failed. */
    private int otherReads;

    // The period of the latest read, all reads before it began, and those of the period just before it. The read that
    // changes the period writes the other two without a lock, so a report may for an instant see them disagree.
    private int period;
    private int readsBeforePeriod;
    private int readsInLastPeriod;

    /** @param now when this node begins to keep track of the key */
    public KeyState(long now) {
        unevictedSince = now;
    }

    private static VarHandle handle(String field, Class<?> type) {
        try {
            return MethodHandles.lookup().findVarHandle(KeyState.class, field, type);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("KeyState." + field, e);
        }
    }

    /** The entry last seen, whether or not it may be served. */
    public @Nullable Entry entry() {
        return entry;
    }

    /** The entry, if nothing has evicted it. It may have expired. */
    public @Nullable Entry current(long now) {
        Entry held = entry;
        // The entry is read a second time, because its validity may have been renewed by the same message from Redis
        // that evicted it.
        return held != null && held.validity().isServable(now) && held == entry ? held : null;
    }

    /**
     * Sets the entry, and returns by how many bytes that has changed {@link #bytes}.
     *
     * @param bytes the estimated memory of the key, this state and the new entry
     */
    public synchronized long hold(@Nullable Entry next, long bytes) {
        if (words == RETIRED) {
            return 0;
        }
        long before = bytes();
        words = (int) Math.min(Integer.MAX_VALUE, (bytes + 7) / 8);
        Entry previous = entry;
        if (next != null) {
            countUse();
        } else if (previous != null) {
            // What is left of an evicted key must leave before any other key's value does.
            recentUses = 0;
            hitsAtRanking = (int) hits();
        }
        entry = next;
        idle = false;
        if (next != null && (previous == null || !previous.isFromSameLoadAs(next))) {
            hitsAtLoad = (int) hits();
            refreshClaimed = false;
            FailureState past = failureState;
            failureState =
                    past == null || past.failures == 0 ? null : new FailureState(past.failures, 0, Long.MIN_VALUE);
        }
        return bytes() - before;
    }

    /** Lets go of the entry for good, and returns the bytes that no longer count. A second call returns 0. */
    public synchronized long retire() {
        long before = bytes();
        words = RETIRED;
        entry = null;
        return before;
    }

    public synchronized boolean isRetired() {
        return words == RETIRED;
    }

    /** The estimated heap bytes of the key, this state and the entry. */
    public synchronized long bytes() {
        return 8L * Math.max(0, words);
    }

    /** Adds the hits since the last call to the key's recent uses, lets older uses fade, and returns the new rank. */
    public synchronized int rankAgain() {
        int hitsNow = (int) hits();
        long uses = recentUses + ONE_USE * Integer.toUnsignedLong(hitsNow - hitsAtRanking);
        hitsAtRanking = hitsNow;
        recentUses = (char) Math.min(Character.MAX_VALUE, uses - uses / FORGOTTEN_SHARE);
        return rank();
    }

    /** Keys of a lower rank have been used less. Ranks are finer below two uses, where they tell keys apart by age. */
    public synchronized int rank() {
        return recentUses < 2 * ONE_USE ? recentUses / 4 : RANKS / 2 + recentUses / 128;
    }

    /** Whether an eviction has taken the entry, and no load has begun since. */
    public synchronized boolean isLeftByEviction() {
        return entry == null && recentUses == 0;
    }

    private void countUse() {
        if (recentUses < LEAST_USE) {
            recentUses = randomUse();
        }
    }

    private static char randomUse() {
        return (char) ThreadLocalRandom.current().nextInt(LEAST_USE, ONE_USE);
    }

    /** Notes that a sweep found no usable entry here, and returns whether the sweep before found none either. */
    public synchronized boolean staysIdle() {
        boolean was = idle;
        idle = true;
        return was;
    }

    /** Counts a read that is served at once. */
    public void countHit(long now) {
        enterPeriod(now);
        addHit();
    }

    /** Counts a read that is not a plain hit. That is done as it arrives, so that a caller shows while they wait. */
    public synchronized void countArrival(long now) {
        enterPeriod(now);
        otherReads++;
        idle = false;
    }

    /** Notes that a read whose arrival was counted has turned out to be a hit. */
    public synchronized void countArrivalAsHit() {
        otherReads--;
        addHit();
    }

    private void enterPeriod(long now) {
        int next = (int) (now >> PERIOD_BITS);
        if (next != period) {
            changePeriod(next);
        }
    }

    private void changePeriod(int next) {
        int last = period;
        // A thread that read the clock just before a period ended must not go back to that period.
        if (next != last && next != last - 1 && PERIOD.weakCompareAndSetPlain(this, last, next)) {
            int reads = (int) (contendedHits == null ? hits : hits()) + otherReads;
            readsInLastPeriod = next == last + 1 ? reads - readsBeforePeriod : 0;
            readsBeforePeriod = reads;
        }
    }

    /** The reads in a nanosecond, over the present period and the one before it: the last two to four seconds. */
    public synchronized double readRate(long now) {
        int periodsAgo = (int) (now >> PERIOD_BITS) - period;
        if (periodsAgo > 1) {
            return 0;
        }
        long reads = (long) ((int) hits() + otherReads - readsBeforePeriod) + (periodsAgo == 1 ? 0 : readsInLastPeriod);
        long length = 1L << PERIOD_BITS;
        // A scan reads the clock once, so the key may be in a later period by now.
        return (double) Math.max(0, reads) / (length + (periodsAgo < 0 ? 0 : now & (length - 1)));
    }

    private void addHit() {
        LongAdder adder = contendedHits;
        if (adder == null) {
            long seen = hits;
            if (HITS.weakCompareAndSetPlain(this, seen, seen + 1)) {
                return;
            }
            adder = contend();
        }
        adder.increment();
    }

    private synchronized LongAdder contend() {
        LongAdder adder = contendedHits;
        if (adder == null) {
            adder = new LongAdder();
            contendedHits = adder;
        }
        return adder;
    }

    public synchronized void countCoalesced() {
        coalesced++;
    }

    public synchronized void countLoad(boolean early) {
        loads++;
        countUse();
        earlyRefreshes += early ? 1 : 0;
        idle = false;
    }

    public synchronized void countRefresh(boolean changed) {
        changedRefreshes += changed ? 1 : 0;
        unchangedRefreshes += changed ? 0 : 1;
    }

    public synchronized long changedRefreshes() {
        return Integer.toUnsignedLong(changedRefreshes);
    }

    public synchronized long unchangedRefreshes() {
        return Integer.toUnsignedLong(unchangedRefreshes);
    }

    public synchronized void mayHaveBeenEvictedUntil(long time) {
        unevictedSince = time;
    }

    /** Whether the key itself is known to have had no eviction since then. A retired state hears of none. */
    public synchronized boolean isUnevictedSince(long time) {
        return words != RETIRED && unevictedSince < time;
    }

    public void loadTook(long nanos) {
        lastLoad = nanos;
    }

    /** Counts a failed load, and returns how long the key now backs off, in nanoseconds. */
    public synchronized long backOff(long now, double random) {
        FailureState past = failureState;
        int consecutiveFailures = past == null ? 1 : past.consecutiveFailures + 1;
        long pause = Timing.pause(consecutiveFailures, random);
        failureState = new FailureState(failures() + 1, consecutiveFailures, now + pause);
        return pause;
    }

    /** No read refreshes the key until this time. */
    public synchronized void pauseRefreshes(long until) {
        failureState = new FailureState(failures(), consecutiveFailures(), until);
    }

    /** Like {@link #pauseRefreshes}, and meanwhile {@code staleIfError} serves the old value without trying a load. */
    public synchronized void pauseAsFailing(long until) {
        failureState = new FailureState(failures(), Math.max(consecutiveFailures(), 1), until);
    }

    public boolean isPaused(long now) {
        FailureState past = failureState;
        return past != null && now < past.pausedUntil;
    }

    public boolean isRefreshClaimed() {
        return refreshClaimed;
    }

    public void setRefreshClaimed(boolean refreshClaimed) {
        this.refreshClaimed = refreshClaimed;
    }

    public synchronized long hits() {
        LongAdder adder = contendedHits;
        long gathered = adder == null ? 0 : adder.sumThenReset();
        return gathered == 0 ? (long) HITS.getVolatile(this) : gathered + (long) HITS.getAndAdd(this, gathered);
    }

    /** A quick lower bound of {@link #hitsSinceLoad()}. It takes no lock, so it is only a hint. */
    public long hitsSinceLoadAtLeast() {
        return Integer.toUnsignedLong((int) hits - hitsAtLoad);
    }

    /** The hits on this node since it first saw the present entry. */
    public long hitsSinceLoad() {
        return Integer.toUnsignedLong((int) hits() - hitsAtLoad);
    }

    public synchronized long coalesced() {
        return Integer.toUnsignedLong(coalesced);
    }

    public synchronized long loads() {
        return Integer.toUnsignedLong(loads);
    }

    public synchronized long earlyRefreshes() {
        return Integer.toUnsignedLong(earlyRefreshes);
    }

    /** How long this node's last load of the key took, in nanoseconds; 0 if it has made none. */
    public long lastLoad() {
        return (long) lastLoad;
    }

    public int failures() {
        FailureState past = failureState;
        return past == null ? 0 : past.failures;
    }

    /** The failures since the last success. */
    public int consecutiveFailures() {
        FailureState past = failureState;
        return past == null ? 0 : past.consecutiveFailures;
    }
}
