package io.stampede.codec;

import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.fory.Fory;
import org.apache.fory.ThreadSafeFory;
import org.apache.fory.context.ReadContext;
import org.apache.fory.context.WriteContext;
import org.apache.fory.memory.MemoryBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Lends out Fory's readers and writers. Fory sees only the JDK's scalars and never a class name from the bytes, so one
 * small pool serves every codec, class loader and thread.
 */
final class ForyPool {

    /** These options are part of the stored format. */
    private static final ThreadSafeFory POOL = Fory.builder()
            .withXlang(false)
            .withCompatible(false)
            .withRefTracking(false)
            .withNumberCompressed(true)
            .withStringCompressed(false)
            .withCodegen(false)
            .registerGuavaTypes(false)
            .requireClassRegistration(false)
            .withTypeChecker((resolver, name) -> name.startsWith("java.") || name.startsWith("["))
            .withClassLoader(ForyPool.class.getClassLoader())
            .buildThreadSafeForyPool(
                    Math.min(64, Math.max(8, 2 * Runtime.getRuntime().availableProcessors())));

    private ForyPool() {}

    /** Pays for loading Fory and the built-in forms, so that no call has to. */
    static void start() {
        ClassTable none = new ClassTable(List.of(), type -> {});
        byte[] bytes = GraphWriter.bytesOf(List.of("warm", 1L, Set.of(Instant.EPOCH)), none);
        GraphReader.verifyRoundTrip(bytes, 0, none, DecodeLimits.forBytes(bytes.length));
    }

    static byte[] write(Consumer<WriteContext> writer) {
        MemoryBuffer buffer = MemoryBuffer.newHeapBuffer(256);
        return POOL.execute(fory -> {
            WriteContext context = fory.getWriteContext();
            context.prepare(buffer, null);
            try {
                writer.accept(context);
                return buffer.getBytes(0, buffer.writerIndex());
            } finally {
                context.reset();
            }
        });
    }

    static @Nullable Object read(byte[] bytes, int offset, Function<ReadContext, @Nullable Object> reader) {
        MemoryBuffer buffer = MemoryBuffer.fromByteArray(bytes, offset, bytes.length - offset);
        return POOL.execute(fory -> {
            ReadContext context = fory.getReadContext();
            context.prepare(buffer, null, false);
            try {
                return reader.apply(context);
            } finally {
                context.reset();
            }
        });
    }
}
