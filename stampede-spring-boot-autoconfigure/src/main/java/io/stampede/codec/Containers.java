package io.stampede.codec;

import java.lang.reflect.Array;
import java.util.AbstractMap;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.Stack;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.Vector;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.util.LinkedCaseInsensitiveMap;

/** The collections, maps and holders of the JDK. Each is stored by its contents, never by its inner workings. */
@SuppressWarnings({"unchecked", "JdkObsolete"}) // elements are erased, and applications do return the old classes
final class Containers {

    /** What {@code Stream.toList} returns: the class of {@code List.of}, but it tolerates null. */
    static final TypeCodec STREAM_LIST = built(parts -> Arrays.stream(parts).toList());

    private static final TypeCodec ARRAY_LIST = plain(KeyLookup.NONE, ArrayList::new);
    private static final TypeCodec LINKED_SET = plain(KeyLookup.HASHED, LinkedHashSet::new);
    private static final TypeCodec TREE_SET = sorted(TreeSet::new);
    private static final TypeCodec TREE_MAP = sorted(TreeMap::new);
    private static final TypeCodec LINKED_MAP = new ContainerCodec(
            KeyLookup.HASHED,
            JdkInternals::isInAccessOrder,
            accessOrder -> new LinkedHashMap<>(16, 0.75f, Boolean.TRUE.equals(accessOrder)));
    private static final TypeCodec ENTRY = entry(parts -> new AbstractMap.SimpleEntry<>(parts[0], parts[1]));

    private Containers() {}

    /** A codec's tag is its place in this sequence, which is part of the stored format: add to the end only. */
    static void addTo(BuiltIns.Tags tags) {
        tags.add(new ArrayCodec(), Class::isArray);
        addMutable(tags);
        addImmutable(tags);
        addWrappers(tags);
        addStandIns(tags);
    }

    private static void addMutable(BuiltIns.Tags tags) {
        tags.add(ARRAY_LIST, ArrayList.class);
        tags.add(plain(KeyLookup.NONE, LinkedList::new), LinkedList.class);
        tags.add(plain(KeyLookup.NONE, ArrayDeque::new), ArrayDeque.class);
        tags.add(plain(KeyLookup.NONE, Vector::new), Vector.class);
        tags.add(plain(KeyLookup.NONE, Stack::new), Stack.class);
        tags.add(plain(KeyLookup.NONE, CopyOnWriteArrayList::new), CopyOnWriteArrayList.class);
        tags.add(plain(KeyLookup.NONE, ConcurrentLinkedQueue::new), ConcurrentLinkedQueue.class);
        tags.add(plain(KeyLookup.HASHED, HashSet::new), HashSet.class);
        tags.add(LINKED_SET, LinkedHashSet.class);
        tags.add(plain(KeyLookup.HASHED, ConcurrentHashMap::newKeySet), ConcurrentHashMap.KeySetView.class);
        tags.add(TREE_SET, TreeSet.class);
        tags.add(sorted(ConcurrentSkipListSet::new), ConcurrentSkipListSet.class);
        tags.add(byEnum(EnumSet::noneOf), EnumSet.class::isAssignableFrom);
        tags.add(plain(KeyLookup.HASHED, HashMap::new), HashMap.class);
        tags.add(LINKED_MAP, LinkedHashMap.class);
        tags.add(plain(KeyLookup.HASHED, ConcurrentHashMap::new), ConcurrentHashMap.class);
        tags.add(TREE_MAP, TreeMap.class);
        tags.add(sorted(ConcurrentSkipListMap::new), ConcurrentSkipListMap.class);
        tags.add(byEnum(EnumMap::new), EnumMap.class);
        tags.add(
                new ContainerCodec(
                        KeyLookup.HASHED, JdkInternals::defaultsOf, base -> new Properties((Properties) base)),
                Properties.class);
        tags.add(
                new ContainerCodec(
                        KeyLookup.HASHED,
                        map -> ((LinkedCaseInsensitiveMap<?>) map).getLocale(),
                        locale -> new LinkedCaseInsensitiveMap<>((Locale) locale)),
                LinkedCaseInsensitiveMap.class);
    }

    private static void addImmutable(BuiltIns.Tags tags) {
        tags.add(built(parts -> Arrays.asList(parts)), Arrays.asList(1, 2).getClass());
        tags.add(STREAM_LIST);
        tags.add(
                built(parts -> List.of(parts)), List.of().getClass(), List.of(1).getClass());
        tags.add(
                new BuiltCodec(KeyLookup.PROBED, 1, Contents::of, parts -> Set.of(parts)),
                Set.of().getClass(),
                Set.of(1).getClass());
        tags.add(
                new BuiltCodec(KeyLookup.PROBED, 2, Contents::of, Containers::mapOf),
                Map.of().getClass(),
                Map.of(1, 1).getClass());
        addLike(tags, built(parts -> Collections.emptyList()), Collections.emptyList());
        addLike(tags, built(parts -> Collections.emptySet()), Collections.emptySet());
        addLike(tags, built(parts -> Collections.emptyMap()), Collections.emptyMap());
        addLike(tags, built(parts -> Collections.singletonList(parts[0])), Collections.singletonList(1));
        addLike(tags, built(parts -> Collections.singleton(parts[0])), Collections.singleton(1));
        addLike(tags, built(parts -> Collections.singletonMap(parts[0], parts[1])), Collections.singletonMap(1, 1));
        tags.add(
                new BuiltCodec(
                        KeyLookup.NONE,
                        1,
                        optional -> ((Optional<?>) optional).stream().toArray(),
                        parts -> parts.length == 0 ? Optional.empty() : Optional.ofNullable(parts[0])),
                Optional.class);
        tags.add(ENTRY, AbstractMap.SimpleEntry.class);
        tags.add(
                entry(parts -> new AbstractMap.SimpleImmutableEntry<>(parts[0], parts[1])),
                AbstractMap.SimpleImmutableEntry.class);
        addLike(tags, entry(parts -> Map.entry(present(parts[0]), present(parts[1]))), Map.entry(1, 1));
    }

    /** A wrapper is stored as what it wraps, which keeps that collection's order and way of comparing. */
    private static void addWrappers(BuiltIns.Tags tags) {
        addWrappers(
                tags, NavigableSet.class, Collections::unmodifiableNavigableSet, Collections::synchronizedNavigableSet);
        addWrappers(tags, SortedSet.class, Collections::unmodifiableSortedSet, Collections::synchronizedSortedSet);
        addWrappers(tags, Set.class, Collections::unmodifiableSet, Collections::synchronizedSet);
        addWrappers(tags, List.class, Collections::unmodifiableList, Collections::synchronizedList);
        addWrappers(tags, Collection.class, Collections::unmodifiableCollection, Collections::synchronizedCollection);
        addWrappers(
                tags, NavigableMap.class, Collections::unmodifiableNavigableMap, Collections::synchronizedNavigableMap);
        addWrappers(tags, SortedMap.class, Collections::unmodifiableSortedMap, Collections::synchronizedSortedMap);
        addWrappers(tags, Map.class, Collections::unmodifiableMap, Collections::synchronizedMap);
    }

    private static <T> void addWrappers(
            BuiltIns.Tags tags, Class<T> kind, Function<T, Object> unmodifiable, Function<T, Object> synchronize) {
        addWrapper(tags, kind, "java.util.Collections$Unmodifiable", unmodifiable);
        addWrapper(tags, kind, "java.util.Collections$Synchronized", synchronize);
    }

    private static <T> void addWrapper(BuiltIns.Tags tags, Class<T> kind, String prefix, Function<T, Object> wrap) {
        tags.add(
                new BuiltCodec(
                        KeyLookup.NONE,
                        1,
                        wrapper -> new @Nullable Object[] {JdkInternals.backingOf(wrapper)},
                        parts -> wrap.apply(kind.cast(present(parts[0])))),
                type -> kind.isAssignableFrom(type) && type.getName().startsWith(prefix));
    }

    /**
     * A view such as {@code subList} cannot exist without its source, nor a Hibernate collection without its session.
     * They come back as the most similar plain collection, such as an {@code ArrayList}.
     */
    private static void addStandIns(BuiltIns.Tags tags) {
        tags.alias(TREE_SET, type -> isView(type, SortedSet.class));
        tags.alias(LINKED_SET, type -> isView(type, Set.class));
        tags.alias(ARRAY_LIST, type -> isView(type, Collection.class));
        tags.alias(TREE_MAP, type -> isView(type, SortedMap.class));
        tags.alias(LINKED_MAP, type -> isView(type, Map.class));
        tags.alias(ENTRY, type -> isView(type, Map.Entry.class));
    }

    private static boolean isView(Class<?> type, Class<?> kind) {
        String name = type.getName();
        return kind.isAssignableFrom(type)
                && ((name.startsWith("java.util.") && (name.contains("$") || name.endsWith("View")))
                        || name.startsWith("org.springframework.util.LinkedCaseInsensitiveMap$")
                        || name.startsWith("kotlin.collections.builders.MapBuilder")
                        || name.startsWith("kotlin.collections.builders.SetBuilder")
                        || name.startsWith("kotlin.collections.builders.ListBuilder$")
                        || name.startsWith("kotlin.collections.ArraysKt")
                        || name.startsWith("kotlin.enums.")
                        || Entities.isCollection(type));
    }

    private static void addLike(BuiltIns.Tags tags, TypeCodec codec, Object example) {
        tags.add(codec, example.getClass());
    }

    private static TypeCodec plain(KeyLookup lookup, Supplier<Object> empty) {
        return new ContainerCodec(lookup, container -> null, setting -> empty.get());
    }

    private static TypeCodec sorted(Function<@Nullable Comparator<Object>, Object> empty) {
        return new ContainerCodec(
                KeyLookup.SORTED,
                sorted ->
                        sorted instanceof SortedSet<?> set ? set.comparator() : ((SortedMap<?, ?>) sorted).comparator(),
                comparator -> empty.apply((Comparator<Object>) comparator));
    }

    /**
     * An empty {@code EnumSet} or {@code EnumMap} has no element to show its enum, so an empty array of that enum is
     * stored with it.
     */
    private static <E extends Enum<E>> TypeCodec byEnum(Function<Class<E>, Object> empty) {
        return new ContainerCodec(
                KeyLookup.SORTED,
                container -> Array.newInstance(JdkInternals.enumOf(container), 0),
                array -> empty.apply((Class<E>) present(array).getClass().getComponentType()));
    }

    private static TypeCodec built(BuiltCodec.Builder builder) {
        return new BuiltCodec(KeyLookup.NONE, 1, Contents::of, builder);
    }

    private static TypeCodec entry(BuiltCodec.Builder builder) {
        return new BuiltCodec(
                KeyLookup.NONE,
                1,
                entry -> new Object[] {((Map.Entry<?, ?>) entry).getKey(), ((Map.Entry<?, ?>) entry).getValue()},
                builder);
    }

    private static Object mapOf(@Nullable Object[] parts) {
        Map.Entry<?, ?>[] entries = new Map.Entry<?, ?>[parts.length / 2];
        Arrays.setAll(entries, i -> Map.entry(present(parts[2 * i]), present(parts[2 * i + 1])));
        return Map.ofEntries(entries);
    }

    private static Object present(@Nullable Object part) {
        return Objects.requireNonNull(part);
    }
}
