package io.stampede.redis.store;

import io.stampede.codec.Codec;
import io.stampede.codec.CodecException;
import io.stampede.codec.Encoded;
import io.stampede.codec.Immutables;
import io.stampede.copy.CopyOnRead;
import io.stampede.copy.Snapshot;
import io.stampede.store.Store;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Encodes and decodes one store's values, so that no caller sees another's changes to an object. */
public final class ValueEncoder {

    private record Storable(Encoded encoded, @Nullable Object content) implements Store.PreparedValue {
        @Override
        public @Nullable String refusal() {
            return null;
        }

        @Override
        public boolean isShareable() {
            return true;
        }
    }

    private record Unstorable(String refusal, @Nullable Object content, boolean isShareable)
            implements Store.PreparedValue {}

    private final Codec codec;
    private final Function<@Nullable Object, Snapshot> snapshots;
    private final int maxValueBytes;

    /** Creates an encoder. The function captures a value for the callers in this process. */
    public ValueEncoder(Codec codec, Function<@Nullable Object, Snapshot> snapshots, int maxValueBytes) {
        this.codec = codec;
        this.snapshots = snapshots;
        this.maxValueBytes = maxValueBytes;
    }

    /** The bytes of a value that {@link #prepare} did not refuse. No other value is ever written or put. */
    static Encoded encoded(Store.PreparedValue prepared) {
        return ((Storable) prepared).encoded;
    }

    int maxValueBytes() {
        return maxValueBytes;
    }

    /** Stands for the declared value type in Redis, so that values of other types are never read as this one. */
    String variant() {
        return codec.variant();
    }

    Store.PreparedValue prepare(@Nullable Object value) {
        try {
            Encoded encoded = codec.encode(value);
            if (encoded.bytes().length > maxValueBytes) {
                return unstorable(
                        value,
                        "It takes " + encoded.bytes().length + " bytes, and stampede.redis.max-value-size is "
                                + maxValueBytes + ".");
            }
            return new Storable(encoded, shareable(encoded.bytes()));
        } catch (CodecException e) {
            return unstorable(value, String.valueOf(e.getMessage()));
        }
    }

    private Store.PreparedValue unstorable(@Nullable Object value, String why) {
        Snapshot snapshot = snapshots.apply(value);
        return new Unstorable(why, snapshot.content(), snapshot.refusal() == null);
    }

    /** Decodes a value that only one caller will get. */
    @Nullable
    Object decode(byte[] bytes) throws CodecException {
        return codec.decode(bytes);
    }

    /**
     * Decodes a value for any number of callers. An immutable value is shared. For any other the result is a {@link
     * CopyOnRead}, which gives the first caller the instance decoded here, and decodes again for each later one.
     */
    @Nullable
    Object shareable(byte[] bytes) throws CodecException {
        Object value = codec.decode(bytes);
        if (Immutables.isDeeplyImmutable(value)) {
            return value;
        }
        AtomicReference<Optional<Object>> unused = new AtomicReference<>(Optional.ofNullable(value));
        return new CopyOnRead(() -> {
            Optional<Object> first = unused.get().isEmpty() ? Optional.empty() : unused.getAndSet(Optional.empty());
            return first.isPresent() ? first.get() : decodeAgain(bytes);
        });
    }

    private @Nullable Object decodeAgain(byte[] bytes) {
        try {
            return codec.decode(bytes);
        } catch (CodecException e) {
            throw new IllegalStateException("A cached value that was decoded before no longer decodes", e);
        }
    }
}
