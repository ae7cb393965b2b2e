package io.stampede.model;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.springframework.util.ReflectionUtils;

/**
 * Recognizes constants, such as {@code Status.BLOCKED} or a Kotlin {@code object}. Programs compare them by identity,
 * so a copy would be wrong. A constant is held by a static final field of its own class, of a supertype, or of a class
 * that encloses one of these.
 */
public final class Constants {

    /** The fields are read each time, because one may still be null while its class is being initialized. */
    private static final ClassValue<Field[]> CANDIDATES = new ClassValue<>() {
        @Override
        protected Field[] computeValue(Class<?> type) {
            Set<Class<?>> hierarchy = Types.hierarchy(type);
            return hierarchy.stream()
                    .flatMap(own -> Stream.<Class<?>>iterate(own, Objects::nonNull, Class::getEnclosingClass))
                    .distinct()
                    .flatMap(owner -> Arrays.stream(owner.getDeclaredFields()))
                    .filter(field -> Modifier.isStatic(field.getModifiers()) && Types.isFinal(field))
                    .filter(field -> field.getType().isAssignableFrom(type) && field.trySetAccessible())
                    .toArray(Field[]::new);
        }
    };

    private Constants() {}

    public static boolean isConstant(Object object) {
        for (Field field : CANDIDATES.get(object.getClass())) {
            if (ReflectionUtils.getField(field, null) == object) {
                return true;
            }
        }
        return false;
    }
}
