package io.stampede.heap;

import java.io.Serializable;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Hashtable;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Properties;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingDeque;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.PriorityBlockingQueue;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Counts the elements and nodes of those JDK collections whose fields cannot be read. A wrapper, such as an
 * unmodifiable list, is never iterated, because it might wrap a lazy collection. {@link Layout} reads its field instead.
 */
final class JdkCollections {

    /**
     * A kind of collection. The sizes are for references of four bytes.
     *
     * @param fixed the bytes that one with few elements needs besides its nodes, such as a table of 16 slots
     * @param each the bytes of one element's node and slot
     */
    private record Kind(Class<?> type, int fixed, int each) {}

    /** A subclass comes before its superclass. */
    private static final List<Kind> KINDS = List.of(
            new Kind(ArrayList.class, 32, 5),
            new Kind(CopyOnWriteArrayList.class, 32, 4),
            new Kind(ArrayDeque.class, 64, 5),
            new Kind(PriorityQueue.class, 48, 5),
            new Kind(LinkedList.class, 0, 24),
            new Kind(ConcurrentLinkedQueue.class, 24, 24),
            new Kind(ConcurrentLinkedDeque.class, 24, 24),
            new Kind(LinkedBlockingQueue.class, 24, 24),
            new Kind(LinkedBlockingDeque.class, 24, 24),
            new Kind(PriorityBlockingQueue.class, 48, 5),
            new Kind(LinkedHashSet.class, 112, 48),
            new Kind(HashSet.class, 104, 40),
            new Kind(TreeSet.class, 48, 40),
            new Kind(LinkedHashMap.class, 56, 48),
            new Kind(HashMap.class, 56, 40),
            new Kind(ConcurrentHashMap.class, 56, 40),
            new Kind(Properties.class, 120, 40),
            new Kind(Hashtable.class, 48, 40),
            new Kind(WeakHashMap.class, 104, 48),
            new Kind(IdentityHashMap.class, 256, 16),
            new Kind(TreeMap.class, 0, 40),
            new Kind(ConcurrentSkipListMap.class, 48, 36),
            new Kind(EnumMap.class, 32, 4));

    /** The views of these, such as {@code subList} and {@code values}, read only their owner's array or nodes. */
    private static final Set<Class<?>> VIEW_OWNERS = Set.of(
            ArrayList.class,
            HashMap.class,
            LinkedHashMap.class,
            ConcurrentHashMap.class,
            TreeMap.class,
            List.of().getClass().getNestHost());

    private JdkCollections() {}

    /** Returns null if the class is none of these collections, and extends none. */
    static @Nullable BiConsumer<Object, HeapSize> of(Class<?> type) {
        for (Kind kind : KINDS) {
            if (kind.type.isAssignableFrom(type)) {
                return counting(kind, type);
            }
        }
        // A serializable view has a readable field that leads to its owner.
        if (Collection.class.isAssignableFrom(type)
                && VIEW_OWNERS.contains(type.getNestHost())
                && !Serializable.class.isAssignableFrom(type)) {
            return counting(new Kind(Collection.class, 64, List.class.isAssignableFrom(type) ? 5 : 40), type);
        }
        return null;
    }

    private static @Nullable BiConsumer<Object, HeapSize> counting(Kind kind, Class<?> type) {
        try {
            MethodHandle contents = contentsMethod(kind.type, type);
            return (collection, size) -> {
                long elements = includeContents(contents, collection, size);
                size.add(elements == 0 ? 0 : (kind.fixed + elements * kind.each) * (HeapSize.REFERENCE + 4) / 8);
            };
        } catch (ReflectiveOperationException e) {
            return null; // a subclass in a module that is not open
        }
    }

    /**
     * A method that lists the contents without calling any other that can be overridden. For an application's subclass
     * it is called as {@code super.forEach(..)} would be, so that the JDK's code runs and not the subclass's.
     */
    private static MethodHandle contentsMethod(Class<?> kind, Class<?> type) throws ReflectiveOperationException {
        String name = "toArray";
        MethodType signature = MethodType.methodType(Object[].class);
        if (kind == EnumMap.class) {
            name = "values";
            signature = MethodType.methodType(Collection.class);
        } else if (Map.class.isAssignableFrom(kind)) {
            name = "forEach";
            signature = MethodType.methodType(void.class, BiConsumer.class);
        } else if (Set.class.isAssignableFrom(kind)) {
            name = "iterator";
            signature = MethodType.methodType(Iterator.class);
        }
        if (Layout.isJdk(type)) {
            return MethodHandles.publicLookup().findVirtual(kind, name, signature);
        }
        Class<?> subclass = type;
        while (!Layout.isJdk(subclass.getSuperclass())) {
            subclass = subclass.getSuperclass();
        }
        return MethodHandles.privateLookupIn(subclass, MethodHandles.lookup())
                .findSpecial(subclass.getSuperclass(), name, signature, subclass);
    }

    /** Returns the number of elements. */
    private static long includeContents(MethodHandle contents, Object collection, HeapSize size) {
        long[] count = {0};
        BiConsumer<@Nullable Object, @Nullable Object> include = (key, value) -> {
            size.include(key);
            size.include(value);
            count[0]++;
        };
        try {
            if (contents.type().parameterCount() == 2) {
                contents.invoke(collection, include);
                return count[0];
            }
            Object listed = contents.invoke(collection);
            Iterator<?> elements = listed instanceof Object[] array
                    ? Arrays.asList(array).iterator()
                    : listed instanceof Collection<?> values ? values.iterator() : (Iterator<?>) listed;
            elements.forEachRemaining(element -> include.accept(element, null));
            return count[0];
        } catch (RuntimeException | Error e) {
            throw e;
        } catch (Throwable e) {
            throw new IllegalStateException(e);
        }
    }
}
