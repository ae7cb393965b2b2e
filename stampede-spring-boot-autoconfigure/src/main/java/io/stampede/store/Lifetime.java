package io.stampede.store;

/**
 * The timing of one loaded value, in nanoseconds of this node's clock.
 *
 * @param loadedAt when its load ended
 * @param life the age until which it is fresh
 * @param limit the age past which not even a stale window serves it
 * @param delta the load time to plan its refresh with
 * @param jitterPosition its place in the jitter window, in [0, 1)
 */
public record Lifetime(long loadedAt, long life, long limit, double delta, float jitterPosition) {

    /** The same, with its freshness ending no later than {@code now}. */
    public Lifetime expiredAt(long now) {
        return new Lifetime(loadedAt, Math.min(life, now - loadedAt), limit, delta, jitterPosition);
    }
}
