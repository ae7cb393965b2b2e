package io.stampede.objects.codec;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/**
 * Writes numbers and strings into a growing array, for {@link ByteReader} to read. Every encoding here is part of the
 * stored format.
 *
 * <p>Numbers of fixed width are little-endian. A <em>varint</em> holds seven bits in each byte, lowest bits first, and
 * sets the top bit of every byte but the last. A <em>signed</em> varint first maps 0, -1, 1, -2 to 0, 1, 2, 3, so that
 * small negative numbers are short too.
 */
final class ByteWriter {

    /** The two lowest bits of a string's header name its encoding. The other bits are its length in bytes. */
    static final int LATIN_1 = 0;

    static final int UTF_16 = 1;

    private ByteBuffer buffer = ByteBuffer.allocate(256).order(ByteOrder.LITTLE_ENDIAN);

    byte[] toByteArray() {
        return Arrays.copyOf(buffer.array(), buffer.position());
    }

    void writeBoolean(boolean value) {
        writeByte(value ? 1 : 0);
    }

    void writeByte(int value) {
        withRoomFor(1).put((byte) value);
    }

    void writeShort(int value) {
        withRoomFor(Short.BYTES).putShort((short) value);
    }

    void writeInt(int value) {
        withRoomFor(Integer.BYTES).putInt(value);
    }

    void writeLong(long value) {
        withRoomFor(Long.BYTES).putLong(value);
    }

    void writeFloat(float value) {
        withRoomFor(Float.BYTES).putFloat(value);
    }

    void writeDouble(double value) {
        withRoomFor(Double.BYTES).putDouble(value);
    }

    void writeVarInt(int value) {
        writeVarLong(Integer.toUnsignedLong(value));
    }

    void writeSignedVarInt(int value) {
        writeVarInt((value << 1) ^ (value >> 31));
    }

    void writeSignedVarLong(long value) {
        writeVarLong((value << 1) ^ (value >> 63));
    }

    /** A long that fits in 31 bits is doubled and written as an int. Any other is the byte 1 and then all 64 bits. */
    void writeCompactLong(long value) {
        if (value >= Integer.MIN_VALUE / 2 && value <= Integer.MAX_VALUE / 2) {
            writeInt((int) value << 1);
        } else {
            writeByte(1);
            writeLong(value);
        }
    }

    /** Chars are copied as they are, because a charset's encoder would replace a surrogate that has no partner. */
    void writeString(String text) {
        if (isLatin1(text)) {
            writeVarLong((long) text.length() << 2 | LATIN_1);
            withRoomFor(text.length()).put(text.getBytes(StandardCharsets.ISO_8859_1));
        } else {
            int length = Math.multiplyExact(text.length(), Character.BYTES);
            writeVarLong((long) length << 2 | UTF_16);
            reserve(length).asCharBuffer().put(text);
        }
    }

    /** Writes the length of an array in bytes, and returns the space for its elements, which the caller fills at once. */
    ByteBuffer writeBlock(int elements, int bytesEach) {
        int length = Math.multiplyExact(elements, bytesEach);
        writeVarInt(length);
        return reserve(length);
    }

    /** The ninth byte, if it comes to that, holds all of the eight bits that remain. */
    private void writeVarLong(long value) {
        ByteBuffer out = withRoomFor(9);
        long rest = value;
        for (int i = 0; i < 8 && rest >>> 7 != 0; i++) {
            out.put((byte) (rest | 0x80));
            rest >>>= 7;
        }
        out.put((byte) rest);
    }

    private static boolean isLatin1(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (text.charAt(i) > 0xff) {
                return false;
            }
        }
        return true;
    }

    private ByteBuffer reserve(int length) {
        ByteBuffer out = withRoomFor(length);
        int start = out.position();
        out.position(start + length);
        return out.slice(start, length).order(ByteOrder.LITTLE_ENDIAN);
    }

    private ByteBuffer withRoomFor(int length) {
        if (buffer.remaining() < length) {
            int capacity = Math.max(Math.addExact(buffer.position(), length), 2 * buffer.capacity());
            buffer =
                    ByteBuffer.allocate(capacity).order(ByteOrder.LITTLE_ENDIAN).put(buffer.flip());
        }
        return buffer;
    }
}
