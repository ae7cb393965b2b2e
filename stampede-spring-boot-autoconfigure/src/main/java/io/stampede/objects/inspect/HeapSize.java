package io.stampede.objects.inspect;

import io.stampede.objects.model.Owned;
import java.lang.reflect.Array;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Estimates the heap bytes that a value keeps alive, by visiting each object in it once.
 *
 * <p>It reads fields, and calls only the JDK's own methods. So it runs none of the application's code, and Hibernate
 * fetches nothing. It cannot tell that another value holds one of the same objects, and then counts it for both.
 */
public final class HeapSize {

    /** HotSpot compresses references to four bytes in a heap of less than 32 GB. */
    static final int REFERENCE = Runtime.getRuntime().maxMemory() < 32L << 30 ? 4 : 8;

    static final int HEADER = 12;
    private static final int ARRAY_HEADER = 16;
    private static final int STRING = 24;
    private static final int SHORT_TEXT = 64;
    private static final int PLACES_TRIED = 4;

    /** The class that lists a string's characters tells how it stores them, so that none needs to be read. */
    private static final Class<?> WIDE_CHARACTERS = "€".chars().spliterator().getClass();

    private final Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>(8));

    /** Small values that have been counted, each near the place that its hash code gives. */
    private @Nullable Object[] values = new Object[16];

    private int valueCount;

    /** An explicit stack, so that a long chain of objects cannot overflow the thread's. */
    private final Deque<Object> pending = new ArrayDeque<>();

    private final long ceiling;
    private final Predicate<Object> isBean;
    private long bytes;

    private HeapSize(long ceiling, Predicate<Object> isBean) {
        this.isBean = isBean;
        this.ceiling = ceiling;
    }

    /**
     * The estimate. The walk stops once it has passed {@code ceiling}, and then returns some larger number. It leaves
     * out the application's beans, which stay on the heap whether or not a value refers to them.
     */
    public static long of(@Nullable Object value, long ceiling, Predicate<Object> isBean) {
        if (value instanceof String text) {
            return ofText(text);
        }
        if (value instanceof Long) {
            return aligned(HEADER + Long.BYTES);
        }
        HeapSize size = new HeapSize(ceiling, isBean);
        size.include(value);
        while (!size.pending.isEmpty() && size.bytes <= ceiling) {
            Object next = size.pending.pop();
            size.visit(next, Layout.of(next.getClass()));
        }
        return size.bytes;
    }

    /** Counts an object and what it refers to, now or later. */
    void include(@Nullable Object object) {
        if (object == null || bytes > ceiling) {
            return;
        }
        if (object instanceof String text) {
            boolean isNew = text.length() <= SHORT_TEXT ? isNewValue(text, text.hashCode()) : seen.add(text);
            bytes += isNew ? ofText(text) : 0;
        } else if (object instanceof Owned owned) {
            bytes += ofArray(owned.objects().length, REFERENCE);
            for (Object each : owned.objects()) {
                visit(each, Layout.of(each.getClass()));
            }
        } else {
            Layout layout = Layout.of(object.getClass());
            if (layout.isShared(object)) {
                return;
            }
            if (layout.isSmallValue()) {
                if (isNewValue(object, object.hashCode())) {
                    visit(object, layout);
                }
            } else if (seen.add(object) && (object.getClass().isArray() || !isBean.test(object))) {
                pending.push(object);
            }
        }
    }

    /**
     * Most objects of a value are short texts, numbers and dates. Their own hash codes cost a fraction of the first
     * identity hash of an object. A value is forgotten if its place is needed or the table grows, and may then be
     * counted again, which errs on the safe side.
     */
    @SuppressWarnings("ReferenceEquality") // an equal object takes memory of its own
    private boolean isNewValue(Object value, int hash) {
        int place = (hash * 0x9E3779B9) >>> Integer.numberOfLeadingZeros(values.length - 1);
        for (int tried = 1; tried < PLACES_TRIED && values[place] != null && values[place] != value; tried++) {
            place = (place + 1) & (values.length - 1);
        }
        if (values[place] == value) {
            return false;
        }
        values[place] = value;
        if (++valueCount > values.length / 2) {
            values = new Object[4 * values.length];
            valueCount = 0;
        }
        return true;
    }

    /** Counts memory that cannot be reached, such as the nodes inside a {@code HashMap}. */
    void add(long hidden) {
        bytes += hidden;
    }

    private void visit(Object object, Layout layout) {
        if (!object.getClass().isArray()) {
            bytes += layout.shallowBytes();
            layout.includeParts(object, this);
        } else if (object instanceof Object[] elements) {
            bytes += ofArray(elements.length, REFERENCE);
            for (Object element : elements) {
                include(element);
            }
        } else {
            bytes += ofArray(Array.getLength(object), widthOf(object.getClass().getComponentType()));
        }
    }

    /** A string takes one byte a character if all of them are Latin-1, and otherwise two. */
    private static long ofText(String text) {
        int width = text.chars().spliterator().getClass() == WIDE_CHARACTERS ? 2 : 1;
        return STRING + ofArray(text.length(), width);
    }

    static long ofArray(long length, int width) {
        return aligned(ARRAY_HEADER + length * width);
    }

    static int widthOf(Class<?> type) {
        if (!type.isPrimitive()) {
            return REFERENCE;
        }
        return switch (type.getName()) {
            case "long", "double" -> 8;
            case "int", "float" -> 4;
            case "short", "char" -> 2;
            default -> 1;
        };
    }

    static long aligned(long bytes) {
        return (bytes + 7) & ~7L;
    }
}
