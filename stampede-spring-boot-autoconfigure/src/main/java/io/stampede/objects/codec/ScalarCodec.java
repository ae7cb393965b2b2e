package io.stampede.objects.codec;

import java.util.function.BiConsumer;
import java.util.function.Function;

/**
 * Writes and reads a scalar: a JDK value that holds no object of the application's, such as a string, a date or an
 * {@code int[]}.
 */
final class ScalarCodec extends TypeCodec {

    private final int heapBytes;
    private final BiConsumer<ByteWriter, Object> writer;
    private final Function<ByteReader, Object> reader;

    /** @param heapBytes roughly how much more memory an instance occupies than its stored bytes do */
    @SuppressWarnings("unchecked") // the codec is found by the value's class
    <T> ScalarCodec(
            Numbering numbering, int heapBytes, BiConsumer<ByteWriter, T> writer, Function<ByteReader, Object> reader) {
        super(numbering);
        this.heapBytes = heapBytes;
        this.writer = (BiConsumer<ByteWriter, Object>) writer;
        this.reader = reader;
    }

    @Override
    void write(GraphWriter out, Object value) {
        writer.accept(out.bytes(), value);
    }

    @Override
    Object read(GraphReader in) {
        ByteReader bytes = in.bytes();
        int before = bytes.remaining();
        Object value = reader.apply(bytes);
        in.limits().spendHeap((long) heapBytes + before - bytes.remaining());
        return value;
    }
}
