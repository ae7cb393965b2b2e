package io.stampede.core.warm;

import io.stampede.core.cache.TypedCache;
import io.stampede.core.load.Reload;
import io.stampede.core.store.Entry;
import io.stampede.core.store.KeyState;
import io.stampede.core.store.Lifetime;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * One key that this node keeps warm. It is <em>new</em> until a value has been seen for it, and only then is it
 * refreshed. It is <em>busy</em> while a refresh is under way.
 *
 * <p>The monitor covers all but the volatile fields, which are all that a hit touches.
 */
final class WarmKey {

    private static final long FIRST_PAUSE = Duration.ofMillis(500).toNanos();
    private static final long LONGEST_PAUSE_AT_LEAST = Duration.ofSeconds(10).toNanos();

    /** A value that is never there after its load, such as one too large to hold, is not taken for evicted for ever. */
    private static final int MOST_UNSEEN_VALUES = 3;

    final TypedCache typedCache;
    final Object key;

    /** Whether a caller has read the key since the last {@link #lastRead(long)}. */
    volatile boolean read;

    /** Whether the next reader's call should replace the kept one, so that its context does not grow old. */
    volatile boolean wantsNewCall;

    /** Null if the last reader's call could not be kept. */
    volatile @Nullable KeptCall call;

    private long keptAt;
    private long lastRead;
    private @Nullable KeyState keyState;
    private @Nullable Lifetime lifetime;
    private long expiresAt;
    private long failedAt;
    private long pausedUntil;
    private int failures;
    private int unseenValues;
    private boolean busy;

    WarmKey(TypedCache typedCache, Object key, long now) {
        this.typedCache = typedCache;
        this.key = key;
        keptAt = now;
        lastRead = now;
        pausedUntil = now;
    }

    synchronized void keep(@Nullable KeptCall newCall, long now) {
        call = newCall;
        keptAt = now;
        lastRead = now;
        wantsNewCall = false;
    }

    synchronized long lastRead(long now) {
        if (read) {
            read = false;
            lastRead = now;
        }
        wantsNewCall = now - keptAt >= ttl();
        return lastRead;
    }

    /** Looks at the entry that this process holds. If the store has dropped the key to make room, nothing is learnt. */
    void observe(long now) {
        KeyState known;
        synchronized (this) {
            known = keyState;
        }
        KeyState found = known == null || known.isRetired() ? typedCache.store().peek(key) : known;
        if (found != null) {
            observe(found, now);
        }
    }

    private synchronized void observe(KeyState found, long now) {
        keyState = found;
        Entry entry = found.entry();
        if (entry != null && entry.validity().isNotEvicted()) {
            expect(entry.lifetime());
            unseenValues = 0;
        } else if (unseenValues < MOST_UNSEEN_VALUES && !found.isRetired() && now - expiresAt < 0) {
            expiresAt = now;
        }
    }

    private void expect(Lifetime value) {
        if (failures > 0 && value.loadedAt() - failedAt > 0) {
            failures = 0;
            pausedUntil = failedAt;
        }
        lifetime = value;
        expiresAt = value.loadedAt() + value.life();
    }

    synchronized boolean isNew() {
        return lifetime == null;
    }

    /** What the schedule needs to know, or null if the key cannot be refreshed now. */
    synchronized Schedule.@Nullable Candidate candidate(long now) {
        KeptCall kept = call;
        return busy || kept == null || lifetime == null || now - pausedUntil < 0
                ? null
                : new Schedule.Candidate(this, kept, expiresAt, lifetime.life(), lifetime.delta());
    }

    /** Makes the key busy, unless it is so already. */
    synchronized boolean begin() {
        boolean wasFree = !busy;
        busy = true;
        return wasFree;
    }

    /** After failures the pauses double, until a failing key is loaded no more often than a healthy one. */
    void end(Reload.Result result, long now) {
        synchronized (this) {
            if (result instanceof Reload.Current current) {
                expect(current.lifetime());
                unseenValues++;
            } else if (result == Reload.NoValue.FAILED) {
                double pause = FIRST_PAUSE * Math.pow(2, failures++);
                failedAt = now;
                pausedUntil = now + (long) Math.min(pause, (double) Math.max(ttl(), LONGEST_PAUSE_AT_LEAST));
            }
        }
        observe(now);
        synchronized (this) {
            busy = false;
        }
    }

    private long ttl() {
        return typedCache.cache().policy().ttl().toNanos();
    }
}
