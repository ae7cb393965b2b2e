package io.stampede.objects.model;

import static io.stampede.objects.model.KeyLookup.HASHED;
import static io.stampede.objects.model.KeyLookup.NONE;
import static io.stampede.objects.model.KeyLookup.PROBED;
import static io.stampede.objects.model.KeyLookup.SORTED;

import java.lang.invoke.MethodHandle;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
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
import java.util.Hashtable;
import java.util.IdentityHashMap;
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
import java.util.PriorityQueue;
import java.util.Properties;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.Stack;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.Vector;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingDeque;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.PriorityBlockingQueue;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ConcurrentReferenceHashMap;
import org.springframework.util.LinkedCaseInsensitiveMap;

/**
 * How each collection, map and holder of the JDK, and two maps of Spring's, is taken apart, rebuilt and weighed. A
 * container's <em>parts</em> are its elements, or its keys and values in turn. A wrapper's one part is what it wraps.
 *
 * <p>The two numbers in a row are the bytes that no readable field shows: those that a small container needs besides its
 * nodes, and those of one element's node and slot. They are for references of four bytes.
 */
// Elements are erased, applications do return the old classes, and the functions have no state.
@SuppressWarnings({"unchecked", "JdkObsolete", "ImmutableEnumChecker"})
public enum JdkContainer {
    ARRAY_LIST(plain(ArrayList.class, NONE, ArrayList::new), 32, 5),
    LINKED_LIST(plain(LinkedList.class, NONE, size -> new LinkedList<>()), 0, 24),
    ARRAY_DEQUE(plain(ArrayDeque.class, NONE, size -> new ArrayDeque<>()), 64, 5),
    VECTOR(plain(Vector.class, NONE, size -> new Vector<>())),
    STACK(plain(Stack.class, NONE, size -> new Stack<>())),
    COPY_ON_WRITE_LIST(plain(CopyOnWriteArrayList.class, NONE, size -> new CopyOnWriteArrayList<>()), 32, 4),
    CONCURRENT_QUEUE(plain(ConcurrentLinkedQueue.class, NONE, size -> new ConcurrentLinkedQueue<>()), 24, 24),
    HASH_SET(plain(HashSet.class, HASHED, size -> new HashSet<>(capacity(size))), 104, 40),
    LINKED_SET(plain(LinkedHashSet.class, HASHED, size -> new LinkedHashSet<>(capacity(size))), 112, 48),
    CONCURRENT_SET(plain(ConcurrentHashMap.KeySetView.class, HASHED, size -> ConcurrentHashMap.newKeySet())),
    TREE_SET(sorted(TreeSet.class, TreeSet::new), 48, 40),
    SKIP_LIST_SET(sorted(ConcurrentSkipListSet.class, ConcurrentSkipListSet::new)),
    ENUM_SET(byEnum(EnumSet.class, EnumSet::noneOf)),
    HASH_MAP(plain(HashMap.class, HASHED, size -> new HashMap<>(capacity(size))), 56, 40),
    LINKED_MAP(
            filled(
                    LinkedHashMap.class,
                    HASHED,
                    map -> map instanceof LinkedHashMap<?, ?> ? KnownField.ACCESS_ORDER.read(map) : false,
                    (byAccess, size) -> new LinkedHashMap<>(capacity(size), 0.75f, Boolean.TRUE.equals(byAccess))),
            56,
            48),
    CONCURRENT_MAP(plain(ConcurrentHashMap.class, HASHED, size -> new ConcurrentHashMap<>()), 56, 40),
    WEAK_MAP(plain(WeakHashMap.class, HASHED, size -> new WeakHashMap<>()), 104, 48),
    REFERENCE_MAP(plain(ConcurrentReferenceHashMap.class, HASHED, size -> new ConcurrentReferenceHashMap<>())),
    TREE_MAP(sorted(TreeMap.class, TreeMap::new), 0, 40),
    SKIP_LIST_MAP(sorted(ConcurrentSkipListMap.class, ConcurrentSkipListMap::new), 48, 36),
    ENUM_MAP(byEnum(EnumMap.class, EnumMap::new), 32, 4),
    PROPERTIES(
            filled(
                    Properties.class,
                    HASHED,
                    KnownField.DEFAULTS::read,
                    (defaults, size) -> new Properties((Properties) defaults)),
            120,
            40),
    CASE_INSENSITIVE_MAP(filled(
            LinkedCaseInsensitiveMap.class,
            HASHED,
            map -> ((LinkedCaseInsensitiveMap<?>) map).getLocale(),
            (locale, size) -> new LinkedCaseInsensitiveMap<>((Locale) locale))),

    PRIORITY_QUEUE(weighed(PriorityQueue.class), 48, 5),
    CONCURRENT_DEQUE(weighed(ConcurrentLinkedDeque.class), 24, 24),
    BLOCKING_QUEUE(weighed(LinkedBlockingQueue.class), 24, 24),
    BLOCKING_DEQUE(weighed(LinkedBlockingDeque.class), 24, 24),
    BLOCKING_PRIORITY_QUEUE(weighed(PriorityBlockingQueue.class), 48, 5),
    HASHTABLE(weighed(Hashtable.class), 48, 40),
    IDENTITY_MAP(weighed(IdentityHashMap.class), 256, 16),

    AS_LIST(built(Construction.BUILT, NONE, parts -> Arrays.asList(parts), Arrays.asList(1, 2))),
    ENTRY(built(
            Construction.BUILT,
            NONE,
            parts -> new AbstractMap.SimpleEntry<>(parts[0], parts[1]),
            new AbstractMap.SimpleEntry<>(1, 1))),

    /** What {@code Stream.toList} returns. It has the class of {@code List.of}, but tolerates null. */
    STREAM_LIST(fixed(parts -> Arrays.stream(parts).toList())),
    LIST_OF(fixed(parts -> List.of(parts), List.of(), List.of(1))),
    SET_OF(built(Construction.UNCHANGEABLE, PROBED, parts -> Set.of(parts), Set.of(), Set.of(1))),
    MAP_OF(built(Construction.UNCHANGEABLE, PROBED, JdkContainer::mapOf, Map.of(), Map.of(1, 1))),
    EMPTY_LIST(fixed(parts -> Collections.emptyList(), Collections.emptyList())),
    EMPTY_SET(fixed(parts -> Collections.emptySet(), Collections.emptySet())),
    EMPTY_MAP(fixed(parts -> Collections.emptyMap(), Collections.emptyMap())),
    SINGLETON_LIST(fixed(parts -> Collections.singletonList(parts[0]), Collections.singletonList(1))),
    SINGLETON_SET(fixed(parts -> Collections.singleton(parts[0]), Collections.singleton(1))),
    SINGLETON_MAP(fixed(parts -> Collections.singletonMap(parts[0], parts[1]), Collections.singletonMap(1, 1))),
    IMMUTABLE_ENTRY(fixed(
            parts -> new AbstractMap.SimpleImmutableEntry<>(parts[0], parts[1]),
            new AbstractMap.SimpleImmutableEntry<>(1, 1))),
    MAP_ENTRY(fixed(parts -> entryAt(parts, 0), Map.entry(1, 1))),

    OPTIONAL(fixed(parts -> parts.length == 0 ? Optional.empty() : Optional.ofNullable(parts[0]), Optional.empty())),
    /** Only a future that has completed normally. */
    FUTURE(fixed(parts -> CompletableFuture.completedFuture(parts[0]), new CompletableFuture<>())),
    SOFT_REFERENCE(fixed(parts -> new SoftReference<>(parts[0]), new SoftReference<>(1))),
    WEAK_REFERENCE(fixed(parts -> new WeakReference<>(parts[0]), new WeakReference<>(1))),

    UNMODIFIABLE_COLLECTION(wrapper(Collection.class, Collections::unmodifiableCollection)),
    UNMODIFIABLE_LIST(wrapper(List.class, Collections::unmodifiableList)),
    UNMODIFIABLE_SET(wrapper(Set.class, Collections::unmodifiableSet)),
    UNMODIFIABLE_SORTED_SET(wrapper(SortedSet.class, Collections::unmodifiableSortedSet)),
    UNMODIFIABLE_NAVIGABLE_SET(wrapper(NavigableSet.class, Collections::unmodifiableNavigableSet)),
    UNMODIFIABLE_MAP(wrapper(Map.class, Collections::unmodifiableMap)),
    UNMODIFIABLE_SORTED_MAP(wrapper(SortedMap.class, Collections::unmodifiableSortedMap)),
    UNMODIFIABLE_NAVIGABLE_MAP(wrapper(NavigableMap.class, Collections::unmodifiableNavigableMap)),
    SYNCHRONIZED_COLLECTION(wrapper(Collection.class, Collections::synchronizedCollection)),
    SYNCHRONIZED_LIST(wrapper(List.class, Collections::synchronizedList)),
    SYNCHRONIZED_SET(wrapper(Set.class, Collections::synchronizedSet)),
    SYNCHRONIZED_SORTED_SET(wrapper(SortedSet.class, Collections::synchronizedSortedSet)),
    SYNCHRONIZED_NAVIGABLE_SET(wrapper(NavigableSet.class, Collections::synchronizedNavigableSet)),
    SYNCHRONIZED_MAP(wrapper(Map.class, Collections::synchronizedMap)),
    SYNCHRONIZED_SORTED_MAP(wrapper(SortedMap.class, Collections::synchronizedSortedMap)),
    SYNCHRONIZED_NAVIGABLE_MAP(wrapper(NavigableMap.class, Collections::synchronizedNavigableMap));

    /** How a container is made. */
    public enum Construction {
        /** It is created empty, and then filled. */
        FILLED,
        /** It is built from its parts at once, and can be changed afterwards. */
        BUILT,
        /** It is built from its parts at once, and keeps them. */
        UNCHANGEABLE,
        /** It is built around another container, which whoever made it can still change. */
        WRAPPER,
        /** Only its own serialization methods can rebuild it. */
        SERIAL
    }

    /** Creates an empty container, with room for so many elements. */
    public interface EmptyFactory {
        Object create(@Nullable Object setting, int size);
    }

    /** Builds a container from its parts. */
    public interface Builder {
        Object build(@Nullable Object[] parts);
    }

    private record Recipe(
            Construction style,
            List<Class<?>> classes,
            KeyLookup lookup,
            Function<Object, @Nullable Object> setting,
            @Nullable EmptyFactory empty,
            @Nullable Builder builder) {}

    private static final Class<?> LIST_OF_MANY = List.of().getClass();
    private static final Map<Class<?>, JdkContainer> BY_CLASS = new HashMap<>();

    static {
        for (JdkContainer container : values()) {
            container.recipe.classes.forEach(type -> BY_CLASS.put(type, container));
        }
    }

    private final Recipe recipe;
    private final int fixedBytes;
    private final int bytesEach;

    JdkContainer(Recipe recipe) {
        this(recipe, 0, 0);
    }

    JdkContainer(Recipe recipe, int fixedBytes, int bytesEach) {
        this.recipe = recipe;
        this.fixedBytes = fixedBytes;
        this.bytesEach = bytesEach;
    }

    /** The row of exactly this class, or null if it has none. */
    public static @Nullable JdkContainer of(Class<?> type) {
        return EnumSet.class.isAssignableFrom(type) ? ENUM_SET : BY_CLASS.get(type);
    }

    /** The row of this class or of its nearest superclass that has one. */
    public static @Nullable JdkContainer above(Class<?> type) {
        JdkContainer own = of(type);
        return own != null || type.getSuperclass() == null ? own : above(type.getSuperclass());
    }

    /** Whether the object belongs to {@link #STREAM_LIST}, although its class is that of {@link #LIST_OF}. */
    public static boolean isStreamList(Object object) {
        if (object.getClass() != LIST_OF_MANY) {
            return false;
        }
        if (KnownField.ALLOWS_NULLS.isReadable()) {
            return Boolean.TRUE.equals(KnownField.ALLOWS_NULLS.read(object));
        }
        try {
            return ((List<?>) object).indexOf(null) >= -1;
        } catch (NullPointerException intolerant) {
            return false;
        }
    }

    public Construction style() {
        return recipe.style;
    }

    /** One of the row's classes. */
    public Class<?> type() {
        return recipe.classes.isEmpty() ? LIST_OF_MANY : recipe.classes.get(0);
    }

    public KeyLookup lookup() {
        return recipe.lookup;
    }

    /** The parts, in a new array. A wrapper's part is found without calling it, so Hibernate fetches nothing. */
    public @Nullable Object[] partsOf(Object container) {
        return style() == Construction.WRAPPER
                ? new @Nullable Object[] {Views.backingOf(container)}
                : Parts.of(container);
    }

    /** What is needed to create an empty container like this one, such as a {@code TreeSet}'s comparator. */
    public @Nullable Object settingOf(Object container) {
        return recipe.setting.apply(container);
    }

    /** Only for the style {@link Construction#FILLED}. */
    public EmptyFactory empty() {
        return Objects.requireNonNull(recipe.empty);
    }

    /** Only for the styles that are built. */
    public Builder builder() {
        return Objects.requireNonNull(recipe.builder);
    }

    /** The bytes that no readable field shows. They are zero if its fields show all. */
    public long hiddenBytes(long elements) {
        return elements == 0 ? 0 : fixedBytes + elements * bytesEach;
    }

    private static Recipe filled(
            Class<?> type, KeyLookup lookup, Function<Object, @Nullable Object> setting, EmptyFactory empty) {
        return new Recipe(Construction.FILLED, List.of(type), lookup, setting, empty, null);
    }

    private static Recipe plain(Class<?> type, KeyLookup lookup, IntFunction<Object> empty) {
        return filled(type, lookup, container -> null, (setting, size) -> empty.apply(size));
    }

    private static Recipe sorted(Class<?> type, Function<@Nullable Comparator<Object>, Object> empty) {
        return filled(
                type,
                SORTED,
                sorted ->
                        sorted instanceof SortedSet<?> set ? set.comparator() : ((SortedMap<?, ?>) sorted).comparator(),
                (comparator, size) -> empty.apply((Comparator<Object>) comparator));
    }

    /** An empty set or map has no element to show its enum, so its setting is an empty array of that enum. */
    private static <E extends Enum<E>> Recipe byEnum(Class<?> type, Function<Class<E>, Object> empty) {
        return filled(
                type,
                SORTED,
                container -> Array.newInstance((Class<?>) present(enumOf(container)), 0),
                (array, size) ->
                        empty.apply((Class<E>) present(array).getClass().getComponentType()));
    }

    /** An {@code EnumSet} is serialized as a stand-in, and only that has the enum as a serializable field. */
    private static @Nullable Object enumOf(Object container) {
        if (container instanceof EnumMap<?, ?>) {
            return KnownField.ENUM_OF_MAP.read(container);
        }
        MethodHandle standIn = Objects.requireNonNull(SerialForm.method("writeReplace", EnumSet.class));
        return KnownField.ENUM_OF_SET.read(Calls.unchecked(() -> (Object) standIn.invoke(container)));
    }

    private static Recipe weighed(Class<?> type) {
        return new Recipe(Construction.SERIAL, List.of(type), NONE, container -> null, null, null);
    }

    private static Recipe built(Construction style, KeyLookup lookup, Builder builder, Object... examples) {
        List<Class<?>> classes =
                Stream.of(examples).<Class<?>>map(Object::getClass).toList();
        return new Recipe(style, classes, lookup, container -> null, null, builder);
    }

    private static Recipe fixed(Builder builder, Object... examples) {
        return built(Construction.UNCHANGEABLE, NONE, builder, examples);
    }

    private static <T> Recipe wrapper(Class<T> kind, Function<T, Object> wrap) {
        Object[] examples = Stream.of(new ArrayList<>(), new LinkedList<>(), new TreeSet<>(), new TreeMap<>())
                .filter(kind::isInstance)
                .map(backing -> wrap.apply(kind.cast(backing)))
                .toArray();
        return built(Construction.WRAPPER, NONE, parts -> wrap.apply(kind.cast(present(parts[0]))), examples);
    }

    /** The table that a map of the default size grows to, so that most copies iterate in the original's order. */
    private static int capacity(int size) {
        return Math.max(16, (int) Math.ceil(size / 0.75));
    }

    private static Object mapOf(@Nullable Object[] parts) {
        Map.Entry<?, ?>[] entries = new Map.Entry<?, ?>[parts.length / 2];
        Arrays.setAll(entries, i -> entryAt(parts, 2 * i));
        return Map.ofEntries(entries);
    }

    private static Map.Entry<?, ?> entryAt(@Nullable Object[] parts, int key) {
        return Map.entry(present(parts[key]), present(parts[key + 1]));
    }

    private static Object present(@Nullable Object part) {
        return Objects.requireNonNull(part);
    }
}
