package io.stampede.redis.store;

import io.stampede.codec.Codec;
import io.stampede.codec.CodecException;
import io.stampede.codec.Encoded;
import io.stampede.codec.Immutables;
import io.stampede.redis.RedisSettings;
import io.stampede.store.CopyOnRead;
import io.stampede.store.Store;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Encodes and decodes one store's values, so that no caller sees another's changes to an object. */
public final class ValueEncoder {

    /** @param encoded null if the value cannot be stored */
    record EncodedValue(
            @Nullable Encoded encoded,
            @Nullable Object content,
            boolean isShareable,
            @Nullable String refusal) implements Store.PreparedValue {}

    private final Codec codec;
    private final RedisSettings settings;

    public ValueEncoder(Codec codec, RedisSettings settings) {
        this.codec = codec;
        this.settings = settings;
    }

    String variant() {
        return codec.variant();
    }

    EncodedValue prepare(@Nullable Object value) {
        try {
            Encoded encoded = codec.encode(value);
            if (encoded.bytes().length > settings.maxValueBytes()) {
                return unstorable(
                        value,
                        "It takes " + encoded.bytes().length + " bytes, and stampede.redis.max-value-size is "
                                + settings.maxValueBytes() + ".");
            }
            return new EncodedValue(encoded, shareable(encoded.bytes()), true, null);
        } catch (CodecException e) {
            return unstorable(value, String.valueOf(e.getMessage()));
        }
    }

    private EncodedValue unstorable(@Nullable Object value, String why) {
        try {
            return new EncodedValue(null, new CopyOnRead(settings.codecs().snapshot(value)), true, why);
        } catch (CodecException notEvenHere) {
            return new EncodedValue(null, null, false, why);
        }
    }

    /** The value, for one caller. */
    @Nullable
    Object decode(byte[] bytes) throws CodecException {
        return codec.decode(bytes);
    }

    /** The value if nobody can change it, or else {@link CopyOnRead} of it. */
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
