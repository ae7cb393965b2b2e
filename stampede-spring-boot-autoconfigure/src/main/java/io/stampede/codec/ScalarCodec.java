package io.stampede.codec;

import java.util.function.BiConsumer;
import java.util.function.Function;
import org.apache.fory.context.ReadContext;
import org.apache.fory.context.WriteContext;
import org.apache.fory.memory.MemoryBuffer;

/**
 * A value without parts of the application's.
 *
 * @param heapBytes roughly what an instance occupies beyond its stored bytes
 */
record ScalarCodec(
        Identity identity, int heapBytes, BiConsumer<WriteContext, Object> writer, Function<ReadContext, Object> reader)
        implements TypeCodec {

    @Override
    public void write(GraphWriter out, Object value) {
        writer.accept(out.fory(), value);
    }

    @Override
    public Object read(GraphReader in) {
        MemoryBuffer buffer = in.fory().getBuffer();
        int start = buffer.readerIndex();
        Object value = reader.apply(in.fory());
        in.limits().spendHeap((long) heapBytes + buffer.readerIndex() - start);
        return value;
    }
}
