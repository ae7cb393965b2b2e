package io.stampede.objects.inspect;

import static io.stampede.objects.inspect.HeapSize.ofArray;

import io.stampede.objects.model.JdkContainer;
import io.stampede.objects.model.Parts;
import java.awt.image.BufferedImage;
import java.awt.image.DataBuffer;
import java.io.Serializable;
import java.math.BigInteger;
import java.net.URI;
import java.nio.Buffer;
import java.util.Arrays;
import java.util.function.BiConsumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/** Counts what the JDK's classes keep in fields that cannot be read, from what their public methods tell. */
final class JdkParts {

    /** The nodes of a compiled pattern, on average, for each character of its text. */
    private static final int PATTERN_CHARACTER = 20;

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
        if (type == BigInteger.class) {
            return (number, size) -> size.add(ofArray(((BigInteger) number).bitLength() / 32 + 1, Integer.BYTES));
        }
        if (type == Pattern.class) {
            return (pattern, size) ->
                    size.add(200 + (long) ((Pattern) pattern).pattern().length() * PATTERN_CHARACTER);
        }
        if (type == URI.class) {
            // It keeps its scheme, authority, host, path and query as strings of their own.
            return (uri, size) -> size.add(200L + uri.toString().length());
        }
        if (type == StringBuilder.class) {
            return (text, size) -> size.add(ofArray(((StringBuilder) text).capacity(), 1));
        }
        if (type == StringBuffer.class) {
            return (text, size) -> size.add(ofArray(((StringBuffer) text).capacity(), 1));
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
                && container.style() == JdkContainer.Style.UNCHANGEABLE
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
