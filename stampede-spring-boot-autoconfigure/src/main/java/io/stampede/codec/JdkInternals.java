package io.stampede.codec;

import java.util.EnumMap;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Properties;
import java.util.function.Consumer;
import org.apache.fory.reflect.FieldAccessor;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/** Reads, through Fory, the few facts about the JDK's collections that their methods do not tell. */
final class JdkInternals {

    private static final Class<?> LIST_N = List.of().getClass();

    /** The field in which a wrapper keeps what it wraps, by the class that declares it. */
    private static final Map<String, String> BACKING_FIELDS = Map.of(
            "java.util.Collections$UnmodifiableCollection", "c",
            "java.util.Collections$SynchronizedCollection", "c",
            "java.util.Collections$CheckedCollection", "c",
            "java.util.Collections$UnmodifiableMap", "m",
            "java.util.Collections$SynchronizedMap", "m",
            "java.util.Collections$CheckedMap", "m",
            "java.util.ReverseOrderListView", "base");

    private static final ClassValue<Optional<FieldAccessor>> BACKING = new ClassValue<>() {
        @Override
        protected Optional<FieldAccessor> computeValue(Class<?> type) {
            String field = BACKING_FIELDS.get(type.getName());
            if (field != null) {
                return Optional.of(accessor(type, field));
            }
            return type.getSuperclass() == null ? Optional.empty() : get(type.getSuperclass());
        }
    };

    private static final FieldAccessor ALLOW_NULLS = accessor(LIST_N, "allowNulls");
    private static final FieldAccessor ACCESS_ORDER = accessor(LinkedHashMap.class, "accessOrder");
    private static final FieldAccessor ELEMENT_TYPE = accessor(EnumSet.class, "elementType");
    private static final FieldAccessor KEY_TYPE = accessor(EnumMap.class, "keyType");
    private static final FieldAccessor DEFAULTS = accessor(Properties.class, "defaults");

    private JdkInternals() {}

    static boolean isStreamList(Object value) {
        return value.getClass() == LIST_N && ALLOW_NULLS.getBoolean(value);
    }

    static boolean isInAccessOrder(Object map) {
        return map instanceof LinkedHashMap<?, ?> && ACCESS_ORDER.getBoolean(map);
    }

    static Class<?> enumOf(Object setOrMap) {
        return (Class<?>) (setOrMap instanceof EnumSet<?> ? ELEMENT_TYPE : KEY_TYPE).get(setOrMap);
    }

    static @Nullable Object defaultsOf(Object properties) {
        return DEFAULTS.get(properties);
    }

    /** The collection behind a wrapper, or null if this is no wrapper. Reading it runs none of its methods. */
    static @Nullable Object backingOf(Object wrapper) {
        return BACKING.get(wrapper.getClass()).map(field -> field.get(wrapper)).orElse(null);
    }

    static void forEachBacking(Object view, Consumer<Object> action) {
        for (Object backing = backingOf(view); backing != null; backing = backingOf(backing)) {
            action.accept(backing);
        }
    }

    private static FieldAccessor accessor(Class<?> type, String name) {
        return FieldAccessor.createAccessor(Objects.requireNonNull(ReflectionUtils.findField(type, name), name));
    }
}
