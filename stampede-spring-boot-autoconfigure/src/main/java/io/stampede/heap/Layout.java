package io.stampede.heap;

import io.stampede.codec.JdkFields;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/** How large the objects of one class are, and how to reach what they refer to. It never changes once it is made. */
final class Layout {

    private static final ClassValue<Layout> LAYOUTS = new ClassValue<>() {
        @Override
        protected Layout computeValue(Class<?> type) {
            return new Layout(type);
        }
    };

    private final boolean shared;
    private final long shallowBytes;
    private final List<Function<Object, @Nullable Object>> references = new ArrayList<>();
    private final @Nullable BiConsumer<Object, HeapSize> jdkParts;

    /** What the class's static final fields hold, such as {@code Status.BLOCKED}. No eviction would free those. */
    private final Set<Object> constants = Collections.newSetFromMap(new IdentityHashMap<>(2));

    private Layout(Class<?> type) {
        shared = SharedTypes.includes(type);
        jdkParts = shared ? null : JdkParts.of(type);
        long bytes = HeapSize.HEADER;
        for (Class<?> owner = type; owner != null && !shared; owner = owner.getSuperclass()) {
            for (Field field : fieldsOf(owner)) {
                if (Modifier.isStatic(field.getModifiers())) {
                    noteConstant(field);
                } else {
                    bytes += HeapSize.widthOf(field.getType());
                    noteReference(field);
                }
            }
        }
        shallowBytes = HeapSize.aligned(bytes);
    }

    static Layout of(Class<?> type) {
        return LAYOUTS.get(type);
    }

    static boolean isJdk(Class<?> type) {
        ClassLoader loader = type.getClassLoader();
        return loader == null || loader.equals(ClassLoader.getPlatformClassLoader());
    }

    long shallowBytes() {
        return shallowBytes;
    }

    boolean isShared(Object object) {
        return shared || SharedTypes.isCachedBox(object) || (!constants.isEmpty() && constants.contains(object));
    }

    void includeParts(Object object, HeapSize size) {
        try {
            for (Function<Object, @Nullable Object> reference : references) {
                Object part = reference.apply(object);
                if (constants.isEmpty() || !constants.contains(part)) {
                    size.include(part);
                }
            }
            if (jdkParts != null) {
                jdkParts.accept(object, size);
            }
        } catch (RuntimeException e) {
            // Another thread is changing a shared collection. An estimate that is too low is better than a failed call.
        }
    }

    private static Field[] fieldsOf(Class<?> type) {
        try {
            return type.getDeclaredFields();
        } catch (LinkageError e) {
            return new Field[0]; // a field's type belongs to an optional library that is absent
        }
    }

    private void noteConstant(Field field) {
        if (Modifier.isFinal(field.getModifiers()) && !field.getType().isPrimitive() && open(field)) {
            constants.add(ReflectionUtils.getField(field, null));
        }
    }

    private void noteReference(Field field) {
        if (field.getType().isPrimitive() || SharedTypes.leadsToOtherEntities(field)) {
            return;
        }
        Function<Object, @Nullable Object> reader =
                open(field) ? owner -> ReflectionUtils.getField(field, owner) : JdkFields.reader(field);
        if (reader != null) {
            references.add(reader);
        }
    }

    /** The JDK's fields stay closed even under {@code --add-opens}, or {@link JdkParts} would count them again. */
    private static boolean open(Field field) {
        return !isJdk(field.getDeclaringClass()) && field.trySetAccessible();
    }
}
