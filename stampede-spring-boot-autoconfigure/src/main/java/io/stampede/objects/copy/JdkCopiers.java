package io.stampede.objects.copy;

import static io.stampede.objects.copy.BuiltCopier.Trait.UNCHANGEABLE;

import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.util.DoubleSummaryStatistics;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.IntSummaryStatistics;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** The JDK's mutable values that hold none of the application's objects, and are copied through public methods. */
@SuppressWarnings("unchecked") // each copier is found by its class
final class JdkCopiers {

    /** For an object that never changes, and holds nothing that does. */
    static final ClassCopier UNCHANGING =
            new BuiltCopier(original -> ClassCopier.NO_PARTS, parts -> parts, UNCHANGEABLE);

    private static final Map<Class<?>, ClassCopier> BY_CLASS = new HashMap<>();

    static {
        addStatistics(IntSummaryStatistics::new, IntSummaryStatistics::combine);
        addStatistics(LongSummaryStatistics::new, LongSummaryStatistics::combine);
        addStatistics(DoubleSummaryStatistics::new, DoubleSummaryStatistics::combine);
    }

    private JdkCopiers() {}

    static @Nullable ClassCopier of(Class<?> type) {
        if (ByteBuffer.class.isAssignableFrom(type)) {
            return whole(buffer -> copyOf((ByteBuffer) buffer));
        }
        if (EnumSet.class.isAssignableFrom(type)) {
            return whole(set -> ((EnumSet<?>) set).clone());
        }
        return BY_CLASS.get(type);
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

    private static <T> void addStatistics(Supplier<T> empty, BiConsumer<T, T> combine) {
        BY_CLASS.put(empty.get().getClass(), whole(original -> {
            T copy = empty.get();
            combine.accept(copy, (T) original);
            return copy;
        }));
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

    private static ByteBuffer copyOf(ByteBuffer buffer) {
        ByteBuffer copy = buffer.isReadOnly()
                ? buffer.duplicate()
                : ByteBuffer.allocate(buffer.capacity()).put(buffer.duplicate().clear());
        return copy.limit(buffer.limit()).position(buffer.position()).order(buffer.order());
    }
}
