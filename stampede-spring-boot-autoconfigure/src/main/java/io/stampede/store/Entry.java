package io.stampede.store;

import org.jspecify.annotations.Nullable;

/** An immutable value with its {@link Lifetime}, laid out flat because a cache may hold millions. */
public class Entry {

    private final @Nullable Object content;
    private final Validity validity;
    private final long loadedAt;
    private final long life;
    private final float grace;
    private final float delta;
    private final float jitterPosition;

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
    }

    /** The value for one caller. */
    public final @Nullable Object value() {
        return CopyOnRead.open(content);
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

    /** Whether the value is fresh, or less than {@code window} past that and not beyond its own limit. */
    public final boolean isWithin(long window, long now) {
        return age(now) < life + Math.min(window, (long) grace);
    }

    /** The encoded size that holding this entry is charged with. */
    public int bytes() {
        return 0;
    }

    public final Lifetime lifetime() {
        return new Lifetime(loadedAt, life, life + (long) grace, delta, jitterPosition);
    }

    /** The same value, with its freshness ending no later than {@code now}. */
    public final Entry expiredAt(long now) {
        return new Entry(content, lifetime().expiredAt(now), validity);
    }
}
