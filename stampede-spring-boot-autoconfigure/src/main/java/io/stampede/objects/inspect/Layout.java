package io.stampede.objects.inspect;

import io.stampede.objects.model.ClassInfo;
import io.stampede.objects.model.Constants;
import io.stampede.objects.model.Infrastructure;
import io.stampede.objects.model.JdkValue;
import io.stampede.objects.model.KnownField;
import io.stampede.objects.model.LazyObjects;
import io.stampede.objects.model.Sharing;
import io.stampede.objects.model.Supertypes;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/** How large the objects of one class are, and how to reach what they refer to. It never changes once it is made. */
final class Layout {

    /** Immutable objects of which the JVM or a library keeps one for everybody, and Spring's proxies. */
    private static final Set<String> SHARED_TYPES = Set.of(
            "java.lang.Boolean",
            "java.lang.Enum",
            "java.lang.Module",
            "java.lang.reflect.AnnotatedElement",
            "com.google.protobuf.Descriptors$GenericDescriptor",
            "org.springframework.aop.SpringProxy");

    /** These hold a query's results, although they are Spring's proxies or Hibernate's classes. */
    private static final Set<String> RESULT_TYPES = Set.of(
            "jakarta.persistence.Tuple",
            "org.hibernate.collection.spi.PersistentCollection",
            "org.hibernate.proxy.LazyInitializer",
            "org.springframework.data.projection.TargetAware");

    private static final ClassValue<Layout> LAYOUTS = ClassInfo.perClass(Layout::new);

    private final boolean shared;
    private final boolean smallValue;
    private final long shallowBytes;
    private final List<Function<Object, @Nullable Object>> references = new ArrayList<>();
    private final @Nullable BiConsumer<Object, HeapSize> jdkParts;

    /** What the class's static final fields hold, such as {@code Status.BLOCKED}. No eviction would free those. */
    private final @Nullable Object[] constants;

    private Layout(Class<?> type) {
        shared = belongsToApplication(type);
        smallValue = Sharing.isPlainValue(type) && Comparable.class.isAssignableFrom(type);
        jdkParts = shared ? null : JdkParts.of(type);
        long bytes = HeapSize.HEADER;
        if (!shared) {
            for (Field field : fieldsOf(type)) {
                bytes += HeapSize.widthOf(field.getType());
                // Hibernate's own fields link each entity to the others of its session.
                if (!field.getType().isPrimitive() && !field.getType().isEnum() && !LazyObjects.isBookkeeping(field)) {
                    Optional.ofNullable(KnownField.readerOf(field)).ifPresent(references::add);
                }
            }
        }
        constants = Arrays.stream(shared ? new Field[0] : Constants.declaredBy(type))
                .map(field -> ReflectionUtils.getField(field, null))
                .toArray();
        shallowBytes = HeapSize.aligned(bytes);
    }

    static Layout of(Class<?> type) {
        return LAYOUTS.get(type);
    }

    long shallowBytes() {
        return shallowBytes;
    }

    /** Whether these are immutable values such as numbers and dates, whose hash codes are quick and safe to ask for. */
    boolean isSmallValue() {
        return smallValue;
    }

    boolean isShared(Object object) {
        return shared || isCachedBox(object) || isConstant(object);
    }

    void includeParts(Object object, HeapSize size) {
        try {
            for (int i = 0; i < references.size(); i++) {
                Object part = references.get(i).apply(object);
                if (!isConstant(part)) {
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

    /** Comparing with a few references costs less than the first identity hash of an object. */
    private boolean isConstant(@Nullable Object object) {
        for (Object constant : constants) {
            if (constant == object) {
                return true;
            }
        }
        return false;
    }

    /** Evicting a value would not free such an object, and following one could lead through the whole heap. */
    private static boolean belongsToApplication(Class<?> type) {
        return !Supertypes.match(type, RESULT_TYPES)
                && (Infrastructure.class.isAssignableFrom(type)
                        || Supertypes.match(type, SHARED_TYPES)
                        || JdkValue.of(type).isInterned()
                        || Sharing.belongsToApplication(type)
                        || type.getName().startsWith("org.hibernate.")
                        || ClassInfo.isBeanClass(type));
    }

    /** The JDK keeps one box for each small number. */
    private static boolean isCachedBox(Object object) {
        if (object instanceof Integer || object instanceof Long) {
            long number = ((Number) object).longValue();
            return number == (byte) number;
        }
        return false;
    }

    private static List<Field> fieldsOf(Class<?> type) {
        try {
            return ClassInfo.of(type).fields();
        } catch (LinkageError e) {
            return List.of(); // a field's type belongs to an optional library that is absent
        }
    }
}
