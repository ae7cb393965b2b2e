package io.stampede.copy;

import static io.stampede.copy.BuiltCopier.Trait.INSPECTS_ALL;
import static io.stampede.copy.BuiltCopier.Trait.INSPECTS_KEYS;
import static io.stampede.copy.BuiltCopier.Trait.UNCHANGEABLE;
import static io.stampede.copy.BuiltCopier.first;
import static io.stampede.copy.BuiltCopier.only;

import io.stampede.copy.serial.SerialFields;
import io.stampede.model.Types;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.util.AbstractMap;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.DoubleSummaryStatistics;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IntSummaryStatistics;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** The classes of the JDK that are copied through their public methods. */
@SuppressWarnings("unchecked") // elements are erased
final class JdkCopiers {

    /** For an object that never changes, and holds nothing that does. */
    static final ClassCopier UNCHANGING =
            new BuiltCopier(original -> ClassCopier.NO_PARTS, parts -> parts, UNCHANGEABLE);

    private static final Map<Class<?>, ClassCopier> BY_CLASS = new HashMap<>();

    static {
        BY_CLASS.put(ArrayList.class, ContainerCopiers.ARRAY_LIST);
        BY_CLASS.put(HashSet.class, ContainerCopiers.HASH_SET);
        BY_CLASS.put(LinkedHashSet.class, ContainerCopiers.LINKED_SET);
        BY_CLASS.put(HashMap.class, ContainerCopiers.HASH_MAP);
        BY_CLASS.put(LinkedHashMap.class, ContainerCopiers.LINKED_MAP);
        BY_CLASS.put(ConcurrentHashMap.class, ContainerCopiers.CONCURRENT_MAP);
        BY_CLASS.put(WeakHashMap.class, ContainerCopiers.WEAK_MAP);
        addUnchangeable();
        addWrapper(
                Collections.unmodifiableList(new ArrayList<>()), list -> Collections.unmodifiableList((List<?>) list));
        addWrapper(Collections.unmodifiableSet(new HashSet<>()), set -> Collections.unmodifiableSet((Set<?>) set));
        addWrapper(Collections.unmodifiableMap(new HashMap<>()), map -> Collections.unmodifiableMap((Map<?, ?>) map));
        addStatistics(IntSummaryStatistics::new, IntSummaryStatistics::combine);
        addStatistics(LongSummaryStatistics::new, LongSummaryStatistics::combine);
        addStatistics(DoubleSummaryStatistics::new, DoubleSummaryStatistics::combine);
    }

    private JdkCopiers() {}

    static @Nullable ClassCopier of(Class<?> type) {
        if (ByteBuffer.class.isAssignableFrom(type)) {
            return whole(buffer -> copyOf((ByteBuffer) buffer));
        }
        if (EnumSet.class.isAssignableFrom(type)) {
            return whole(set -> ((EnumSet<?>) set).clone());
        }
        return BY_CLASS.get(type);
    }

    /** Copies through a public {@code clone()}, as of a date or a calendar. It is null if the class has none. */
    static @Nullable ClassCopier throughClone(Class<?> type) {
        for (Class<?> owner = type;
                owner != null && Cloneable.class.isAssignableFrom(owner);
                owner = owner.getSuperclass()) {
            Method clone = ClassUtils.getMethodIfAvailable(owner, "clone");
            if (clone != null && clone.trySetAccessible()) {
                return whole(original -> Objects.requireNonNull(ReflectionUtils.invokeMethod(clone, original)));
            }
        }
        return null;
    }

    /**
     * A view such as {@code subList} or {@code keySet} does not tell what it is a view of, so its copy is the most
     * similar plain collection. This is null if the class is no collection, map or entry.
     */
    static @Nullable ClassCopier ofView(Class<?> type) {
        if (SortedSet.class.isAssignableFrom(type)) {
            return new BuiltCopier(
                    set -> new @Nullable Object[] {((SortedSet<?>) set).comparator(), ContainerCopiers.elements(set)},
                    parts -> {
                        Set<Object> set = new TreeSet<>((Comparator<Object>) parts[0]);
                        Collections.addAll(set, (Object[]) Objects.requireNonNull(parts[1]));
                        return set;
                    },
                    INSPECTS_ALL);
        }
        if (Collection.class.isAssignableFrom(type)) {
            return Set.class.isAssignableFrom(type) ? ContainerCopiers.LINKED_SET : ContainerCopiers.ARRAY_LIST;
        }
        if (Map.Entry.class.isAssignableFrom(type)) {
            return new BuiltCopier(JdkCopiers::keyAndValue, parts -> new AbstractMap.SimpleEntry<>(parts[0], parts[1]));
        }
        return Map.class.isAssignableFrom(type) && !SortedMap.class.isAssignableFrom(type)
                ? ContainerCopiers.LINKED_MAP
                : null;
    }

    private static void addUnchangeable() {
        BuiltCopier.Splitter elements = ContainerCopiers::elements;
        BuiltCopier.Splitter entries = ContainerCopiers::keysAndValues;
        ClassCopier list = new BuiltCopier(elements, parts -> List.of(parts), UNCHANGEABLE);
        add(list, List.of(1));
        // Stream.toList() returns the same class as List.of(), but its list tolerates null.
        ClassCopier streamList =
                new BuiltCopier(elements, parts -> Arrays.stream(parts).toList(), UNCHANGEABLE) {
                    @Override
                    ClassCopier forObject(Object original) {
                        return Boolean.TRUE.equals(SerialFields.read(original, original.getClass(), "allowNulls"))
                                ? this
                                : list;
                    }
                };
        add(streamList, List.of());
        add(
                new BuiltCopier(elements, parts -> Arrays.stream(parts).toList(), UNCHANGEABLE),
                List.of(1, 2).subList(0, 1));
        add(new BuiltCopier(elements, parts -> Set.of(parts), UNCHANGEABLE, INSPECTS_ALL), Set.of(), Set.of(1));
        add(new BuiltCopier(entries, JdkCopiers::mapOf, UNCHANGEABLE, INSPECTS_KEYS), Map.of(), Map.of(1, 1));
        add(UNCHANGING, Collections.emptyList(), Collections.emptySet(), Collections.emptyMap());
        add(
                new BuiltCopier(elements, parts -> Collections.singletonList(parts[0]), UNCHANGEABLE),
                Collections.singletonList(1));
        add(
                new BuiltCopier(elements, parts -> Collections.singleton(parts[0]), UNCHANGEABLE),
                Collections.singleton(1));
        add(
                new BuiltCopier(entries, parts -> Collections.singletonMap(parts[0], parts[1]), UNCHANGEABLE),
                Collections.singletonMap(1, 1));
        add(new BuiltCopier(JdkCopiers::keyAndValue, parts -> entryAt(parts, 0), UNCHANGEABLE), Map.entry(1, 1));
        add(
                new BuiltCopier(
                        JdkCopiers::keyAndValue,
                        parts -> new AbstractMap.SimpleImmutableEntry<>(parts[0], parts[1]),
                        UNCHANGEABLE),
                new AbstractMap.SimpleImmutableEntry<>(1, 1));
        add(
                new BuiltCopier(
                        optional -> only(((Optional<?>) optional).orElse(null)),
                        parts -> Optional.ofNullable(parts[0]),
                        UNCHANGEABLE),
                Optional.empty());
    }

    /** A wrapper is not immutable, because whoever made it can still change what it wraps. */
    private static void addWrapper(Object example, UnaryOperator<Object> wrap) {
        Field wrapped = Types.fields(example.getClass())
                .filter(field -> field.getName().equals(example instanceof Map<?, ?> ? "m" : "c"))
                .findFirst()
                .orElseThrow();
        add(
                new BuiltCopier(
                        wrapper -> only(SerialFields.read(wrapper, wrapped.getDeclaringClass(), wrapped.getName())),
                        parts -> wrap.apply(first(parts))),
                example);
    }

    private static <T> void addStatistics(Supplier<T> empty, BiConsumer<T, T> combine) {
        add(
                whole(original -> {
                    T copy = empty.get();
                    combine.accept(copy, (T) original);
                    return copy;
                }),
                empty.get());
    }

    private static void add(ClassCopier copier, Object... examples) {
        for (Object example : examples) {
            BY_CLASS.put(example.getClass(), copier);
        }
    }

    /** For an object that holds none of the application's objects, and is copied by one call. */
    private static ClassCopier whole(UnaryOperator<Object> copy) {
        return new ClassCopier() {
            @Override
            @Nullable
            Object[] parts(Object original) {
                return NO_PARTS;
            }

            @Override
            Object master(Object original, @Nullable Object[] shared) {
                return copy.apply(original);
            }

            @Override
            Object copy(Object master, @Nullable Object[] made, int[] links, int at) {
                return copy.apply(master);
            }
        };
    }

    private static ByteBuffer copyOf(ByteBuffer buffer) {
        ByteBuffer copy = buffer.isReadOnly()
                ? buffer.duplicate()
                : ByteBuffer.allocate(buffer.capacity()).put(buffer.duplicate().clear());
        return copy.limit(buffer.limit()).position(buffer.position()).order(buffer.order());
    }

    private static @Nullable Object[] keyAndValue(Object entry) {
        return new @Nullable Object[] {((Map.Entry<?, ?>) entry).getKey(), ((Map.Entry<?, ?>) entry).getValue()};
    }

    private static Map.Entry<?, ?> entryAt(@Nullable Object[] parts, int key) {
        return Map.entry(Objects.requireNonNull(parts[key]), Objects.requireNonNull(parts[key + 1]));
    }

    private static Object mapOf(@Nullable Object[] parts) {
        Map.Entry<?, ?>[] entries = new Map.Entry<?, ?>[parts.length / 2];
        Arrays.setAll(entries, i -> entryAt(parts, 2 * i));
        return Map.ofEntries(entries);
    }
}
