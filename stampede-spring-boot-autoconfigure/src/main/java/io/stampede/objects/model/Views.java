package io.stampede.objects.model;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.Spliterator;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import org.springframework.util.LinkedCaseInsensitiveMap;
import org.springframework.util.ReflectionUtils;

/**
 * Looks into wrappers and views. A view such as {@code subList} or {@code keySet} cannot exist without its source, nor a
 * Hibernate collection without its session. It comes back as its <em>stand-in</em>, the most similar plain container.
 */
public final class Views {

    private static final Pattern LIBRARY_VIEWS = Pattern.compile(
            "org\\.springframework\\.util\\.LinkedCaseInsensitiveMap\\$.*"
                    + "|kotlin\\.(collections\\.(builders\\.(MapBuilder|SetBuilder|ListBuilder\\$)|ArraysKt)|enums\\.).*");

    /** The first that fits a view is its stand-in. */
    private static final List<Map.Entry<Class<?>, JdkContainer>> STAND_INS = List.of(
            Map.entry(SortedSet.class, JdkContainer.TREE_SET),
            Map.entry(Set.class, JdkContainer.LINKED_SET),
            Map.entry(Collection.class, JdkContainer.ARRAY_LIST),
            Map.entry(SortedMap.class, JdkContainer.TREE_MAP),
            Map.entry(Map.class, JdkContainer.LINKED_MAP),
            Map.entry(Map.Entry.class, JdkContainer.ENTRY));

    private static final List<KnownField> BACKING_FIELDS = List.of(
            KnownField.UNMODIFIABLE_COLLECTION,
            KnownField.UNMODIFIABLE_MAP,
            KnownField.SYNCHRONIZED_COLLECTION,
            KnownField.SYNCHRONIZED_MAP,
            KnownField.CHECKED_COLLECTION,
            KnownField.CHECKED_MAP,
            KnownField.MAP_OF_SET);

    private static final ClassValue<Function<Object, @Nullable Object>> BACKING = ClassInfo.perClass(Views::backing);

    /** So many of a view's keys are tried in another case, to see whether it ignores case. */
    private static final int TRIED_KEYS = 8;

    /** The entries of a sorted map do not show its comparator. Only the class of their own tells that it has none. */
    private static final Class<?> NATURAL_ORDER_OF_ENTRIES = orderOf(new TreeMap<>().entrySet());

    private static final Class<?> SYNCHRONIZED_MAP = JdkContainer.SYNCHRONIZED_MAP.type();
    private static final Class<?> SYNCHRONIZED_COLLECTION = JdkContainer.SYNCHRONIZED_COLLECTION.type();

    private Views() {}

    /** The container behind a wrapper, or null if this is no wrapper. No method of that container is called. */
    public static @Nullable Object backingOf(Object wrapper) {
        return BACKING.get(wrapper.getClass()).apply(wrapper);
    }

    private static Function<Object, @Nullable Object> backing(Class<?> type) {
        for (KnownField field : BACKING_FIELDS) {
            if (field.isDeclaredBy(type)) {
                return field::read;
            }
        }
        if (type.getName().equals("java.util.ReverseOrderListView")) {
            // Since JDK 21, List.reversed() returns this view. Reversing the view returns the original list.
            Method reversed = ClassUtils.getMethod(List.class, "reversed");
            return view -> ReflectionUtils.invokeMethod(reversed, view);
        }
        return type.getSuperclass() == null ? plain -> null : backing(type.getSuperclass());
    }

    /** What to synchronize on while reading the container behind a synchronized wrapper. Null for any other object. */
    public static @Nullable Object lockOf(Object object) {
        if (SYNCHRONIZED_MAP.isInstance(object)) {
            return KnownField.LOCK_OF_MAP.read(object);
        }
        return SYNCHRONIZED_COLLECTION.isInstance(object) ? KnownField.LOCK_OF_COLLECTION.read(object) : null;
    }

    /** Null if the class is no view, or a caller could cast it to a type that its stand-in would lack. */
    public static @Nullable JdkContainer standInFor(Class<?> type) {
        boolean nameable =
                Modifier.isPublic(type.getModifiers()) && type.getModule().isExported(type.getPackageName());
        boolean view = (ClassInfo.isClosed(type) && !nameable)
                || LIBRARY_VIEWS.matcher(type.getName()).matches()
                || LazyObjects.isCollection(type);
        JdkContainer inherited = JdkContainer.above(type);
        Stream<JdkContainer> candidates = inherited != null && inherited.style() == JdkContainer.Construction.WRAPPER
                ? Stream.of(inherited)
                : STAND_INS.stream()
                        .filter(entry -> entry.getKey().isAssignableFrom(type))
                        .map(Map.Entry::getValue);
        return candidates
                .findFirst()
                .filter(standIn -> view
                        && Supertypes.of(type)
                                .filter(each ->
                                        each.isInterface() && each.getName().startsWith("java.util."))
                                .allMatch(each -> each.isAssignableFrom(standIn.type())))
                .orElse(null);
    }

    /** Whether a view finds the same keys as this stand-in would. One over a case-insensitive map does not. */
    public static boolean findsKeysLike(JdkContainer standIn, Object view) {
        return standIn.lookup() != KeyLookup.HASHED || view.getClass() == standIn.type() || comparesByEquals(view);
    }

    private static boolean comparesByEquals(Object table) {
        Object backing = backingOf(table);
        if (backing != null) {
            return comparesByEquals(backing);
        }
        Class<?> source = table.getClass().getNestHost();
        if (table instanceof SortedSet<?>
                || table instanceof SortedMap<?, ?>
                || source == IdentityHashMap.class
                || source == LinkedCaseInsensitiveMap.class) {
            return false;
        }
        if (SortedMap.class.isAssignableFrom(source)) {
            return orderOf((Collection<?>) table) == NATURAL_ORDER_OF_ENTRIES;
        }
        return JdkContainer.of(table.getClass()) != null
                || (standInFor(table.getClass()) != null && heedsCase(Parts.keysOf(table)));
    }

    private static Class<?> orderOf(Collection<?> entries) {
        Spliterator<?> order = entries.spliterator();
        Comparator<?> comparator = order.hasCharacteristics(Spliterator.SORTED) ? order.getComparator() : null;
        return comparator == null ? Void.class : comparator.getClass();
    }

    /** The keys of any {@code AbstractMap} have one class, which does not tell whose keys they are. */
    private static boolean heedsCase(Collection<?> keys) {
        List<@Nullable Object> all = Arrays.asList(Parts.of(keys));
        return all.stream()
                .flatMap(key -> key instanceof String text
                        ? Stream.of(text.toUpperCase(Locale.ROOT), text.toLowerCase(Locale.ROOT))
                                .filter(other -> !other.equals(text))
                        : Stream.empty())
                .limit(TRIED_KEYS)
                .allMatch(other -> !keys.contains(other) || all.contains(other));
    }
}
