package io.stampede.redis.partition;

import java.util.concurrent.atomic.AtomicLong;

/**
 * Knows whether one partition's commands have gone unanswered. Heartbeats cannot show that, since they have their own
 * connection. The partition is <em>stalled</em> from a timeout until the next answer. The class has no lock.
 */
public final class Stall {

    /** The tick of the node's timer at which a command failed, if no answer has come since. Otherwise 0. */
    private final AtomicLong silentSince = new AtomicLong();

    private volatile boolean stalled;

    boolean isStalled() {
        return stalled;
    }

    /** Reports that a command has had no answer in its time. */
    public void begin() {
        stalled = true;
    }

    /** Reports that there is no reason to wait any more, although no command has succeeded. */
    public void end() {
        if (stalled) {
            stalled = false;
        }
    }

    public void failedAt(long tick) {
        silentSince.compareAndSet(0, tick);
    }

    /** Every answer comes here, so this writes only what has changed. */
    public void answered() {
        if (silentSince.get() != 0) {
            silentSince.set(0);
        }
        end();
    }

    /** Returns true once if a command failed before this tick, and no answer has come since. */
    public boolean isSilentSinceBefore(long tick) {
        long since = silentSince.get();
        return since != 0 && since < tick && silentSince.compareAndSet(since, 0);
    }
}
