package io.stampede.copy;

import io.stampede.copy.serial.SerialFields;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** Fast copiers for arrays, and for the mutable collections that most values are made of. */
@SuppressWarnings("unchecked") // elements are erased
final class ContainerCopiers {

    static final ClassCopier ARRAY = new ArrayCopier();
    static final ClassCopier ARRAY_LIST = new ArrayListCopier();
    static final ClassCopier HASH_SET = new SetCopier(size -> new HashSet<>(capacity(size)));
    static final ClassCopier LINKED_SET = new SetCopier(size -> new LinkedHashSet<>(capacity(size)));
    static final ClassCopier HASH_MAP = new MapCopier(size -> new HashMap<>(capacity(size)));
    static final ClassCopier CONCURRENT_MAP = new MapCopier(size -> new ConcurrentHashMap<>());
    static final ClassCopier WEAK_MAP = new MapCopier(size -> new WeakHashMap<>());
    static final ClassCopier LINKED_MAP = new MapCopier(size -> new LinkedHashMap<>(capacity(size))) {

        private final ClassCopier inAccessOrder =
                new MapCopier(size -> new LinkedHashMap<>(capacity(size), 0.75f, true));

        @Override
        ClassCopier forObject(Object original) {
            return original instanceof LinkedHashMap<?, ?>
                            && Boolean.TRUE.equals(SerialFields.read(original, LinkedHashMap.class, "accessOrder"))
                    ? inAccessOrder
                    : this;
        }
    };

    private ContainerCopiers() {}

    static @Nullable Object[] elements(Object collection) {
        Object[] elements = ((Collection<?>) collection).toArray();
        return elements.getClass() == Object[].class
                ? elements
                : Arrays.copyOf(elements, elements.length, Object[].class);
    }

    static @Nullable Object[] keysAndValues(Object map) {
        List<@Nullable Object> parts = new ArrayList<>();
        ((Map<?, ?>) map).forEach((key, value) -> {
            parts.add(key);
            parts.add(value);
        });
        return parts.toArray();
    }

    /** The table that a map of the default size grows to, so that most copies iterate in the original's order. */
    private static int capacity(int size) {
        return Math.max(16, (int) Math.ceil(size / 0.75));
    }

    private static final class ArrayCopier extends ClassCopier.Fillable {

        @Override
        @Nullable
        Object[] parts(Object original) {
            return original instanceof Object[] array ? Arrays.copyOf(array, array.length, Object[].class) : NO_PARTS;
        }

        @Override
        boolean isUnchangeable(Object original) {
            return Array.getLength(original) == 0;
        }

        @Override
        Object master(Object original, @Nullable Object[] shared) {
            return original instanceof Object[] array
                    ? Arrays.copyOf(shared, shared.length, array.getClass())
                    : allocate(original);
        }

        @Override
        Object allocate(Object master) {
            if (master instanceof Object[] array) {
                return array.clone();
            }
            int length = Array.getLength(master);
            Object copy = Array.newInstance(master.getClass().getComponentType(), length);
            System.arraycopy(master, 0, copy, 0, length);
            return copy;
        }

        @Override
        void fill(Object target, Object master, @Nullable Object[] made, int[] links, int at) {
            if (at >= 0) {
                @Nullable Object[] array = (Object[]) target;
                for (int i = 0; i < array.length; i++) {
                    array[i] = part(i, array[i], made, links, at);
                }
            }
        }
    }

    private static final class ArrayListCopier extends ClassCopier.Fillable {

        @Override
        @Nullable
        Object[] parts(Object original) {
            return elements(original);
        }

        @Override
        Object allocate(Object master) {
            return new ArrayList<>(((Object[]) master).length);
        }

        @Override
        void fill(Object target, Object master, @Nullable Object[] made, int[] links, int at) {
            ArrayList<@Nullable Object> list = (ArrayList<@Nullable Object>) target;
            Object[] shared = (Object[]) master;
            for (int i = 0; i < shared.length; i++) {
                list.add(part(i, shared[i], made, links, at));
            }
        }

        /** Does what the inherited method does, but here the JVM knows which methods it calls, and inlines them. */
        @Override
        Object copy(Object master, @Nullable Object[] made, int[] links, int at) {
            Object list = allocate(master);
            fill(list, master, made, links, at);
            return list;
        }
    }

    private static final class SetCopier extends ClassCopier.Fillable {

        private final IntFunction<Set<@Nullable Object>> empty;

        SetCopier(IntFunction<Set<@Nullable Object>> empty) {
            this.empty = empty;
        }

        @Override
        @Nullable
        Object[] parts(Object original) {
            return elements(original);
        }

        @Override
        boolean inspects(int part) {
            return true;
        }

        @Override
        Object allocate(Object master) {
            return empty.apply(((Object[]) master).length);
        }

        @Override
        void fill(Object target, Object master, @Nullable Object[] made, int[] links, int at) {
            Set<@Nullable Object> set = (Set<@Nullable Object>) target;
            Object[] shared = (Object[]) master;
            for (int i = 0; i < shared.length; i++) {
                set.add(part(i, shared[i], made, links, at));
            }
        }
    }

    private static class MapCopier extends ClassCopier.Fillable {

        private final IntFunction<Map<@Nullable Object, @Nullable Object>> empty;

        MapCopier(IntFunction<Map<@Nullable Object, @Nullable Object>> empty) {
            this.empty = empty;
        }

        @Override
        @Nullable
        Object[] parts(Object original) {
            return keysAndValues(original);
        }

        @Override
        boolean inspects(int part) {
            return part % 2 == 0;
        }

        @Override
        Object allocate(Object master) {
            return empty.apply(((Object[]) master).length / 2);
        }

        @Override
        void fill(Object target, Object master, @Nullable Object[] made, int[] links, int at) {
            Map<@Nullable Object, @Nullable Object> map = (Map<@Nullable Object, @Nullable Object>) target;
            Object[] shared = (Object[]) master;
            for (int i = 0; i < shared.length; i += 2) {
                map.put(part(i, shared[i], made, links, at), part(i + 1, shared[i + 1], made, links, at));
            }
        }
    }
}
