package io.stampede.key;

import java.lang.reflect.Method;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.core.KotlinDetector;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Converts between the two forms of a Kotlin value class. The JVM passes an {@code Id} as the bare value inside it, but as
 * an object, its <em>box</em>, where it is nullable or an element of a collection.
 */
public final class ValueClasses {

    private static final ClassValue<Optional<Method>> UNBOX = new ClassValue<>() {
        @Override
        protected Optional<Method> computeValue(Class<?> type) {
            return Optional.ofNullable(
                    KotlinDetector.isInlineClass(type) ? ReflectionUtils.findMethod(type, "unbox-impl") : null);
        }
    };

    private ValueClasses() {}

    /** The value inside a box. Anything else is returned as it is. */
    public static @Nullable Object unboxed(@Nullable Object value) {
        Method unbox = value == null ? null : UNBOX.get(value.getClass()).orElse(null);
        return unbox == null ? value : invoke(unbox, value);
    }

    /** The type of the value inside a box. Any other type is returned as it is. */
    static Class<?> unboxedType(Class<?> type) {
        return UNBOX.get(type).<Class<?>>map(Method::getReturnType).orElse(type);
    }

    /** The value in a box of this type, or the value itself if the type is no value class that could hold it. */
    static @Nullable Object boxed(@Nullable Object value, Class<?> type) {
        Class<?> inside = unboxedType(type);
        Method box = inside == type ? null : ReflectionUtils.findMethod(type, "box-impl", inside);
        return box != null && ClassUtils.isAssignableValue(inside, value) ? invoke(box, null, value) : value;
    }

    private static @Nullable Object invoke(Method method, @Nullable Object target, @Nullable Object... arguments) {
        ReflectionUtils.makeAccessible(method);
        return ReflectionUtils.invokeMethod(method, target, arguments);
    }
}
