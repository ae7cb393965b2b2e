package io.stampede.model;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/** Facts about a class that reflection gives. */
public final class Types {

    private Types() {}

    /** Whether the class's private fields are out of reach, as those of the JDK are. */
    public static boolean isClosed(Class<?> type) {
        ClassLoader loader = type.getClassLoader();
        return loader == null
                || loader.equals(ClassLoader.getPlatformClassLoader())
                || !type.getModule().isOpen(type.getPackageName(), Types.class.getModule());
    }

    /** The instance fields of the class and of all its superclasses. */
    public static Stream<Field> fields(Class<?> type) {
        return Stream.<Class<?>>iterate(type, Objects::nonNull, Class::getSuperclass)
                .flatMap(owner -> Arrays.stream(owner.getDeclaredFields()))
                .filter(field -> !Modifier.isStatic(field.getModifiers()));
    }

    public static boolean isFinal(Field field) {
        return Modifier.isFinal(field.getModifiers());
    }

    /** The class, its superclasses and all their interfaces. */
    static Set<Class<?>> hierarchy(Class<?> type) {
        Set<Class<?>> all = new LinkedHashSet<>();
        all.add(type);
        if (type.getSuperclass() != null) {
            all.addAll(hierarchy(type.getSuperclass()));
        }
        for (Class<?> implemented : type.getInterfaces()) {
            all.addAll(hierarchy(implemented));
        }
        return all;
    }
}
