package io.stampede.codec;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Takes collections and maps apart and fills them again. A map's parts are its keys and values in turn. */
final class Contents {

    private Contents() {}

    static @Nullable Object[] of(Object container) {
        if (container instanceof Collection<?> collection) {
            return collection.toArray();
        }
        List<@Nullable Object> parts = new ArrayList<>();
        ((Map<?, ?>) container).forEach((key, value) -> {
            parts.add(key);
            parts.add(value);
        });
        return parts.toArray();
    }

    static int size(Object container) {
        return container instanceof Map<?, ?> map ? map.size() : ((Collection<?>) container).size();
    }

    /**
     * Fills a collection or map. If the value has a cycle of references, a key may not have been read completely yet,
     * so its hash code or order may still change. The container is then filled twice: now, as far as possible, because
     * a record's constructor may look at it, and again when all objects are complete.
     */
    static void fill(GraphReader in, Object container, @Nullable Object[] parts, KeyLookup lookup) {
        if (lookup == KeyLookup.NONE || !in.hasCycles()) {
            refill(in, container, parts, lookup);
            return;
        }
        in.repairAtEnd(() -> refill(in, container, parts, lookup));
        in.checkAtEnd(() -> requireSound(in, container));
        try {
            refill(in, container, parts, lookup);
        } catch (RuntimeException e) {
            clear(container);
        }
    }

    /** Refuses a set or map in which looking up one of its own keys fails. */
    static void requireSound(GraphReader in, Object container) {
        Collection<?> keys = container instanceof Map<?, ?> map ? map.keySet() : (Collection<?>) container;
        in.limits().spendOnLookups(keys);
        if (!findsItsKeys(container)) {
            throw new UnsupportedValueException(
                    "a " + container.getClass().getName() + " would not find its own keys once read."
                            + " Their hashCode depends on a cycle of references, or on the process");
        }
    }

    static boolean findsItsKeys(Object container) {
        Object keys = container instanceof Map<?, ?> map ? map.keySet() : container;
        return !(keys instanceof Set<?> set) || set.stream().allMatch(set::contains);
    }

    @SuppressWarnings("unchecked") // elements are erased
    private static void refill(GraphReader in, Object container, @Nullable Object[] parts, KeyLookup lookup) {
        int stride = container instanceof Map<?, ?> ? 2 : 1;
        in.limits().spendOnKeys(parts, stride, lookup);
        clear(container);
        if (stride == 1) {
            ((Collection<@Nullable Object>) container).addAll(Arrays.asList(parts));
        } else {
            for (int i = 0; i < parts.length; i += 2) {
                ((Map<@Nullable Object, @Nullable Object>) container).put(parts[i], parts[i + 1]);
            }
        }
        if (size(container) * stride != parts.length) {
            throw new UnsupportedValueException(
                    "a " + container.getClass().getName() + " holds keys that are equal once read");
        }
    }

    private static void clear(Object container) {
        if (container instanceof Map<?, ?> map) {
            map.clear();
        } else {
            ((Collection<?>) container).clear();
        }
    }
}
