package io.stampede.objects.codec;

import io.stampede.objects.model.KeyLookup;
import io.stampede.objects.model.Parts;
import java.util.Arrays;
import java.util.Collection;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Fills collections and maps. A map's parts are its keys and values in turn. */
final class Contents {

    private Contents() {}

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
        in.limits().spendOnLookups(Parts.keysOf(container));
        if (!Parts.findsItsKeys(container)) {
            throw new UnsupportedValueException(
                    "a " + container.getClass().getName() + " would not find its own keys once read."
                            + " Their hashCode depends on a cycle of references, or on the process");
        }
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
        if (Parts.keysOf(container).size() * stride != parts.length) {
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
