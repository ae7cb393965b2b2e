package io.stampede.objects.model;

import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Takes collections, maps and holders apart through their public methods. */
public final class Parts {

    private Parts() {}

    /** The elements, the keys and values in turn, or the one object that a holder has. The array is new. */
    public static @Nullable Object[] of(Object container) {
        if (container instanceof Collection<?> collection) {
            Object[] elements = collection.toArray();
            return elements.getClass() == Object[].class
                    ? elements
                    : Arrays.copyOf(elements, elements.length, Object[].class);
        }
        List<@Nullable Object> parts = new ArrayList<>();
        if (container instanceof Map<?, ?> map) {
            map.forEach((key, value) -> {
                parts.add(key);
                parts.add(value);
            });
        } else if (container instanceof Map.Entry<?, ?> entry) {
            parts.add(entry.getKey());
            parts.add(entry.getValue());
        } else if (container instanceof Optional<?> optional) {
            optional.ifPresent(parts::add);
        } else if (container instanceof Reference<?> reference) {
            parts.add(reference.get());
        } else if (container instanceof CompletableFuture<?> future && hasResult(future)) {
            parts.add(future.join());
        }
        return parts.toArray();
    }

    public static boolean hasResult(CompletableFuture<?> future) {
        return future.isDone() && !future.isCompletedExceptionally();
    }

    /** A map's keys, or a collection itself. */
    public static Collection<?> keysOf(Object container) {
        return container instanceof Map<?, ?> map ? map.keySet() : (Collection<?>) container;
    }

    /** Whether a set or map finds each of its own keys. It does not if their hash codes have changed. */
    public static boolean findsItsKeys(Object container) {
        return !(container instanceof Set<?> || container instanceof Map<?, ?>)
                || Arrays.stream(keysOf(container).toArray()).allMatch(keysOf(container)::contains);
    }
}
