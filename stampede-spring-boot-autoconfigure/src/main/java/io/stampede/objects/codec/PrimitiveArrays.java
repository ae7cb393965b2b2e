package io.stampede.objects.codec;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;

/** Writes and reads arrays of primitives: the length in bytes, then the elements at their full width. */
final class PrimitiveArrays {

    private PrimitiveArrays() {}

    static void writeBooleans(ByteWriter out, boolean[] array) {
        ByteBuffer block = out.writeBlock(array.length, 1);
        for (boolean element : array) {
            block.put((byte) (element ? 1 : 0));
        }
    }

    static boolean[] readBooleans(ByteReader in) {
        ByteBuffer block = in.readBlock(1);
        boolean[] array = new boolean[block.remaining()];
        for (int i = 0; i < array.length; i++) {
            array[i] = block.get() != 0;
        }
        return array;
    }

    static void writeBytes(ByteWriter out, byte[] array) {
        out.writeBlock(array.length, Byte.BYTES).put(array);
    }

    static byte[] readBytes(ByteReader in) {
        ByteBuffer block = in.readBlock(Byte.BYTES);
        byte[] array = new byte[block.remaining()];
        block.get(array);
        return array;
    }

    static void writeShorts(ByteWriter out, short[] array) {
        out.writeBlock(array.length, Short.BYTES).asShortBuffer().put(array);
    }

    static short[] readShorts(ByteReader in) {
        ShortBuffer block = in.readBlock(Short.BYTES).asShortBuffer();
        short[] array = new short[block.remaining()];
        block.get(array);
        return array;
    }

    static void writeChars(ByteWriter out, char[] array) {
        out.writeBlock(array.length, Character.BYTES).asCharBuffer().put(array);
    }

    static char[] readChars(ByteReader in) {
        CharBuffer block = in.readBlock(Character.BYTES).asCharBuffer();
        char[] array = new char[block.remaining()];
        block.get(array);
        return array;
    }

    static void writeInts(ByteWriter out, int[] array) {
        out.writeBlock(array.length, Integer.BYTES).asIntBuffer().put(array);
    }

    static int[] readInts(ByteReader in) {
        IntBuffer block = in.readBlock(Integer.BYTES).asIntBuffer();
        int[] array = new int[block.remaining()];
        block.get(array);
        return array;
    }

    static void writeLongs(ByteWriter out, long[] array) {
        out.writeBlock(array.length, Long.BYTES).asLongBuffer().put(array);
    }

    static long[] readLongs(ByteReader in) {
        LongBuffer block = in.readBlock(Long.BYTES).asLongBuffer();
        long[] array = new long[block.remaining()];
        block.get(array);
        return array;
    }

    static void writeFloats(ByteWriter out, float[] array) {
        out.writeBlock(array.length, Float.BYTES).asFloatBuffer().put(array);
    }

    static float[] readFloats(ByteReader in) {
        FloatBuffer block = in.readBlock(Float.BYTES).asFloatBuffer();
        float[] array = new float[block.remaining()];
        block.get(array);
        return array;
    }

    static void writeDoubles(ByteWriter out, double[] array) {
        out.writeBlock(array.length, Double.BYTES).asDoubleBuffer().put(array);
    }

    static double[] readDoubles(ByteReader in) {
        DoubleBuffer block = in.readBlock(Double.BYTES).asDoubleBuffer();
        double[] array = new double[block.remaining()];
        block.get(array);
        return array;
    }
}
