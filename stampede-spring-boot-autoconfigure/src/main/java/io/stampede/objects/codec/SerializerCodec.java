package io.stampede.objects.codec;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** An {@link Envelope} around the bytes of the application's serializer. A first byte of 0 stands for null. */
final class SerializerCodec implements Codec {

    private final DeclaredType declared;
    private final String name;
    private final Function<Object, byte[]> serialize;
    private final Function<byte[], @Nullable Object> deserialize;
    private final Envelope envelope;

    SerializerCodec(
            DeclaredType declared,
            String name,
            Function<Object, byte[]> serialize,
            Function<byte[], @Nullable Object> deserialize,
            int maxValueBytes) {
        this.declared = declared;
        this.name = name;
        this.serialize = serialize;
        this.deserialize = deserialize;
        this.envelope = new Envelope(declared.variant("serializer " + name), maxValueBytes);
    }

    @Override
    public String variant() {
        return envelope.variant();
    }

    @Override
    public Encoded encode(@Nullable Object value) throws CodecException {
        return UnsupportedValueException.checked("The value cannot be stored by " + name, () -> {
            byte[] bytes = envelope.wrap(List.of(), value == null ? new byte[] {0} : body(value));
            return new Encoded(bytes, "", envelope.fits(bytes) ? read(bytes) : null);
        });
    }

    @Override
    public @Nullable Object decode(byte[] bytes) throws CodecException {
        return UnsupportedValueException.<@Nullable Object>checked(
                "The stored value cannot be read", () -> read(bytes));
    }

    private byte[] body(Object value) {
        byte[] bytes = serialize.apply(value);
        return ByteBuffer.allocate(1 + bytes.length).put((byte) 1).put(bytes).array();
    }

    private @Nullable Object read(byte[] bytes) {
        int offset = envelope.open(bytes, className -> {
                    throw new UnsupportedValueException("the bytes were not written by a serializer");
                })
                .offset();
        if (bytes[offset] == 0) {
            return declared.require(null);
        }
        Object value = deserialize.apply(Arrays.copyOfRange(bytes, offset + 1, bytes.length));
        if (value == null) {
            throw new UnsupportedValueException("the serializer reads null where a value was written");
        }
        return declared.require(value);
    }
}
