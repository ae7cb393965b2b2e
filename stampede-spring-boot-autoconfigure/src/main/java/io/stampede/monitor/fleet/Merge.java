package io.stampede.monitor.fleet;

import static java.util.Map.entry;

import io.stampede.Mode;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Merges the reports of several nodes, field by field. A new field needs no code here if these defaults suit it:
 *
 * <ul>
 *   <li>Numbers are added up, except that a field whose name ends in {@code Millis} takes the largest.
 *   <li>A flag is set if any node sets it, and a text is the first node's.
 *   <li>Lists of numbers are time series that end now, and are merged point by point.
 *   <li>Other lists are joined. Their items are merged if they have the same {@code name}, {@code key} or {@code title}.
 * </ul>
 *
 * Any other field needs a line in {@link #RULES}.
 */
public final class Merge {

    private enum Rule {
        SUM,
        MAX,
        /** The mean of the nodes that have a figure other than 0. */
        MEAN,
        /** The first node's, whole. */
        FIRST,
        /** Each node has its own in {@code LOCAL}, so they add up. Through Redis they all describe the same thing. */
        SUM_UNLESS_SHARED,
        /** The oldest value counts in {@code LOCAL}. Through Redis, a node has an old one only until its next read. */
        AGE,
        TIME_LEFT,
        /** The one with the latest {@code time}, whole. */
        LATEST
    }

    /** By a field's name, or by {@code <parent>.<name>}, which comes first. */
    private static final Map<String, Rule> RULES = Map.ofEntries(
            entry("node", Rule.FIRST),
            entry("redis", Rule.FIRST),
            entry("settings", Rule.FIRST),
            entry("figures", Rule.FIRST),
            entry("exampleKeys", Rule.FIRST),
            entry("stepSeconds", Rule.FIRST),
            entry("secondsAgo", Rule.MAX),
            entry("lastFailure", Rule.LATEST),
            entry("deltaMillis", Rule.MEAN),
            entry("ageMillis", Rule.AGE),
            entry("expiresInMillis", Rule.TIME_LEFT),
            entry("entries", Rule.SUM_UNLESS_SHARED),
            entry("concurrency", Rule.SUM_UNLESS_SHARED),
            entry("queue", Rule.FIRST),
            entry("limit", Rule.SUM_UNLESS_SHARED),
            entry("due.loads", Rule.SUM_UNLESS_SHARED),
            entry("due.capacity", Rule.SUM_UNLESS_SHARED));

    private Merge() {}

    public static Tree of(List<Tree> reports) {
        return new Tree(fields("", reports, false));
    }

    /** @param sharedAbove whether the nodes share, through Redis, the cache or upstream that these are part of */
    private static Map<String, Object> fields(String parent, List<Tree> trees, boolean sharedAbove) {
        boolean shared = sharedAbove || trees.stream().anyMatch(Merge::isShared);
        Map<String, List<Object>> values = new LinkedHashMap<>();
        trees.stream()
                // Forecasts in steps of different lengths cannot be merged.
                .filter(tree -> tree.number("stepSeconds") == trees.get(0).number("stepSeconds"))
                .forEach(tree -> tree.fields()
                        .forEach((name, value) -> values.computeIfAbsent(name, unused -> new ArrayList<>())
                                .add(value)));
        Map<String, Object> merged = new LinkedHashMap<>();
        values.forEach((name, each) -> merged.put(name, field(name, ruleOf(parent, name), each, shared)));
        return merged;
    }

    private static boolean isShared(Tree tree) {
        return tree.flag("shared") || (tree.has("mode") && !tree.text("mode").equals(Mode.LOCAL.name()));
    }

    private static Rule ruleOf(String parent, String name) {
        return RULES.getOrDefault(
                parent + "." + name, RULES.getOrDefault(name, name.endsWith("Millis") ? Rule.MAX : Rule.SUM));
    }

    private static Object field(String name, Rule rule, List<Object> values, boolean shared) {
        Object first = values.get(0);
        if (rule == Rule.FIRST || first instanceof String) {
            return first;
        }
        if (rule == Rule.LATEST) {
            return values.stream()
                    .max(Comparator.comparing(value -> Tree.from(value).text("time")))
                    .orElse(first);
        }
        if (first instanceof Boolean) {
            return values.contains(true);
        }
        if (first instanceof Number) {
            return number(rule, values, shared);
        }
        if (first instanceof Map) {
            return fields(name, values.stream().map(Tree::from).toList(), shared);
        }
        List<List<?>> lists = new ArrayList<>();
        values.forEach(value -> lists.add(value instanceof List<?> list ? list : List.of()));
        return lists.stream().flatMap(List::stream).anyMatch(Number.class::isInstance)
                ? series(rule, lists, shared)
                : items(name, lists, shared);
    }

    private static Object number(Rule rule, List<?> values, boolean shared) {
        DoubleStream figures =
                values.stream().filter(Number.class::isInstance).mapToDouble(value -> ((Number) value).doubleValue());
        double result = switch (rule) {
            case MEAN -> figures.filter(figure -> figure != 0).average().orElse(0);
            case MAX -> figures.max().orElse(0);
            case SUM_UNLESS_SHARED -> shared ? figures.max().orElse(0) : figures.sum();
            case AGE, TIME_LEFT -> (shared == (rule == Rule.AGE) ? figures.min() : figures.max()).orElse(0);
            case SUM, FIRST, LATEST -> figures.sum();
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

    private static List<Object> items(String name, List<List<?>> lists, boolean shared) {
        Map<Object, List<Object>> alike = new LinkedHashMap<>();
        lists.forEach(list -> list.forEach(item -> alike.computeIfAbsent(identity(item), unused -> new ArrayList<>())
                .add(item)));
        return alike.entrySet().stream()
                .map(same ->
                        same.getKey() instanceof Map ? same.getKey() : field(name, Rule.SUM, same.getValue(), shared))
                .toList();
    }

    /**
     * What makes two items of a list the same. The message of advice differs with each node's figures. Where it has no
     * figures, one code can stand for several places in the code, which only the message tells apart.
     */
    private static Object identity(Object item) {
        Tree tree = Tree.from(item);
        if (tree.has("code")) {
            boolean measured = !tree.tree("figures").fields().isEmpty();
            return List.of(tree.text("code"), tree.text("property"), measured ? "" : tree.text("message"));
        }
        return Stream.of("name", "key", "title")
                .filter(tree::has)
                .<Object>map(tree::text)
                .findFirst()
                .orElse(item);
    }
}
