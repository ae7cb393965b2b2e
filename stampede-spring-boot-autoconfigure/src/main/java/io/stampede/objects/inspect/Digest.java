package io.stampede.objects.inspect;

import io.stampede.objects.model.LazyObjects;
import io.stampede.objects.model.Sharing;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Collection;
import java.util.Deque;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/**
 * Hashes a value field by field. It goes level by level, so a value that is too large still has exact hashes for its
 * upper levels. An object is read once for each path to it, because two loads need not share the same objects. Only a
 * reference back to one of its own holders is not followed.
 */
final class Digest {

    private static final int MOST_PARTS = 50_000;
    private static final int MOST_LEVELS = 24;

    /**
     * @param keys a hash of the map keys that lead here
     * @param places a hash of the list indexes that lead here
     */
    private record PendingPart(
            @Nullable Object object,
            @Nullable PendingPart holder,
            FieldDigest field,
            int level,
            long keys,
            long places) {}

    private final FieldDigest root = new FieldDigest("");
    private final Deque<PendingPart> unread = new ArrayDeque<>();
    private final Predicate<Object> isBean;
    private int depth = MOST_LEVELS;
    private boolean complete = true;
    private int parts;

    Digest(@Nullable Object value, Predicate<Object> isBean) {
        this.isBean = isBean;
        unread.add(new PendingPart(value, null, root, 0, 0, 0));
        while (!unread.isEmpty() && unread.peek().level <= depth) {
            read(unread.remove());
        }
    }

    FieldDigest root() {
        return root;
    }

    /** The deepest level of which nothing was left out for size. */
    int depth() {
        return depth;
    }

    boolean isComplete() {
        return complete;
    }

    int parts() {
        return parts;
    }

    private void read(PendingPart part) {
        Object object = Wrappers.contentOf(part.object);
        long hash = 0;
        if (object instanceof LazyObjects.Unfetched unfetched) {
            part.field.hasUnfetched = true;
            Object id = unfetched.entity() == null ? null : unfetched.id();
            boolean plain = id != null && DigestRule.of(id.getClass()).kind() == DigestRule.DigestKind.PLAIN;
            hash = 1 + DigestRule.hashOfPlain(plain ? id : null);
        } else if (object != null) {
            part.field.hasValue = true;
            hash = mix(1, hash(object, part));
        }
        long content = mix(part.keys, hash);
        part.field.content += content;
        part.field.order += mix(part.places, content);
    }

    /** The hash of the object itself. Its parts are queued, and go into the hashes of their own paths. */
    private long hash(Object object, PendingPart part) {
        DigestRule rule = DigestRule.of(object.getClass());
        if (rule.kind() == DigestRule.DigestKind.PLAIN) {
            return DigestRule.hashOfPlain(object);
        }
        if (rule.kind() == DigestRule.DigestKind.NO_DATA || isBean.test(object)) {
            return 0;
        }
        PendingPart holder = new PendingPart(object, part.holder, part.field, part.level, part.keys, part.places);
        return switch (rule.kind()) {
            case ELEMENTS ->
                queueElements(
                        object instanceof Object[] array ? Arrays.asList(array) : (Collection<?>) object,
                        object instanceof Set<?> || part.object instanceof Set<?>,
                        holder);
            case ENTRIES -> queueEntries((Map<?, ?>) object, holder);
            case FIELDS -> queueFields(object, rule, holder);
            default -> {
                complete = false;
                yield 0;
            }
        };
    }

    private long queueFields(Object object, DigestRule rule, PendingPart holder) {
        if (mayQueue(rule.fields().size(), holder)) {
            for (Field field : rule.fields()) {
                Object value = ReflectionUtils.getField(field, object);
                if (Modifier.isTransient(field.getModifiers()) && isUnset(value)) {
                    holder.field.child(field.getName()).hasUnsetTransient = true;
                } else {
                    queue(value, holder, field.getName(), holder.keys, holder.places);
                }
            }
        }
        return object.getClass().getName().hashCode();
    }

    private static boolean isUnset(@Nullable Object value) {
        return value == null
                || (value instanceof Boolean flag && !flag)
                || (value instanceof Number number && number.doubleValue() == 0);
    }

    private long queueElements(Collection<?> elements, boolean unordered, PendingPart holder) {
        if (mayQueue(elements.size(), holder)) {
            int index = 0;
            for (Object element : elements) {
                long places = unordered ? holder.places : mix(holder.places, ++index);
                queue(element, holder, FieldDigest.ELEMENTS, holder.keys, places);
            }
        }
        return elements.size();
    }

    private long queueEntries(Map<?, ?> map, PendingPart holder) {
        if (mayQueue(map.size(), holder)) {
            map.forEach((key, value) -> {
                boolean plain = key == null || Sharing.isPlainValue(key.getClass());
                if (!plain) {
                    queue(key, holder, "(key)", holder.keys, holder.places);
                }
                long keys = plain ? mix(holder.keys, DigestRule.hashOfPlain(key)) : holder.keys;
                queue(value, holder, FieldDigest.ELEMENTS, keys, holder.places);
            });
        }
        return map.size();
    }

    private boolean mayQueue(int more, PendingPart holder) {
        for (PendingPart outer = holder.holder; outer != null; outer = outer.holder) {
            if (outer.object == holder.object) {
                return false;
            }
        }
        if (more > 0 && (holder.level >= depth || more > MOST_PARTS - parts)) {
            depth = holder.level;
            complete = false;
            return false;
        }
        parts += more;
        return true;
    }

    private void queue(@Nullable Object object, PendingPart holder, String step, long keys, long places) {
        unread.add(new PendingPart(object, holder, holder.field.child(step), holder.level + 1, keys, places));
    }

    /** Spreads the bits as SplitMix64 does, so that in a sum one change does not cancel another. */
    private static long mix(long seed, long value) {
        long bits = (seed * 31 + value + 1) * 0x9E3779B97F4A7C15L;
        bits = (bits ^ (bits >>> 30)) * 0xBF58476D1CE4E5B9L;
        bits = (bits ^ (bits >>> 27)) * 0x94D049BB133111EBL;
        return bits ^ (bits >>> 31);
    }
}
