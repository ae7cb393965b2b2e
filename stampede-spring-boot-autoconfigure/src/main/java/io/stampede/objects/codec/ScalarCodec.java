package io.stampede.objects.codec;

import java.util.function.BiConsumer;
import java.util.function.Function;

/**
 * Writes and reads a scalar: a JDK value that holds no object of the application's, such as a string, a date or an
 * {@code int[]}.
 *
 * @param heapBytes roughly how much more memory an instance occupies than its stored bytes do
 */
record ScalarCodec(
        Numbering numbering, int heapBytes, BiConsumer<ByteWriter, Object> writer, Function<ByteReader, Object> reader)
        implements TypeCodec {

    @Override
    public void write(GraphWriter out, Object value) {
        writer.accept(out.bytes(), value);
    }

    @Override
    public Object read(GraphReader in) {
        ByteReader bytes = in.bytes();
        int before = bytes.remaining();
        Object value = reader.apply(bytes);
        in.limits().spendHeap((long) heapBytes + before - bytes.remaining());
        return value;
    }
}
