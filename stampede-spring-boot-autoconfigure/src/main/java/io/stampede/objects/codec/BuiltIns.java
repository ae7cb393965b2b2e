package io.stampede.objects.codec;

import io.stampede.objects.model.ClassInfo;
import io.stampede.objects.model.JdkContainer;
import io.stampede.objects.model.Views;
import java.nio.charset.Charset;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The codecs for the JDK's own types. Each value in the stored bytes starts with a <em>tag</em>, a number that says
 * which codec reads it. The tags are part of the stored format: none may change, or be used for something else.
 */
final class BuiltIns {

    static final int NULL = 0;
    static final int REFERENCE = 1;

    /** This tag and those above it stand for the classes of the {@link ClassTable}. */
    static final int FIRST_CLASS = 256;

    /** What stands for the tag of a class that is not built in. */
    static final int NO_TAG = -1;

    private static final int LONG_STRING_LENGTH = 32;

    private static final @Nullable TypeCodec[] BY_TAG = new TypeCodec[FIRST_CLASS];
    private static final Map<Class<?>, Integer> BY_CLASS = new HashMap<>();
    private static final Map<JdkContainer, Integer> BY_CONTAINER = new EnumMap<>(JdkContainer.class);
    private static final ClassValue<Integer> TAGS = ClassInfo.perClass(BuiltIns::findTag);

    static {
        Scalars.register();
        add(64, new ArrayCodec(), Object[].class);
        add(65, JdkContainer.ARRAY_LIST);
        add(66, JdkContainer.LINKED_LIST);
        add(67, JdkContainer.ARRAY_DEQUE);
        add(68, JdkContainer.VECTOR);
        add(69, JdkContainer.STACK);
        add(70, JdkContainer.COPY_ON_WRITE_LIST);
        add(71, JdkContainer.CONCURRENT_QUEUE);
        add(72, JdkContainer.HASH_SET);
        add(73, JdkContainer.LINKED_SET);
        add(74, JdkContainer.CONCURRENT_SET);
        add(75, JdkContainer.TREE_SET);
        add(76, JdkContainer.SKIP_LIST_SET);
        add(77, JdkContainer.ENUM_SET);
        add(78, JdkContainer.HASH_MAP);
        add(79, JdkContainer.LINKED_MAP);
        add(80, JdkContainer.CONCURRENT_MAP);
        add(81, JdkContainer.TREE_MAP);
        add(82, JdkContainer.SKIP_LIST_MAP);
        add(83, JdkContainer.ENUM_MAP);
        add(84, JdkContainer.PROPERTIES);
        add(85, JdkContainer.CASE_INSENSITIVE_MAP);
        add(86, JdkContainer.AS_LIST);
        add(87, JdkContainer.STREAM_LIST);
        add(88, JdkContainer.LIST_OF);
        add(89, JdkContainer.SET_OF);
        add(90, JdkContainer.MAP_OF);
        add(91, JdkContainer.EMPTY_LIST);
        add(92, JdkContainer.EMPTY_SET);
        add(93, JdkContainer.EMPTY_MAP);
        add(94, JdkContainer.SINGLETON_LIST);
        add(95, JdkContainer.SINGLETON_SET);
        add(96, JdkContainer.SINGLETON_MAP);
        add(97, JdkContainer.OPTIONAL);
        add(98, JdkContainer.ENTRY);
        add(99, JdkContainer.IMMUTABLE_ENTRY);
        add(100, JdkContainer.MAP_ENTRY);
        add(101, JdkContainer.UNMODIFIABLE_NAVIGABLE_SET);
        add(102, JdkContainer.SYNCHRONIZED_NAVIGABLE_SET);
        add(103, JdkContainer.UNMODIFIABLE_SORTED_SET);
        add(104, JdkContainer.SYNCHRONIZED_SORTED_SET);
        add(105, JdkContainer.UNMODIFIABLE_SET);
        add(106, JdkContainer.SYNCHRONIZED_SET);
        add(107, JdkContainer.UNMODIFIABLE_LIST);
        add(108, JdkContainer.SYNCHRONIZED_LIST);
        add(109, JdkContainer.UNMODIFIABLE_COLLECTION);
        add(110, JdkContainer.SYNCHRONIZED_COLLECTION);
        add(111, JdkContainer.UNMODIFIABLE_NAVIGABLE_MAP);
        add(112, JdkContainer.SYNCHRONIZED_NAVIGABLE_MAP);
        add(113, JdkContainer.UNMODIFIABLE_SORTED_MAP);
        add(114, JdkContainer.SYNCHRONIZED_SORTED_MAP);
        add(115, JdkContainer.UNMODIFIABLE_MAP);
        add(116, JdkContainer.SYNCHRONIZED_MAP);
    }

    private BuiltIns() {}

    static void add(int tag, TypeCodec codec, Class<?>... types) {
        BY_TAG[tag] = codec;
        for (Class<?> type : types) {
            BY_CLASS.put(type, tag);
        }
    }

    private static void add(int tag, JdkContainer container) {
        TypeCodec codec = container.style() == JdkContainer.Construction.FILLED
                ? new ContainerCodec(container)
                : new BuiltCodec(container);
        add(tag, codec);
        BY_CONTAINER.put(container, tag);
    }

    static int tagOfClass(Class<?> type) {
        return TAGS.get(type);
    }

    private static int findTag(Class<?> type) {
        JdkContainer own = JdkContainer.of(type);
        JdkContainer container = own != null ? own : Views.standInFor(type);
        if (container != null) {
            return BY_CONTAINER.getOrDefault(container, NO_TAG);
        }
        boolean charset = Charset.class.isAssignableFrom(type) && ClassInfo.isJdk(type);
        Class<?> row = charset ? Charset.class : Object[].class.isAssignableFrom(type) ? Object[].class : type;
        return BY_CLASS.getOrDefault(row, NO_TAG);
    }

    /** It follows from the class, except that long strings and the lists of {@code Stream.toList()} have their own. */
    static int tagOf(Object value) {
        if (value instanceof String text) {
            return text.length() < LONG_STRING_LENGTH ? Scalars.STRING : Scalars.LONG_STRING;
        }
        return JdkContainer.isStreamList(value)
                ? Objects.requireNonNull(BY_CONTAINER.get(JdkContainer.STREAM_LIST))
                : tagOfClass(value.getClass());
    }

    static TypeCodec byTag(int tag) {
        TypeCodec codec = BY_TAG[tag];
        if (codec == null) {
            throw new UnsupportedValueException("it holds a kind of value that this release does not know");
        }
        return codec;
    }
}
