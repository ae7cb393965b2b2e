package io.stampede.objects.codec;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/**
 * Reads what {@link ByteWriter} wrote. The bytes are untrusted, so every length is compared with the bytes that are left
 * before anything is allocated for it.
 */
final class ByteReader {

    private final ByteBuffer buffer;

    ByteReader(byte[] bytes, int offset) {
        this.buffer = ByteBuffer.wrap(bytes).position(offset).order(ByteOrder.LITTLE_ENDIAN);
    }

    static UnsupportedValueException lengthTooLarge() {
        return new UnsupportedValueException("a length exceeds the bytes that are left");
    }

    int remaining() {
        return buffer.remaining();
    }

    boolean readBoolean() {
        return readByte() != 0;
    }

    byte readByte() {
        return holding(1).get();
    }

    int readUnsignedByte() {
        return readByte() & 0xff;
    }

    short readShort() {
        return holding(Short.BYTES).getShort();
    }

    int readInt() {
        return holding(Integer.BYTES).getInt();
    }

    long readLong() {
        return holding(Long.BYTES).getLong();
    }

    float readFloat() {
        return holding(Float.BYTES).getFloat();
    }

    double readDouble() {
        return holding(Double.BYTES).getDouble();
    }

    int readVarInt() {
        long value = readVarLong();
        if (value >>> Integer.SIZE != 0) {
            throw new UnsupportedValueException("a number has more than 32 bits");
        }
        return (int) value;
    }

    int readSignedVarInt() {
        int value = readVarInt();
        return (value >>> 1) ^ -(value & 1);
    }

    long readSignedVarLong() {
        long value = readVarLong();
        return (value >>> 1) ^ -(value & 1);
    }

    long readCompactLong() {
        if ((holding(1).get(buffer.position()) & 1) == 0) {
            return readInt() >> 1;
        }
        readByte();
        return readLong();
    }

    /** Reads a length and so many bytes. For a few bytes this is quicker than {@link #readBlock}. */
    byte[] readBytes() {
        int start = skip(Integer.toUnsignedLong(readVarInt()));
        return Arrays.copyOfRange(buffer.array(), start, buffer.position());
    }

    @SuppressWarnings("deprecation") // this constructor reads Latin-1 exactly, and needs no charset
    String readString() {
        long header = readVarLong();
        long length = header >>> 2;
        if ((header & 3) == ByteWriter.LATIN_1) {
            return new String(buffer.array(), 0, skip(length), (int) length);
        }
        if ((header & 3) == ByteWriter.UTF_16) {
            return slice(length, Character.BYTES).asCharBuffer().toString();
        }
        throw new UnsupportedValueException("a string has an unknown encoding");
    }

    /** The elements of an array that {@link ByteWriter#writeBlock} wrote. Nothing is copied yet. */
    ByteBuffer readBlock(int bytesEach) {
        return slice(Integer.toUnsignedLong(readVarInt()), bytesEach);
    }

    private long readVarLong() {
        long value = 0;
        for (int shift = 0; shift < 56; shift += 7) {
            byte next = readByte();
            value |= (next & 0x7fL) << shift;
            if (next >= 0) {
                return value;
            }
        }
        return value | (long) readByte() << 56;
    }

    private ByteBuffer slice(long length, int bytesEach) {
        int start = skip(length);
        if (length % bytesEach != 0) {
            throw new UnsupportedValueException("a length ends in the middle of an element");
        }
        return buffer.slice(start, (int) length).order(ByteOrder.LITTLE_ENDIAN);
    }

    /** Moves past so many bytes, and returns the position of the first. */
    private int skip(long length) {
        if (length > buffer.remaining()) {
            throw lengthTooLarge();
        }
        int start = buffer.position();
        buffer.position(start + (int) length);
        return start;
    }

    private ByteBuffer holding(int length) {
        if (buffer.remaining() < length) {
            throw new UnsupportedValueException("the bytes end in the middle of a value");
        }
        return buffer;
    }
}
