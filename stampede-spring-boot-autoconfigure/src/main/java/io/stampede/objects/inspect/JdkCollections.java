package io.stampede.objects.inspect;

import io.stampede.objects.model.Calls;
import io.stampede.objects.model.ClassInfo;
import io.stampede.objects.model.JdkContainer;
import java.io.Serializable;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Counts the elements and nodes of those JDK collections whose fields cannot be read. A wrapper, such as an
 * unmodifiable list, is never iterated, because it might wrap a lazy collection. {@link Layout} reads its field instead.
 */
final class JdkCollections {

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
        JdkContainer container = JdkContainer.above(type);
        if (container != null && container.hiddenBytes(1) > 0) {
            return counting(container.type(), container, type);
        }
        // A serializable view has a readable field that leads to its owner.
        if (Collection.class.isAssignableFrom(type)
                && VIEW_OWNERS.contains(type.getNestHost())
                && !Serializable.class.isAssignableFrom(type)) {
            JdkContainer similar = List.class.isAssignableFrom(type) ? JdkContainer.ARRAY_LIST : JdkContainer.HASH_MAP;
            return counting(Collection.class, similar, type);
        }
        return null;
    }

    private static @Nullable BiConsumer<Object, HeapSize> counting(Class<?> kind, JdkContainer like, Class<?> type) {
        try {
            MethodHandle contents = contentsMethod(kind, type);
            return (collection, size) -> {
                long elements = includeContents(contents, collection, size);
                size.add(like.hiddenBytes(elements) * (HeapSize.REFERENCE + 4) / 8);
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
        if (ClassInfo.isJdk(type)) {
            return MethodHandles.publicLookup().findVirtual(kind, name, signature);
        }
        Class<?> subclass = type;
        while (!ClassInfo.isJdk(subclass.getSuperclass())) {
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
        } catch (Throwable e) {
            throw Calls.rethrown(e);
        }
    }
}
