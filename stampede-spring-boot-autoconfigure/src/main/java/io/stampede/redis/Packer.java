package io.stampede.redis;

import io.stampede.engine.Copies;
import io.stampede.engine.Store;
import io.stampede.redis.codec.Codec;
import io.stampede.redis.codec.CodecException;
import io.stampede.redis.codec.Encoded;
import io.stampede.redis.codec.Immutables;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Encodes and decodes one store's values, so that no caller sees another's changes to an object. */
final class Packer {

    /** @param encoded null if the value cannot be stored */
    record Packed(
            @Nullable Encoded encoded,
            @Nullable Object content,
            boolean isShareable,
            @Nullable String refusal) implements Store.Parcel {}

    private final Codec codec;
    private final RedisSettings settings;

    Packer(Codec codec, RedisSettings settings) {
        this.codec = codec;
        this.settings = settings;
    }

    String variant() {
        return codec.variant();
    }

    Packed pack(@Nullable Object value) {
        try {
            Encoded encoded = codec.encode(value);
            if (encoded.bytes().length > settings.maxValueBytes()) {
                return unstorable(
                        value,
                        "It takes " + encoded.bytes().length + " bytes, and stampede.redis.max-value-size is "
                                + settings.maxValueBytes() + ".");
            }
            return new Packed(encoded, shareable(encoded.bytes()), true, null);
        } catch (CodecException e) {
            return unstorable(value, String.valueOf(e.getMessage()));
        }
    }

    private Packed unstorable(@Nullable Object value, String why) {
        try {
            return new Packed(null, new Copies(settings.codecs().snapshot(value)), true, why);
        } catch (CodecException notEvenHere) {
            return new Packed(null, null, false, why);
        }
    }

    /** The value, for one caller. */
    @Nullable
    Object decode(byte[] bytes) throws CodecException {
        return codec.decode(bytes);
    }

    /** The value if nobody can change it, or else {@link Copies} of it. */
    @Nullable
    Object shareable(byte[] bytes) throws CodecException {
        Object value = codec.decode(bytes);
        if (Immutables.isDeeplyImmutable(value)) {
            return value;
        }
        AtomicReference<Optional<Object>> unused = new AtomicReference<>(Optional.ofNullable(value));
        return new Copies(() -> {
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
