package io.stampede.codec;

import io.stampede.codec.SerialFields.Getter;
import java.lang.reflect.Method;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Finds out the few facts about the JDK's collections that their public methods do not tell, such as which list an
 * unmodifiable list wraps. Nothing here changes a collection or runs the application's code. Most of the fields that it
 * reads belong to the serialized form of their classes, which the JDK keeps stable between releases.
 */
final class JdkInternals {

    private static final Class<?> LIST_N = List.of().getClass();

    /** The field in which a wrapper keeps what it wraps, by the class that declares it. */
    private static final Map<String, String> BACKING_FIELDS = Map.of(
            "java.util.Collections$UnmodifiableCollection", "c",
            "java.util.Collections$SynchronizedCollection", "c",
            "java.util.Collections$CheckedCollection", "c",
            "java.util.Collections$UnmodifiableMap", "m",
            "java.util.Collections$SynchronizedMap", "m",
            "java.util.Collections$CheckedMap", "m");

    private static final ClassValue<Getter> BACKING = new ClassValue<>() {
        @Override
        protected Getter computeValue(Class<?> type) {
            String field = BACKING_FIELDS.get(type.getName());
            if (field != null) {
                return SerialFields.getter(type, field);
            }
            if (type.getName().equals("java.util.ReverseOrderListView")) {
                // Since JDK 21, List.reversed() returns this view. Reversing the view returns the original list.
                Method reversed = ClassUtils.getMethod(List.class, "reversed");
                return view -> ReflectionUtils.invokeMethod(reversed, view);
            }
            return type.getSuperclass() == null ? plain -> null : get(type.getSuperclass());
        }
    };

    private static final Getter ACCESS_ORDER = SerialFields.getter(LinkedHashMap.class, "accessOrder");
    private static final Getter KEY_TYPE = SerialFields.getter(EnumMap.class, "keyType");
    private static final Getter DEFAULTS = SerialFields.getter(Properties.class, "defaults");
    private static final Getter ALLOW_NULLS = SerialFields.getter(LIST_N, "allowNulls");

    /** An {@code EnumSet} is serialized as a stand-in, and only that has the enum's class as a serializable field. */
    private static final Getter ENUM_SET_STAND_IN = SerialFields.replacement(EnumSet.class);

    private static final Getter ELEMENT_TYPE = SerialFields.getter(
            ClassUtils.resolveClassName("java.util.EnumSet$SerializationProxy", null), "elementType");

    private JdkInternals() {}

    /** Whether the value came from {@code Stream.toList()}. It has the class of {@code List.of}, but permits null. */
    static boolean isStreamList(Object value) {
        return value.getClass() == LIST_N && Boolean.TRUE.equals(ALLOW_NULLS.get(value));
    }

    static boolean isInAccessOrder(Object map) {
        return map instanceof LinkedHashMap<?, ?> && Boolean.TRUE.equals(ACCESS_ORDER.get(map));
    }

    /** The enum of an {@code EnumSet} or {@code EnumMap}, even an empty one. */
    static Class<?> enumOf(Object setOrMap) {
        Object type = setOrMap instanceof EnumSet<?>
                ? ELEMENT_TYPE.get(Objects.requireNonNull(ENUM_SET_STAND_IN.get(setOrMap)))
                : KEY_TYPE.get(setOrMap);
        return (Class<?>) Objects.requireNonNull(type);
    }

    static @Nullable Object defaultsOf(Object properties) {
        return DEFAULTS.get(properties);
    }

    /**
     * The collection behind a wrapper, or null if this is no wrapper. No method of that collection is called, so a lazy
     * Hibernate collection is not fetched.
     */
    static @Nullable Object backingOf(Object wrapper) {
        return BACKING.get(wrapper.getClass()).get(wrapper);
    }

    /** Visits what the view wraps, then what that wraps, and so on. */
    static void forEachBacking(Object view, Consumer<Object> action) {
        for (Object backing = backingOf(view); backing != null; backing = backingOf(backing)) {
            action.accept(backing);
        }
    }
}
