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

    private final Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>(8));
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
            size.visit(size.pending.pop());
        }
        return size.bytes;
    }

    /** Counts an object, and later what it refers to. */
    void include(@Nullable Object object) {
        if (object instanceof Owned owned) {
            bytes += ofArray(owned.objects().length, REFERENCE);
            for (Object each : owned.objects()) {
                include(each, /* owned= */ true);
            }
        } else {
            include(object, /* owned= */ false);
        }
    }

    private void include(@Nullable Object object, boolean owned) {
        if (object == null || bytes > ceiling) {
            return;
        }
        Layout layout = Layout.of(object.getClass());
        if (layout.isShared(object) || !(owned || seen.add(object))) {
            return;
        }
        if (object instanceof String text) {
            bytes += ofText(text);
        } else if (object.getClass().isArray()) {
            bytes += ofArray(Array.getLength(object), widthOf(object.getClass().getComponentType()));
            pending.push(object);
        } else if (owned || layout.isPlainValue() || !isBean.test(object)) {
            bytes += layout.shallowBytes();
            pending.push(object);
        }
    }

    /** Counts memory that cannot be reached, such as the nodes inside a {@code HashMap}. */
    void add(long hidden) {
        bytes += hidden;
    }

    private void visit(Object object) {
        if (object instanceof Object[] elements) {
            for (Object element : elements) {
                include(element);
            }
        } else {
            Layout.of(object.getClass()).includeParts(object, this);
        }
    }

    /** A string takes one byte a character if all of them are Latin-1, and otherwise two. */
    private static long ofText(String text) {
        int width = 1;
        for (int i = 0; i < text.length() && width == 1; i++) {
            width = text.charAt(i) > 0xFF ? 2 : 1;
        }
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
