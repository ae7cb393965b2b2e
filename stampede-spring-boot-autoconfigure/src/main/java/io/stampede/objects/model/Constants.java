package io.stampede.objects.model;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/**
 * Recognizes constants, such as {@code Status.BLOCKED} or a Kotlin {@code object}. Programs compare them by identity,
 * so a copy would be wrong. A constant is held by a static final field of its own class, of a supertype, or of a class
 * that encloses one of these.
 */
public final class Constants {

    /** The fields are read each time, because one may still be null while its class is being initialized. */
    private static final ClassValue<Field[]> CANDIDATES = ClassInfo.perClass(type -> staticFieldsAround(type)
            .filter(field -> field.getType().isAssignableFrom(type))
            .sorted(Comparator.comparing(field -> !ClassInfo.isFinal(field)))
            .toArray(Field[]::new));

    private static final ClassValue<Boolean> IS_ENTITY = ClassInfo.perClass(ClassInfo::isEntity);

    private Constants() {}

    public static boolean isConstant(Object object) {
        Field holder = holderOf(object);
        return holder != null && ClassInfo.isFinal(holder);
    }

    /** The field that makes this object a constant, or else a static field of its class that holds it for now. */
    public static @Nullable Field holderOf(Object object) {
        return holderOf(object, CANDIDATES.get(object.getClass()));
    }

    /** The one of these static fields that holds the object, or null if none does. */
    public static @Nullable Field holderOf(Object object, Field[] fields) {
        for (Field field : fields) {
            if (ReflectionUtils.getField(field, null) == object) {
                return field;
            }
        }
        return null;
    }

    /** The static final fields, of any type, that the class declares or inherits from a superclass. */
    public static Field[] declaredBy(Class<?> type) {
        return Stream.<Class<?>>iterate(type, owner -> owner != null && !ClassInfo.isJdk(owner), Class::getSuperclass)
                .flatMap(Constants::staticFields)
                .filter(ClassInfo::isFinal)
                .toArray(Field[]::new);
    }

    /** Where a class without state, such as a Kotlin {@code object}, keeps its one instance. Null for any other. */
    public static @Nullable Field singletonField(Class<?> type) {
        List<Field> constants = staticFields(type)
                .filter(field -> ClassInfo.isFinal(field) && field.getType() == type)
                .toList();
        return constants.size() == 1 && ClassInfo.of(type).dataFields().isEmpty() ? constants.get(0) : null;
    }

    /**
     * The original keys or members that a copied map or set does not find, because they compare by identity. Any of them
     * could be a constant of an unrelated class, which nothing recognizes, and with which a caller will look. Entities are
     * left out, since each session has instances of its own.
     *
     * @param originalOf gives the object of which a key is the copy, or null if the key is no copy
     */
    public static Stream<Object> lostKeys(Object copy, Function<Object, @Nullable Object> originalOf) {
        Collection<?> keys = Parts.keysOf(copy);
        return Arrays.stream(keys.toArray())
                .flatMap(key -> Stream.<Object>ofNullable(key == null ? null : originalOf.apply(key)))
                .filter(original -> !IS_ENTITY.get(original.getClass()) && !keys.contains(original));
    }

    private static Stream<Field> staticFieldsAround(Class<?> type) {
        return Supertypes.of(type)
                .flatMap(own -> Stream.<Class<?>>iterate(own, Objects::nonNull, Class::getEnclosingClass))
                .distinct()
                .flatMap(Constants::staticFields)
                .filter(field ->
                        ClassInfo.isFinal(field) || field.getDeclaringClass().isAssignableFrom(type));
    }

    private static Stream<Field> staticFields(Class<?> owner) {
        try {
            return Arrays.stream(owner.getDeclaredFields())
                    .filter(field -> Modifier.isStatic(field.getModifiers()))
                    .filter(field -> !field.getType().isPrimitive() && field.trySetAccessible());
        } catch (LinkageError e) {
            return Stream.empty(); // a field's type belongs to an optional library that is absent
        }
    }
}
