package io.stampede.objects.codec;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Function;
import java.util.zip.CRC32C;

/**
 * What surrounds a stored value. Numbers are big-endian.
 *
 * <pre>
 * format (1)  CRC-32C of the rest (4)  variant (8)  class count (2)
 * for each class:  name length (2)  name in UTF-8  shape (8)
 * body
 * </pre>
 */
final class Envelope {

    private static final byte FORMAT = 1;
    private static final int CHECKED_FROM = 5;
    private static final int HEADER = 15;
    private static final int MAX_CLASSES = 4096;

    /** The classes that an envelope names, as this node has them, and where its body starts. */
    record EnvelopeHeader(List<Class<?>> classes, int offset) {}

    private final long variant;
    private final String variantDigits;
    private final int maxBytes;

    Envelope(long variant, int maxBytes) {
        this.variant = variant;
        this.variantDigits = HexFormat.of().toHexDigits(variant);
        this.maxBytes = maxBytes;
    }

    String variant() {
        return variantDigits;
    }

    boolean fits(byte[] bytes) {
        return bytes.length <= maxBytes;
    }

    byte[] wrap(List<Class<?>> classes, byte[] body) {
        requireFew(classes.size());
        int length = HEADER + body.length;
        for (Class<?> type : classes) {
            length += Short.BYTES + nameOf(type).length + Long.BYTES;
        }
        ByteBuffer out = ByteBuffer.allocate(length);
        out.put(FORMAT).putInt(0).putLong(variant).putChar((char) classes.size());
        for (Class<?> type : classes) {
            byte[] name = nameOf(type);
            out.putChar((char) name.length).put(name).putLong(Shapes.of(type));
        }
        out.put(body);
        return out.putInt(1, checksum(out.array())).array();
    }

    EnvelopeHeader open(byte[] bytes, Function<String, Class<?>> resolver) {
        if (!fits(bytes)) {
            throw new UnsupportedValueException("its " + bytes.length + " bytes exceed stampede.redis.max-value-size");
        }
        ByteBuffer in = ByteBuffer.wrap(bytes);
        if (bytes.length <= HEADER || in.get() != FORMAT || in.getInt() != checksum(bytes)) {
            throw new UnsupportedValueException("the bytes are damaged, or in an unknown format");
        }
        if (in.getLong() != variant) {
            throw new UnsupportedValueException("it was written for another type, or another version of its classes");
        }
        int count = in.getChar();
        requireFew(count);
        List<Class<?>> classes = new ArrayList<>(count);
        for (int i = 0; i < count; i++) {
            byte[] name = new byte[in.getChar()];
            in.get(name);
            Class<?> type = resolver.apply(new String(name, StandardCharsets.UTF_8));
            if (in.getLong() != Shapes.of(type)) {
                throw new UnsupportedValueException("it was written with another version of " + type.getName());
            }
            classes.add(type);
        }
        return new EnvelopeHeader(classes, in.position());
    }

    private static void requireFew(int classes) {
        if (classes > MAX_CLASSES) {
            throw new UnsupportedValueException("it has more than " + MAX_CLASSES + " classes");
        }
    }

    private static byte[] nameOf(Class<?> type) {
        return type.getName().getBytes(StandardCharsets.UTF_8);
    }

    private static int checksum(byte[] bytes) {
        CRC32C crc = new CRC32C();
        crc.update(bytes, CHECKED_FROM, bytes.length - CHECKED_FROM);
        return (int) crc.getValue();
    }
}
