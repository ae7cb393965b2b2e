package io.stampede.objects.copy;

import static io.stampede.objects.copy.BuiltCopier.Trait.UNCHANGEABLE;

import io.stampede.objects.model.JdkValue;
import java.lang.reflect.Method;
import java.util.EnumSet;
import java.util.Objects;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** The JDK's mutable values that hold none of the application's objects, and are copied through public methods. */
final class JdkCopiers {

    /** For an object that never changes, and holds nothing that does. */
    static final ClassCopier UNCHANGING =
            new BuiltCopier(original -> ClassCopier.NO_PARTS, parts -> parts, UNCHANGEABLE);

    private JdkCopiers() {}

    static @Nullable ClassCopier of(Class<?> type) {
        if (EnumSet.class.isAssignableFrom(type)) {
            return whole(set -> ((EnumSet<?>) set).clone());
        }
        UnaryOperator<Object> copy = JdkValue.of(type).copier();
        return copy == null ? null : whole(copy);
    }

    /** Copies through a public {@code clone()}, as of a date or a calendar. It is null if the class has none. */
    static @Nullable ClassCopier throughClone(Class<?> type) {
        for (Class<?> owner = type;
                owner != null && Cloneable.class.isAssignableFrom(owner);
                owner = owner.getSuperclass()) {
            Method clone = ClassUtils.getMethodIfAvailable(owner, "clone");
            if (clone != null && clone.trySetAccessible()) {
                return whole(original -> Objects.requireNonNull(ReflectionUtils.invokeMethod(clone, original)));
            }
        }
        return null;
    }

    /** For an object that holds none of the application's objects, and is copied by one call. */
    private static ClassCopier whole(UnaryOperator<Object> copy) {
        return new ClassCopier() {
            @Override
            @Nullable
            Object[] parts(Object original) {
                return NO_PARTS;
            }

            @Override
            Object master(Object original, @Nullable Object[] shared) {
                return copy.apply(original);
            }

            @Override
            Object copy(Object master, @Nullable Object[] made, int[] links, int at) {
                return copy.apply(master);
            }
        };
    }
}
