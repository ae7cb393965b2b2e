package io.stampede.monitor.fleet;

import io.stampede.Mode;
import io.stampede.monitor.fleet.Merged.Rule;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;

/**
 * Merges the reports of several nodes, field by field. A component of a report needs a {@link Merged} rule only if these
 * defaults do not suit it:
 *
 * <ul>
 *   <li>Numbers are added up, except that a field whose name ends in {@code Millis} takes the largest.
 *   <li>A flag is set if any node sets it, and a text is the first node's.
 *   <li>Lists of numbers are time series that end now, and are merged point by point.
 *   <li>Other lists are joined, without repeats.
 * </ul>
 *
 * The defaults also apply to a field that only another release has. If such a field holds an object, it is left out,
 * because its figures may need rules that this release does not know.
 */
public final class Merge {

    private Merge() {}

    /**
     * Joins the nodes' reports into one.
     *
     * @param type the record from which the reports were made
     */
    public static Tree of(Class<? extends Record> type, List<Tree> reports) {
        return new Tree(fields(type, reports, false));
    }

    /** @param sharedAbove whether the nodes share, through Redis, the cache or upstream that these are part of */
    private static Map<String, Object> fields(Class<?> type, List<Tree> trees, boolean sharedAbove) {
        List<String> times = namesWith(Rule.LATEST, type);
        if (!times.isEmpty()) {
            return Collections.max(trees, Comparator.comparing(tree -> tree.text(times.get(0))))
                    .fields();
        }
        boolean shared = sharedAbove
                || namesWith(Rule.SHARED, type).stream()
                        .anyMatch(name -> trees.stream().anyMatch(tree -> isShared(tree, name)));
        List<String> units = namesWith(Rule.UNIT, type);
        Map<String, List<Object>> values = new LinkedHashMap<>();
        for (Tree tree : trees) {
            if (units.stream()
                    .allMatch(unit -> tree.number(unit) == trees.get(0).number(unit))) {
                tree.fields().forEach((name, value) -> add(values, name, value));
            }
        }
        Map<String, Object> merged = new LinkedHashMap<>();
        values.forEach((name, each) -> {
            RecordComponent component = Tree.componentsOf(type).get(name);
            if (component != null || !(each.get(0) instanceof Map)) {
                merged.put(name, field(ruleOf(name, component), contentOf(component), each, shared));
            }
        });
        return merged;
    }

    private static <K, V> void add(Map<K, List<V>> lists, K key, V value) {
        lists.computeIfAbsent(key, unused -> new ArrayList<>()).add(value);
    }

    private static boolean isShared(Tree tree, String name) {
        String mode = tree.text(name);
        return tree.flag(name) || !(mode.isEmpty() || mode.equals(Mode.LOCAL.name()));
    }

    private static List<String> namesWith(Rule rule, Class<?> type) {
        return Tree.componentsOf(type).values().stream()
                .filter(component -> ruleOf(component.getName(), component) == rule)
                .map(RecordComponent::getName)
                .toList();
    }

    private static Rule ruleOf(String name, @Nullable RecordComponent component) {
        Merged merged = component == null ? null : component.getAnnotation(Merged.class);
        if (merged != null) {
            return merged.value();
        }
        return name.endsWith("Millis") ? Rule.MAX : Rule.SUM;
    }

    /** The component's type or, for a list, that of its items. */
    private static Class<?> contentOf(@Nullable RecordComponent component) {
        if (component == null) {
            return Object.class;
        }
        return component.getType() == List.class
                ? ResolvableType.forType(component.getGenericType())
                        .getGeneric()
                        .toClass()
                : component.getType();
    }

    private static Object field(Rule rule, Class<?> type, List<Object> values, boolean shared) {
        Object first = values.get(0);
        if (rule == Rule.FIRST || rule == Rule.UNIT || first instanceof String) {
            return first;
        }
        if (first instanceof Boolean) {
            return values.contains(true);
        }
        if (first instanceof Number) {
            return number(rule, values, shared);
        }
        if (first instanceof Map) {
            return fields(type, values.stream().map(Tree::from).toList(), shared);
        }
        List<List<?>> lists = new ArrayList<>();
        values.forEach(value -> lists.add(value instanceof List<?> list ? list : List.of()));
        return lists.stream().flatMap(List::stream).anyMatch(Number.class::isInstance)
                ? series(rule, lists, shared)
                : items(type, lists.stream().<Object>flatMap(List::stream).toList(), shared);
    }

    private static Object number(Rule rule, List<?> values, boolean shared) {
        DoubleStream figures =
                values.stream().filter(Number.class::isInstance).mapToDouble(value -> ((Number) value).doubleValue());
        double result = switch (rule) {
            case MEAN -> figures.filter(figure -> figure != 0).average().orElse(0);
            case MAX -> figures.max().orElse(0);
            case SUM_UNLESS_SHARED -> shared ? figures.max().orElse(0) : figures.sum();
            case AGE, TIME_LEFT -> (shared == (rule == Rule.AGE) ? figures.min() : figures.max()).orElse(0);
            default -> figures.sum();
        };
        if (values.stream().anyMatch(Double.class::isInstance)) {
            return Math.round(result * 1e3) / 1e3;
        }
        return Math.round(result);
    }

    /** A node that has started lately has a shorter series, so they are lined up at their ends. */
    private static List<Object> series(Rule rule, List<List<?>> lists, boolean shared) {
        int length = lists.stream().mapToInt(List::size).max().orElse(0);
        return IntStream.iterate(length, back -> back > 0, back -> back - 1)
                .mapToObj(back -> number(
                        rule,
                        lists.stream()
                                .filter(list -> list.size() >= back)
                                .map(list -> list.get(list.size() - back))
                                .toList(),
                        shared))
                .toList();
    }

    private static List<?> items(Class<?> type, List<Object> items, boolean shared) {
        List<String> identity = namesWith(Rule.IDENTITY, type);
        if (identity.isEmpty()) {
            return items.stream().distinct().toList();
        }
        Map<List<String>, List<Tree>> alike = new LinkedHashMap<>();
        for (Object item : items) {
            Tree tree = Tree.from(item);
            add(
                    alike,
                    identity.stream()
                            .map(name -> partOfIdentity(type, tree, name))
                            .toList(),
                    tree);
        }
        return alike.values().stream().map(same -> fields(type, same, shared)).toList();
    }

    private static String partOfIdentity(Class<?> type, Tree tree, String name) {
        Merged merged =
                Objects.requireNonNull(Tree.componentsOf(type).get(name)).getAnnotation(Merged.class);
        return tree.tree(merged.unless()).fields().isEmpty() ? tree.text(name) : "";
    }
}
