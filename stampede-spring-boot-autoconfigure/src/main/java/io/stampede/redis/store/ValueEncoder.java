package io.stampede.redis.store;

import io.stampede.core.store.Store.PreparedValue;
import io.stampede.objects.codec.Codec;
import io.stampede.objects.codec.CodecException;
import io.stampede.objects.codec.Encoded;
import io.stampede.objects.copy.CopyOnRead;
import io.stampede.objects.copy.Snapshot;
import io.stampede.objects.model.Infrastructure;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Encodes and decodes one store's values, and decides which of them Redis can hold. */
public final class ValueEncoder implements Infrastructure {

    /** A value for Redis. Its content was decoded from its bytes, so this node serves what all others serve. */
    record ForRedis(Encoded encoded, @Nullable Object content) implements PreparedValue {
        @Override
        public @Nullable String refusal() {
            return null;
        }
    }

    /** A value that Redis cannot hold, and that stays in this process. */
    record InProcess(String inProcessReason, @Nullable Object content) implements PreparedValue {
        @Override
        public @Nullable String refusal() {
            return null;
        }
    }

    private record Refused(String refusal) implements PreparedValue {
        @Override
        public @Nullable Object content() {
            return null;
        }
    }

    private final Codec codec;
    private final String variant;
    private final Function<@Nullable Object, Snapshot> snapshots;
    private final int maxValueBytes;

    /**
     * Creates an encoder. The function captures a value for the callers in this process.
     *
     * @param owner the one bean that reads these entries, or null if all of the cache's methods may
     */
    public ValueEncoder(
            Codec codec, @Nullable String owner, Function<@Nullable Object, Snapshot> snapshots, int maxValueBytes) {
        this.codec = codec;
        variant = owner == null ? codec.variant() : codec.variantOf(owner);
        this.snapshots = snapshots;
        this.maxValueBytes = maxValueBytes;
    }

    int maxValueBytes() {
        return maxValueBytes;
    }

    /** Stands for the declared value type and the owner in Redis, so that no other values are read as these. */
    String variant() {
        return variant;
    }

    PreparedValue prepare(@Nullable Object value) {
        try {
            Encoded encoded = codec.encode(value);
            if (encoded.bytes().length > maxValueBytes) {
                return inProcess(
                        value,
                        "It takes " + encoded.bytes().length + " bytes, and stampede.redis.max-value-size is "
                                + maxValueBytes + ".");
            }
            return new ForRedis(encoded, shareable(encoded.readBack(), encoded.bytes()));
        } catch (CodecException e) {
            return inProcess(value, String.valueOf(e.getMessage()));
        }
    }

    private PreparedValue inProcess(@Nullable Object value, String why) {
        Snapshot snapshot = snapshots.apply(value);
        String refusal = snapshot.refusal();
        return refusal == null ? new InProcess(why, snapshot.content()) : new Refused(refusal);
    }

    /** Decodes a value that only one caller will get. */
    @Nullable
    Object decode(byte[] bytes) throws CodecException {
        return codec.decode(bytes);
    }

    /**
     * Decodes a value once, for any number of callers. An application's serializer may build an object that cannot be
     * copied, such as one with a stream. That value is decoded again for each caller.
     */
    @Nullable
    Object shareable(byte[] bytes) throws CodecException {
        return shareable(codec.decode(bytes), bytes);
    }

    private @Nullable Object shareable(@Nullable Object decoded, byte[] bytes) {
        Snapshot snapshot = snapshots.apply(decoded);
        return snapshot.refusal() == null ? snapshot.content() : decoder(bytes);
    }

    /** Makes each copy by decoding bytes that have been decoded before. */
    CopyOnRead decoder(byte[] bytes) {
        return new CopyOnRead(() -> decodeAgain(bytes));
    }

    private @Nullable Object decodeAgain(byte[] bytes) {
        try {
            return codec.decode(bytes);
        } catch (CodecException e) {
            throw new IllegalStateException("A cached value that was decoded before no longer decodes", e);
        }
    }
}
