package io.stampede.key;

import java.lang.reflect.Array;
import java.math.BigInteger;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.interceptor.SimpleKey;
import org.springframework.util.ClassUtils;

/**
 * Tells what keys are made of. A key's <em>shape</em> is what {@code equals} sees in it and its content does not show: the
 * class of a whole number, and whether several values are a list, an array or a call's arguments.
 */
public final class KeyShapes {

    private static final List<Class<?>> WHOLE_NUMBERS =
            List.of(Long.class, Integer.class, Short.class, Byte.class, BigInteger.class);

    /** Each part that has a shape takes three bits. Only the first four count, which bounds the number of shapes. */
    private static final int FULL = 1 << 12;

    /** The shape of no parts. Each part's bits are appended to it. */
    private static final int EMPTY = 1;

    private static final int MOST_ELEMENTS = 32;

    private KeyShapes() {}

    /** The shape of one of Spring's keys. It is 0 for the commonest, which are made of {@code Long}s and text. */
    public static int of(@Nullable Object key) {
        if (key instanceof Long || key instanceof String) {
            return 0;
        }
        if (key != null && key.getClass() == SimpleKey.class) {
            @Nullable Object[] arguments = KeyWriter.argumentsOf(key);
            return arguments.length == 1 ? finish(add(EMPTY, arguments[0], MOST_ELEMENTS)) : ofArguments(arguments);
        }
        return finish(add(EMPTY, key, MOST_ELEMENTS));
    }

    /** The shape of the {@code SimpleKey} that Spring makes of no arguments or of several. */
    public static int ofArguments(@Nullable Object[] arguments) {
        int shape = EMPTY;
        for (Object argument : arguments) {
            shape = add(shape, argument, 1);
        }
        return finish(shape);
    }

    private static int finish(int shape) {
        return Integer.bitCount(shape) == 1 ? 0 : shape;
    }

    /** @param elements how many of the part's own elements count */
    private static int add(int before, @Nullable Object part, int elements) {
        int kind = before >= FULL ? -1 : kindOf(part);
        if (kind < 0 || part == null) {
            return before;
        }
        int shape = (before << 3) | kind;
        if (part.getClass().isArray()) {
            for (int i = 0; i < Math.min(elements, Array.getLength(part)); i++) {
                shape = add(shape, Array.get(part, i), 1);
            }
        } else if (part instanceof Collection<?> collection && isFetched(collection)) {
            Iterator<?> each = collection.iterator();
            for (int i = 0; i < elements && each.hasNext(); i++) {
                shape = add(shape, each.next(), 1);
            }
        }
        return shape;
    }

    private static boolean isFetched(Collection<?> collection) {
        try {
            return !(Unfetched.unwrap(collection) instanceof Unfetched);
        } catch (UnusableKeyException unfetchedAndChanged) {
            return false;
        }
    }

    /** It is negative for a part whose content says all. Shapes name entries in Redis, so these must never change. */
    private static int kindOf(@Nullable Object part) {
        if (part == null || part instanceof String) {
            return -1;
        }
        if (part instanceof Number) {
            return WHOLE_NUMBERS.indexOf(part.getClass());
        }
        return part instanceof Collection ? 5 : part.getClass().isArray() ? 6 : part instanceof SimpleKey ? 7 : -1;
    }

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
