package io.stampede.codec;

import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The codecs for the JDK's own types. Each value in the stored bytes starts with a <em>tag</em>, a number that says
 * which codec reads it. Built-in codecs have fixed tags, which are part of the stored format.
 */
final class BuiltIns {

    static final int NULL = 0;
    static final int REFERENCE = 1;
    private static final int FIRST_SCALAR = 2;
    private static final int FIRST_CONTAINER = 64;

    /** This tag and those above it stand for the classes of the {@link ClassTable}. */
    static final int FIRST_CLASS = 256;

    private static final int LONG_STRING_LENGTH = 32;
    private static final Tags TAGS = new Tags();

    static {
        TAGS.next = FIRST_SCALAR;
        Scalars.addTo(TAGS);
        TAGS.next = FIRST_CONTAINER;
        Containers.addTo(TAGS);
    }

    private BuiltIns() {}

    static @Nullable TypeCodec of(Class<?> type) {
        return TAGS.matchers.stream()
                .filter(matcher -> matcher.getKey().test(type))
                .map(Map.Entry::getValue)
                .findFirst()
                .orElse(null);
    }

    /**
     * The codec for this value. It follows from the class, except that long strings and the lists of {@code
     * Stream.toList()} have codecs of their own.
     */
    static TypeCodec codecOf(Object value) {
        if (value instanceof String text) {
            return text.length() < LONG_STRING_LENGTH ? Scalars.STRING : Scalars.LONG_STRING;
        }
        return JdkInternals.isStreamList(value) ? Containers.STREAM_LIST : TypeCodecs.of(value.getClass());
    }

    static TypeCodec byTag(int tag) {
        TypeCodec codec = TAGS.codecs[tag];
        if (codec == null) {
            throw new UnsupportedValueException("it holds a kind of value that this release does not know");
        }
        return codec;
    }

    /** The codec's tag, or -1 if it is not built in. */
    static int tagOf(TypeCodec codec) {
        return TAGS.tags.getOrDefault(codec, -1);
    }

    /** Gives each added codec the next tag. If several codecs match a class, the one added first is used. */
    static final class Tags {

        private final @Nullable TypeCodec[] codecs = new TypeCodec[FIRST_CLASS];
        private final IdentityHashMap<TypeCodec, Integer> tags = new IdentityHashMap<>();
        private final List<Map.Entry<Predicate<Class<?>>, TypeCodec>> matchers = new ArrayList<>();
        private int next;

        void add(TypeCodec codec, Class<?>... types) {
            add(codec, List.of(types)::contains);
        }

        void add(TypeCodec codec, Predicate<Class<?>> matcher) {
            codecs[next] = codec;
            tags.put(codec, next++);
            alias(codec, matcher);
        }

        /** Lets a codec that already has a tag store further classes. */
        void alias(TypeCodec codec, Predicate<Class<?>> matcher) {
            matchers.add(Map.entry(matcher, codec));
        }
    }
}
