package io.stampede.objects.inspect;

import static io.stampede.objects.inspect.HeapSize.ofArray;

import io.stampede.objects.model.JdkContainer;
import io.stampede.objects.model.JdkValue;
import io.stampede.objects.model.Parts;
import java.awt.image.BufferedImage;
import java.awt.image.DataBuffer;
import java.io.Serializable;
import java.nio.Buffer;
import java.util.Arrays;
import java.util.function.BiConsumer;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/** Counts what the JDK's classes keep in fields that cannot be read, from what their public methods tell. */
final class JdkParts {

    /**
     * The JVM's own record of an exception's stack, for about 30 frames. Only {@code getStackTrace} tells the real
     * depth, and an application may have overridden it.
     */
    private static final int BACKTRACE = 700;

    private JdkParts() {}

    /** Returns null if the class hides nothing that can be counted. */
    static @Nullable BiConsumer<Object, HeapSize> of(Class<?> type) {
        if (Throwable.class.isAssignableFrom(type)) {
            return (exception, size) -> size.add(BACKTRACE);
        }
        ToLongFunction<Object> hidden = JdkValue.of(type).hiddenBytes();
        if (hidden != null) {
            return (value, size) -> size.add(ofArray(hidden.applyAsLong(value), 1));
        }
        if (Buffer.class.isAssignableFrom(type)) {
            int width = HeapSize.widthOf(ClassUtils.getMethod(type, "get").getReturnType());
            return (buffer, size) -> size.add(ofArray(((Buffer) buffer).capacity(), width));
        }

        // By name, because an application's JDK may lack the module.
        if (type.getName().equals("java.awt.image.BufferedImage")) {
            return Images::addPixels;
        }
        JdkContainer container = JdkContainer.of(type);
        if (container != null
                && container.style() == JdkContainer.Construction.UNCHANGEABLE
                && !Serializable.class.isAssignableFrom(type)) {
            return (holder, size) -> Arrays.stream(Parts.of(holder)).forEach(size::include);
        }
        return JdkCollections.of(type);
    }

    private static final class Images {
        static void addPixels(Object image, HeapSize size) {
            DataBuffer pixels = ((BufferedImage) image).getRaster().getDataBuffer();
            size.add(ofArray(
                    (long) pixels.getSize() * pixels.getNumBanks(),
                    DataBuffer.getDataTypeSize(pixels.getDataType()) / Byte.SIZE));
        }
    }
}
