package io.stampede.core.store;

import io.stampede.objects.copy.CopyOnRead;
import org.jspecify.annotations.Nullable;

/**
 * A cached value with its {@link Lifetime}. An entry never changes. It holds the lifetime as plain fields, and some as
 * floats, because a cache may hold millions of entries.
 */
public class Entry {

    private final @Nullable Object content;
    private final Validity validity;
    private final long loadedAt;
    private final long life;
    private final float grace;
    private final float delta;
    private final float jitterPosition;
    private final float reloadAge;

    /** @param content the value, or {@link CopyOnRead} of it */
    public Entry(@Nullable Object content, Lifetime lifetime, Validity validity) {
        this.content = content;
        this.validity = validity;
        loadedAt = lifetime.loadedAt();
        life = lifetime.life();
        float rounded = lifetime.limit() - life;
        grace = (long) rounded > lifetime.limit() - life ? Math.nextDown(rounded) : rounded;
        delta = (float) lifetime.delta();
        jitterPosition = lifetime.jitterPosition();
        reloadAge = (float) lifetime.reloadAge();
    }

    /** The value for one caller. */
    public final @Nullable Object value() {
        return CopyOnRead.open(content);
    }

    /** The value as it is held, which may be a {@link CopyOnRead}. */
    public final @Nullable Object content() {
        return content;
    }

    /** Like {@link #content}, for an entry that gives its own object to a caller, who may then change it. */
    public @Nullable Object untouchedContent() {
        return content;
    }

    /** The heap that {@link #untouchedContent} takes beyond what the store has counted for the key. */
    public long untouchedBytes() {
        return 0;
    }

    public final Validity validity() {
        return validity;
    }

    public final long age(long now) {
        return now - loadedAt;
    }

    public final long life() {
        return life;
    }

    public final double delta() {
        return delta;
    }

    public final float jitterPosition() {
        return jitterPosition;
    }

    /** Whether both are copies of one load's value. Each load draws its own random jitter position. */
    public final boolean isFromSameLoadAs(Entry other) {
        return jitterPosition == other.jitterPosition;
    }

    /** Whether this is a copy of the value that has that lifetime. */
    public final boolean isFromSameLoadAs(Lifetime other) {
        return jitterPosition == other.jitterPosition();
    }

    /**
     * Whether the value is fresh, or has been stale for less than {@code window}. It is never true past the limit of
     * its lifetime, which an {@code Expiring} value can shorten.
     */
    public final boolean isWithin(long window, long now) {
        return age(now) < life + Math.min(window, (long) grace);
    }

    /** Whether the value {@link #isWithin} this window, and nothing has evicted it. */
    public final boolean isUsable(long window, long now) {
        return validity.isNotEvicted() && isWithin(window, now);
    }

    /** Whether the value was loaded soon after an eviction, and {@code replica-lag} has passed since that eviction. */
    public final boolean isPastReplicaLag(long now) {
        return (float) age(now) >= reloadAge;
    }

    public final Lifetime lifetime() {
        return new Lifetime(loadedAt, life, life + (long) grace, delta, jitterPosition, (long) reloadAge);
    }

    /** The same value, with its freshness ending no later than {@code now}. */
    public final Entry expiredAt(long now) {
        return new Entry(content, lifetime().expiredAt(now), validity);
    }
}
