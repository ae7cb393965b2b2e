package io.stampede.store;

import io.stampede.policy.Timing;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/**
 * All that this node knows of one key: its entry, its counts and its pause. Counts outlive the entry, and all of it
 * goes when the store drops the slot. Only the store sets the entry. The monitor covers the rarely written fields.
 */
public final class KeyState {

    private static final VarHandle HITS = hitsHandle();
    private static final AtomicReferenceFieldUpdater<KeyState, @Nullable Entry> ENTRY =
            AtomicReferenceFieldUpdater.<KeyState, @Nullable Entry>newUpdater(KeyState.class, Entry.class, "entry");

    /** Kept apart because most keys never need it. {@code streak} counts the failures since the last success. */
    private record FailureState(int failures, int consecutiveFailures, long pausedUntil) {}

    private volatile @Nullable Entry entry;
    /** Changed atomically but without barriers, which a hit would pay for: a count orders nothing. */
    private long hits;

    /** Takes over from {@link #hits} once two threads have met there. */
    private volatile @Nullable LongAdder contendedHits;

    private volatile @Nullable FailureState failureState;

    /** A read has drawn this entry's refresh, and nobody has begun it yet. */
    private volatile boolean refreshClaimed;

    /** Whether the last sweep found the slot without an entry. */
    private boolean idle;

    private int hitsAtLoad;
    private int coalesced;
    private int loads;
    private int earlyRefreshes;
    private float lastLoad;

    private static VarHandle hitsHandle() {
        try {
            return MethodHandles.lookup().findVarHandle(KeyState.class, "hits", long.class);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("Slot.hits", e);
        }
    }

    /** The entry last seen, whether or not it may be served. */
    public @Nullable Entry entry() {
        return entry;
    }

    /** The entry, if nothing has evicted it. It may have expired. */
    public @Nullable Entry current(long now) {
        Entry held = entry;
        // Read again: the guard may hold only thanks to news that has also removed this entry.
        return held != null && held.validity().isServable(now) && held == entry ? held : null;
    }

    public synchronized void hold(@Nullable Entry next) {
        Entry previous = entry;
        entry = next;
        idle = false;
        if (next != null && (previous == null || previous.jitterPosition() != next.jitterPosition())) {
            hitsAtLoad = (int) hits();
            refreshClaimed = false;
            FailureState past = failureState;
            failureState =
                    past == null || past.failures == 0 ? null : new FailureState(past.failures, 0, Long.MIN_VALUE);
        }
    }

    /** Replaces the entry by another form of itself, unless it has gone meanwhile. */
    public void replace(Entry expected, @Nullable Entry next) {
        ENTRY.compareAndSet(this, expected, next);
    }

    /** Notes that a sweep found no entry here, and says whether the sweep before found the same. */
    public synchronized boolean staysIdle() {
        boolean was = idle;
        idle = true;
        return was;
    }

    public void countHit() {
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
        earlyRefreshes += early ? 1 : 0;
        idle = false;
    }

    public synchronized void loadTook(long nanos) {
        lastLoad = nanos;
    }

    /** Counts a failure, and returns the pause that it earns. */
    public synchronized long backOff(long now, double random) {
        FailureState past = failureState;
        int consecutiveFailures = past == null ? 1 : past.consecutiveFailures + 1;
        long pause = Timing.pause(consecutiveFailures, random);
        failureState = new FailureState(failures() + 1, consecutiveFailures, now + pause);
        return pause;
    }

    /** Holds refreshes back for a while. {@code failing} lets {@code staleIfError} serve without another try. */
    public synchronized void pause(long until, boolean failing) {
        failureState = new FailureState(failures(), Math.max(consecutiveFailures(), failing ? 1 : 0), until);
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

    /** Leaves out the contended hits that {@link #hits()} has not yet gathered. It may race, and is only a hint. */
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
    public synchronized long lastLoad() {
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
