package io.stampede.codec;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import org.springframework.util.ReflectionUtils;

/** Which fields of a class are stored, and in what order. */
final class Fields {

    /**
     * Numbers, strings and the like are stored first. An entity in a cycle of references then already has its id when a
     * set asks for its hash code. The sort is stable: a field comes before one of the same name in a superclass.
     */
    private static final Comparator<Field> ORDER =
            Comparator.comparing((Field field) -> !isPlain(field.getType())).thenComparing(Field::getName);

    private Fields() {}

    static boolean isJdk(Class<?> type) {
        ClassLoader loader = type.getClassLoader();
        return loader == null || loader.equals(ClassLoader.getPlatformClassLoader());
    }

    /** A record's components in their order, or all instance fields up to the first JDK class, transient ones too. */
    static List<Field> of(Class<?> type) {
        if (type.isRecord()) {
            return Arrays.stream(type.getRecordComponents())
                    .map(component -> Objects.requireNonNull(ReflectionUtils.findField(type, component.getName())))
                    .toList();
        }
        List<Field> fields = new ArrayList<>();
        for (Class<?> owner = type; owner != null && !isJdk(owner); owner = owner.getSuperclass()) {
            for (Field field : owner.getDeclaredFields()) {
                if (!Modifier.isStatic(field.getModifiers()) && !Entities.isBookkeeping(field)) {
                    fields.add(field);
                }
            }
        }
        fields.sort(ORDER);
        return fields;
    }

    /** The nearest superclass that belongs to the JDK. */
    static Class<?> jdkBase(Class<?> type) {
        Class<?> parent = type.getSuperclass();
        return isJdk(type) || parent == null ? type : jdkBase(parent);
    }

    private static boolean isPlain(Class<?> type) {
        return type.isPrimitive()
                || type.isEnum()
                || type == String.class
                || type == UUID.class
                || Number.class.isAssignableFrom(type);
    }
}
