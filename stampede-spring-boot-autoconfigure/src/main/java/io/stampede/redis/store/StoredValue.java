package io.stampede.redis.store;

import io.stampede.core.store.Lifetime;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A value as format 1 keeps it in Redis: five big-endian doubles, then the codec's bytes. The doubles are the parts of
 * a {@link Lifetime} in order. The end of the load is on Redis's clock, and all but the jitter position are in
 * microseconds.
 *
 * <p>The jitter position is a float, so the lowest bits of its double are free, and a release that does not know them
 * rounds them away. They hold the reload age in milliseconds, or 0 if there is none.
 */
final class StoredValue {

    static final int HEADER_BYTES = 40;

    private static final long RELOAD_BITS = (1 << 28) - 1;
    private static final long MILLI = 1_000_000;

    private final byte[] stored;
    private final Lifetime lifetime;

    private StoredValue(byte[] stored, Lifetime lifetime) {
        this.stored = stored;
        this.lifetime = lifetime;
    }

    static byte[] write(long loadedAtOnServer, Lifetime lifetime, byte[] payload) {
        return ByteBuffer.allocate(HEADER_BYTES + payload.length)
                .putDouble((double) loadedAtOnServer)
                .putDouble(Math.floor(lifetime.life() / 1000.0))
                .putDouble(Math.floor(lifetime.limit() / 1000.0))
                .putDouble(lifetime.delta() / 1000)
                .putLong(Double.doubleToRawLongBits(lifetime.jitterPosition()) | reloadMillis(lifetime))
                .put(payload)
                .array();
    }

    private static long reloadMillis(Lifetime lifetime) {
        return lifetime.reloadAge() == Lifetime.NO_RELOAD ? 0 : Math.min(lifetime.reloadAge() / MILLI + 1, RELOAD_BITS);
    }

    /**
     * Reads a value, or returns null if its header is damaged.
     *
     * @param sent a time on this node's clock no later than {@code serverTime}
     * @param longest this node's own upper limits on life, limit and delta, which may be lower than the writer's were
     */
    static @Nullable StoredValue read(byte[] stored, long serverTime, long sent, Lifetime longest) {
        if (stored.length < HEADER_BYTES) {
            return null;
        }
        ByteBuffer header = ByteBuffer.wrap(stored);
        double age = serverTime - header.getDouble();
        double life = header.getDouble();
        double limit = header.getDouble();
        double delta = header.getDouble();
        long last = header.getLong();
        double jitterPosition = Double.longBitsToDouble(last & ~RELOAD_BITS);
        long reloadMillis = last & RELOAD_BITS;
        if (!(age >= 0
                && age < serverTime
                && life >= 0
                && limit >= life
                && delta >= 0
                && jitterPosition >= 0
                && jitterPosition < 1)) {
            return null;
        }
        return new StoredValue(
                stored,
                new Lifetime(
                        sent - (long) (age * 1000),
                        Math.min((long) (life * 1000), longest.life()),
                        Math.min((long) (limit * 1000), longest.limit()),
                        Math.min(delta * 1000, longest.delta()),
                        (float) jitterPosition,
                        reloadMillis == 0 ? Lifetime.NO_RELOAD : reloadMillis * MILLI));
    }

    /** The value's timing, on this node's clock. */
    Lifetime lifetime() {
        return lifetime;
    }

    byte[] payload() {
        return Arrays.copyOfRange(stored, HEADER_BYTES, stored.length);
    }
}
