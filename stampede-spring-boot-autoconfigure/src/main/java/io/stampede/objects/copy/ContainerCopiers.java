package io.stampede.objects.copy;

import static io.stampede.objects.copy.BuiltCopier.Trait.INSPECTS_ALL;
import static io.stampede.objects.copy.BuiltCopier.Trait.INSPECTS_KEYS;
import static io.stampede.objects.copy.BuiltCopier.Trait.UNCHANGEABLE;

import io.stampede.objects.model.JdkContainer;
import io.stampede.objects.model.KeyLookup;
import io.stampede.objects.model.Parts;
import io.stampede.objects.model.Views;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Copiers for arrays, and for the rows of {@link JdkContainer} that need none of their serialization methods. */
@SuppressWarnings("unchecked") // elements are erased
final class ContainerCopiers {

    static final ClassCopier ARRAY = new ArrayCopier();
    private static final Class<?> IMMUTABLE_SUB_LIST =
            List.of(1, 2).subList(0, 1).getClass();

    private ContainerCopiers() {}

    /** Null if the container's serialization methods must copy it. Those also keep a comparator or a capacity. */
    static @Nullable ClassCopier of(JdkContainer container) {
        return switch (container) {
            case ARRAY_LIST -> new ArrayListCopier();
            case HASH_SET, LINKED_SET, HASH_MAP, CONCURRENT_MAP, WEAK_MAP, REFERENCE_MAP ->
                new TableCopier(container, null);
            case LINKED_MAP, CASE_INSENSITIVE_MAP -> bySetting(container);
            case LIST_OF -> {
                ClassCopier tolerant = built(JdkContainer.STREAM_LIST);
                ClassCopier strict = built(container);
                yield choosing(list -> JdkContainer.isStreamList(list) ? tolerant : strict);
            }
            case FUTURE -> {
                // Callers would share whatever a pending future completes with.
                ClassCopier completed = built(container);
                yield choosing(future -> Parts.hasResult((CompletableFuture<?>) future) ? completed : null);
            }
            default ->
                container.style() == JdkContainer.Construction.UNCHANGEABLE
                                || container.style() == JdkContainer.Construction.WRAPPER
                        ? built(container)
                        : null;
        };
    }

    /** Copies a view as its {@linkplain Views stand-in}. This is null if the class has none. */
    static @Nullable ClassCopier ofView(Class<?> type) {
        JdkContainer standIn = type == IMMUTABLE_SUB_LIST ? JdkContainer.STREAM_LIST : Views.standInFor(type);
        if (standIn == JdkContainer.TREE_SET) {
            return new BuiltCopier(
                    set -> new @Nullable Object[] {((SortedSet<?>) set).comparator(), Parts.of(set)},
                    parts -> {
                        Set<Object> set = new TreeSet<>((Comparator<Object>) parts[0]);
                        Collections.addAll(set, (Object[]) Objects.requireNonNull(parts[1]));
                        return set;
                    },
                    INSPECTS_ALL);
        }
        if (standIn == null) {
            return null;
        }
        ClassCopier copier = standIn == JdkContainer.ENTRY ? built(standIn) : of(standIn);
        return choosing(view -> Views.findsKeysLike(standIn, view) ? copier : null);
    }

    private static ClassCopier built(JdkContainer container) {
        List<BuiltCopier.Trait> traits = new ArrayList<>();
        if (container.style() == JdkContainer.Construction.UNCHANGEABLE) {
            traits.add(UNCHANGEABLE);
        }
        if (container.lookup() != KeyLookup.NONE) {
            traits.add(Map.class.isAssignableFrom(container.type()) ? INSPECTS_KEYS : INSPECTS_ALL);
        }
        return new BuiltCopier(container::partsOf, container.builder(), traits.toArray(BuiltCopier.Trait[]::new));
    }

    /** For a map whose setting is immutable and has few values, such as a locale. */
    private static ClassCopier bySetting(JdkContainer container) {
        Map<Object, ClassCopier> copiers = new ConcurrentHashMap<>();
        return choosing(map -> copiers.computeIfAbsent(
                Objects.requireNonNull(container.settingOf(map)), setting -> new TableCopier(container, setting)));
    }

    /** Copies nothing itself, but picks the copier for each object. */
    private static ClassCopier choosing(Function<Object, @Nullable ClassCopier> choice) {
        return new BuiltCopier(original -> ClassCopier.NO_PARTS, parts -> parts) {
            @Override
            @Nullable
            ClassCopier forObject(Object original) {
                ClassCopier chosen = choice.apply(original);
                return chosen == null ? null : chosen.forObject(original);
            }
        };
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
            return Parts.of(original);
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

    /** Copies a hash set or a hash map. */
    private static final class TableCopier extends ClassCopier.Fillable {

        private final JdkContainer.EmptyFactory empty;
        private final @Nullable Object setting;
        private final boolean isMap;

        TableCopier(JdkContainer container, @Nullable Object setting) {
            empty = container.empty();
            isMap = Map.class.isAssignableFrom(container.type());
            this.setting = setting;
        }

        @Override
        @Nullable
        Object[] parts(Object original) {
            return Parts.of(original);
        }

        @Override
        boolean inspects(int part) {
            return !isMap || part % 2 == 0;
        }

        @Override
        Object allocate(Object master) {
            return empty.create(setting, ((Object[]) master).length / (isMap ? 2 : 1));
        }

        @Override
        void fill(Object target, Object master, @Nullable Object[] made, int[] links, int at) {
            Object[] shared = (Object[]) master;
            if (isMap) {
                Map<@Nullable Object, @Nullable Object> map = (Map<@Nullable Object, @Nullable Object>) target;
                for (int i = 0; i < shared.length; i += 2) {
                    map.put(part(i, shared[i], made, links, at), part(i + 1, shared[i + 1], made, links, at));
                }
            } else {
                Set<@Nullable Object> set = (Set<@Nullable Object>) target;
                for (int i = 0; i < shared.length; i++) {
                    set.add(part(i, shared[i], made, links, at));
                }
            }
        }
    }
}
