package io.stampede.key;

import java.math.BigInteger;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.springframework.util.ClassUtils;

/** Compares the declared types that two methods make their keys of. */
public final class KeyShapes {

    private static final Set<Class<?>> WHOLE_NUMBERS =
            Set.of(Byte.class, Short.class, Integer.class, Long.class, BigInteger.class);

    private KeyShapes() {}

    /** Whether a key of the first types could equal one of the second. A list or array can stand for several arguments. */
    public static boolean canCoincide(List<Class<?>> first, List<Class<?>> second) {
        if (first.size() != second.size()) {
            return (first.size() == 1 && isSequence(first.get(0))) || (second.size() == 1 && isSequence(second.get(0)));
        }
        return IntStream.range(0, first.size()).allMatch(i -> {
            Class<?> one = ClassUtils.resolvePrimitiveIfNecessary(first.get(i));
            Class<?> other = ClassUtils.resolvePrimitiveIfNecessary(second.get(i));
            return one.isAssignableFrom(other)
                    || other.isAssignableFrom(one)
                    || (WHOLE_NUMBERS.contains(one) && WHOLE_NUMBERS.contains(other))
                    || (isSequence(one) && isSequence(other));
        });
    }

    private static boolean isSequence(Class<?> type) {
        return type.isArray() || (Collection.class.isAssignableFrom(type) && !Set.class.isAssignableFrom(type));
    }
}
