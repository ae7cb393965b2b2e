package io.stampede.objects.codec;

import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.util.function.BiConsumer;

/**
 * Writes and reads one type of array of primitives: the length in bytes, then the elements at their full width.
 *
 * @param put copies the elements into a block of bytes
 * @param get copies them out of it
 */
record PrimitiveArray<T>(Class<T> type, int width, BiConsumer<ByteBuffer, T> put, BiConsumer<ByteBuffer, T> get) {

    static final PrimitiveArray<boolean[]> BOOLEANS =
            new PrimitiveArray<>(boolean[].class, 1, PrimitiveArray::putBooleans, PrimitiveArray::getBooleans);
    static final PrimitiveArray<byte[]> BYTES =
            new PrimitiveArray<>(byte[].class, Byte.BYTES, ByteBuffer::put, ByteBuffer::get);
    static final PrimitiveArray<short[]> SHORTS = new PrimitiveArray<>(
            short[].class,
            Short.BYTES,
            (block, array) -> block.asShortBuffer().put(array),
            (block, array) -> block.asShortBuffer().get(array));
    static final PrimitiveArray<char[]> CHARS = new PrimitiveArray<>(
            char[].class,
            Character.BYTES,
            (block, array) -> block.asCharBuffer().put(array),
            (block, array) -> block.asCharBuffer().get(array));
    static final PrimitiveArray<int[]> INTS = new PrimitiveArray<>(
            int[].class,
            Integer.BYTES,
            (block, array) -> block.asIntBuffer().put(array),
            (block, array) -> block.asIntBuffer().get(array));
    static final PrimitiveArray<long[]> LONGS = new PrimitiveArray<>(
            long[].class,
            Long.BYTES,
            (block, array) -> block.asLongBuffer().put(array),
            (block, array) -> block.asLongBuffer().get(array));
    static final PrimitiveArray<float[]> FLOATS = new PrimitiveArray<>(
            float[].class,
            Float.BYTES,
            (block, array) -> block.asFloatBuffer().put(array),
            (block, array) -> block.asFloatBuffer().get(array));
    static final PrimitiveArray<double[]> DOUBLES = new PrimitiveArray<>(
            double[].class,
            Double.BYTES,
            (block, array) -> block.asDoubleBuffer().put(array),
            (block, array) -> block.asDoubleBuffer().get(array));

    void write(ByteWriter out, T array) {
        put.accept(out.writeBlock(Array.getLength(array), width), array);
    }

    T read(ByteReader in) {
        ByteBuffer block = in.readBlock(width);
        T array = type.cast(Array.newInstance(type.getComponentType(), block.remaining() / width));
        get.accept(block, array);
        return array;
    }

    private static void putBooleans(ByteBuffer block, boolean[] array) {
        for (boolean element : array) {
            block.put((byte) (element ? 1 : 0));
        }
    }

    private static void getBooleans(ByteBuffer block, boolean[] array) {
        for (int i = 0; i < array.length; i++) {
            array[i] = block.get() != 0;
        }
    }
}
