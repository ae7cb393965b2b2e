package io.stampede.objects.key;

import io.stampede.objects.model.ClassInfo;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.KotlinDetector;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Converts between the two forms of a Kotlin value class. The JVM passes an {@code Id} as the bare value inside it, but as
 * an object, its <em>box</em>, where it is nullable or an element of a collection.
 */
public final class ValueClasses {

    private static final String BOX_METHOD = "box-impl";
    private static final String UNBOX_METHOD = "unbox-impl";

    private static final ClassValue<Optional<Method>> UNBOX = ClassInfo.perClass(type -> Optional.ofNullable(
            KotlinDetector.isInlineClass(type) ? ReflectionUtils.findMethod(type, UNBOX_METHOD) : null));

    private ValueClasses() {}

    /** Whether this class calls the method by reflection, so that a native image needs a hint for it. */
    public static boolean converts(Method method) {
        return method.getName().equals(BOX_METHOD) || method.getName().equals(UNBOX_METHOD);
    }

    /** Whether the type is a value class around an object, and not around a primitive. */
    public static boolean holdsAnObject(Class<?> type) {
        return unboxedType(type) != type && !unboxedType(type).isPrimitive();
    }

    /** The value inside a box. Anything else is returned as it is. */
    public static @Nullable Object unboxed(@Nullable Object value) {
        Method unbox = value == null ? null : UNBOX.get(value.getClass()).orElse(null);
        return unbox == null ? value : invoke(unbox, value);
    }

    /**
     * The value of a key, and the other forms that it may have in a cache. An eviction must reach them all. The keys
     * themselves stay apart, because two value classes may hold equal values.
     *
     * @param readers the key types of each method that fills the cache
     */
    public static List<@Nullable Object> formsOf(@Nullable Object value, List<List<Class<?>>> readers) {
        List<@Nullable Object> forms = new ArrayList<>();
        forms.add(value);
        Object unboxed = unboxedKey(value);
        if (unboxed != value) {
            forms.add(unboxed);
        }
        for (List<Class<?>> types : readers) {
            Object boxed = boxedKey(unboxed, types);
            if (boxed != unboxed) {
                forms.add(boxed);
            }
        }
        return forms;
    }

    /** These types, with each value class replaced by the type inside it. */
    public static List<Class<?>> unboxedTypes(List<Class<?>> types) {
        return types.stream().<Class<?>>map(ValueClasses::unboxedType).toList();
    }

    /** A key's value without boxes: around itself, or around its parts if it is made of several arguments. */
    private static @Nullable Object unboxedKey(@Nullable Object value) {
        List<?> parts = partsOf(value);
        return parts == null || parts.stream().allMatch(part -> unboxed(part) == part)
                ? unboxed(value)
                : parts.stream().map(ValueClasses::unboxed).toArray();
    }

    /** A key's value as it is for a method whose key has these types. */
    private static @Nullable Object boxedKey(@Nullable Object unboxed, List<Class<?>> types) {
        if (types.size() == 1) {
            return boxed(unboxed, types.get(0));
        }
        List<?> parts = partsOf(unboxed);
        return parts == null
                        || parts.size() != types.size()
                        || unboxedTypes(types).equals(types)
                ? unboxed
                : IntStream.range(0, types.size())
                        .mapToObj(i -> boxed(parts.get(i), types.get(i)))
                        .toArray();
    }

    /** Only the JDK's lists are read, because reading another could fetch it from a database. */
    private static @Nullable List<?> partsOf(@Nullable Object value) {
        if (value instanceof Object[] array) {
            return Arrays.asList(array);
        }
        return value instanceof List<?> list && list.getClass().getClassLoader() == null ? list : null;
    }

    private static Class<?> unboxedType(Class<?> type) {
        return UNBOX.get(type).<Class<?>>map(Method::getReturnType).orElse(type);
    }

    /** The value in a box of this type, or the value itself if the type is no value class that could hold it. */
    private static @Nullable Object boxed(@Nullable Object value, Class<?> type) {
        Class<?> inside = unboxedType(type);
        Method box = value == null || inside == type ? null : ReflectionUtils.findMethod(type, BOX_METHOD, inside);
        return box != null && ClassUtils.isAssignableValue(inside, value) ? invoke(box, null, value) : value;
    }

    private static @Nullable Object invoke(Method method, @Nullable Object target, @Nullable Object... arguments) {
        ReflectionUtils.makeAccessible(method);
        return ReflectionUtils.invokeMethod(method, target, arguments);
    }
}
