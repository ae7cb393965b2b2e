package io.stampede.core.store;

import java.time.Duration;
import java.util.concurrent.TimeUnit;

/**
 * The timing of one loaded value, in nanoseconds of this node's clock.
 *
 * @param loadedAt when its load ended
 * @param life the age until which it is fresh
 * @param limit the age past which not even a stale window serves it
 * @param delta the load time to plan its refresh with
 * @param jitterPosition its place in the jitter window, in [0, 1)
 * @param reloadAge the age from which it is overdue, because its load may have read a replica that lagged behind an
 *     eviction; or {@link #NO_RELOAD}
 */
public record Lifetime(long loadedAt, long life, long limit, double delta, float jitterPosition, long reloadAge) {

    public static final long NO_RELOAD = Long.MAX_VALUE;

    public Lifetime(long loadedAt, long life, long limit, double delta, float jitterPosition) {
        this(loadedAt, life, limit, delta, jitterPosition, NO_RELOAD);
    }

    /** The same, with its freshness ending no later than {@code now}. */
    public Lifetime expiredAt(long now) {
        return new Lifetime(loadedAt, Math.min(life, now - loadedAt), limit, delta, jitterPosition, reloadAge);
    }

    /** The same, with no window that serves it past this age. */
    public Lifetime limitedTo(Duration age) {
        long most = Math.max(0, TimeUnit.NANOSECONDS.convert(age));
        return new Lifetime(loadedAt, Math.min(life, most), Math.min(limit, most), delta, jitterPosition, reloadAge);
    }

    /** The same, overdue from this time on. A value that has expired by then needs no such mark. */
    public Lifetime reloadedAt(long time) {
        return time >= loadedAt + life
                ? this
                : new Lifetime(loadedAt, life, limit, delta, jitterPosition, Math.max(0, time - loadedAt));
    }
}
