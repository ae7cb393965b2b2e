package io.stampede.objects.copy;

import io.stampede.objects.model.Constants;
import io.stampede.objects.model.JdkContainer;
import io.stampede.objects.model.Parts;
import io.stampede.objects.model.Sharing;
import java.util.Collection;
import java.util.Date;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/**
 * Makes one copy when the snapshot is taken, and checks what the application's own code can get wrong in it: a record's
 * constructor may change its components, and a hash table may not find its copied keys. A value that fails here is
 * refused, so that no caller ever gets a wrong copy.
 */
final class TrialCopy {

    /** How deep to compare objects that a record's constructor made by itself. */
    private static final int MAX_DEPTH = 16;

    private static final Class<?> SINGLETON_MAP = JdkContainer.SINGLETON_MAP.type();

    private final Graph graph;
    private final List<GraphNode> nodes;
    private final ClassCopiers copiers;
    private final @Nullable Object[] made;

    /** The original of each copy. It is filled when it is first needed. */
    private final IdentityHashMap<Object, Object> originals = new IdentityHashMap<>(0);

    TrialCopy(Graph graph, List<GraphNode> nodes, CopyPlan plan, ClassCopiers copiers) {
        this.graph = graph;
        this.nodes = nodes;
        this.copiers = copiers;
        // A rule's function must run only for a caller, so the originals stand in for their replacements.
        made = new Object[nodes.size()];
        for (GraphNode node : nodes) {
            made[node.index] = node.replacement == null ? null : node.original;
        }
        plan.run(made);
    }

    static boolean isNeeded(List<GraphNode> nodes) {
        return nodes.stream().anyMatch(TrialCopy::isNeeded);
    }

    /** Whether copying runs any code but the copier's own, or could replace a map's key. */
    private static boolean isNeeded(GraphNode node) {
        return node.copier instanceof ConstructorCopier
                || node.copier instanceof SerialCopier
                || node.inspects(part -> true)
                || isLibraryTable(node)
                || node.original.getClass() == SINGLETON_MAP;
    }

    private static boolean isLibraryTable(GraphNode node) {
        return node.copier instanceof FieldCopier fields && fields.isTable();
    }

    /**
     * The maps and sets that were copied field by field, such as Guava's, and have a key whose copy has another hash
     * code. Such a table would look for that key in the wrong place.
     */
    List<Object> tablesWithMovedKeys() {
        return nodes.stream()
                .filter(TrialCopy::isLibraryTable)
                .filter(table -> Parts.keysOf(copyOf(table)).stream().anyMatch(key -> {
                    Object original = key == null ? null : originalOf(key);
                    return original != null && original.hashCode() != key.hashCode();
                }))
                .map(table -> table.original)
                .toList();
    }

    /** What is wrong with the copy, or null if nothing is. */
    @Nullable
    String fault() {
        for (GraphNode node : nodes) {
            if (node.copier == null || !isNeeded(node)) {
                continue;
            }
            String type = node.original.getClass().getName();
            if (node.original instanceof Record && !allAlike(node.parts, node.copier.parts(copyOf(node)), 0)) {
                return "The constructor of the record " + type + " changes its components, so a copy would differ.";
            }
            if (isTable(node.original) && !findsItsKeys(node)) {
                return "A copy of its " + type + " does not find its own keys.";
            }
            // A set is let through, because most that hold objects without equals are only iterated.
            List<Object> lost =
                    node.original instanceof Map<?, ?> ? Constants.lostKeys(copyOf(node), this::originalOf) : List.of();
            if (!lost.isEmpty()) {
                return "Its " + type + " has a mutable "
                        + lost.get(0).getClass().getName() + " as a key, which a copy"
                        + " would not find. Use a key that is immutable or has an equals method.";
            }
        }
        return null;
    }

    private @Nullable Object originalOf(Object copy) {
        if (Sharing.isPlainValue(copy.getClass())) {
            return null;
        }
        if (originals.isEmpty()) {
            nodes.forEach(node -> originals.put(copyOf(node), node.original));
        }
        return originals.get(copy);
    }

    private boolean findsItsKeys(GraphNode node) {
        Collection<?> keys = Parts.keysOf(copyOf(node));
        // A table whose keys were changed after they were added may be broken already. Its copy is then no worse.
        return (keys.size() == Parts.keysOf(node.original).size() && Parts.findsItsKeys(copyOf(node)))
                || !Parts.findsItsKeys(node.original);
    }

    private boolean allAlike(@Nullable Object[] originals, @Nullable Object[] copies, int depth) {
        boolean alike = originals.length == copies.length;
        for (int i = 0; alike && i < copies.length; i++) {
            alike = alike(originals[i], copies[i], depth);
        }
        return alike;
    }

    /** Compares by content, since a constructor may make a defensive copy of something that has no {@code equals}. */
    private boolean alike(@Nullable Object part, @Nullable Object copy, int depth) {
        if (part == null || part == copy || Sharing.isPlainValue(part.getClass())) {
            return Objects.equals(part, copy);
        }
        GraphNode node = graph.nodeOf(part);
        Object original = node == null ? part : node.original;
        if (original == copy || copy == null) {
            return original == copy;
        }
        boolean ours = node != null && node.index >= 0 && made[node.index] == copy;
        if ((ours && depth > 0) || depth > MAX_DEPTH) {
            return true;
        }
        ClassCopier copier = Sharing.of(copy.getClass()) == Sharing.DATA ? copiers.of(copy) : null;
        if (copier instanceof FieldCopier plain && original.getClass() == copy.getClass()) {
            return plain.fields().stream()
                    .allMatch(field -> alike(
                            ReflectionUtils.getField(field, original),
                            ReflectionUtils.getField(field, copy),
                            depth + 1));
        }
        if (original instanceof Map<?, ?> map && copy instanceof Map<?, ?> other) {
            return map.size() == other.size()
                    && map.entrySet().stream()
                            .allMatch(entry -> !graph.shares(entry.getKey())
                                    || alike(entry.getValue(), other.get(entry.getKey()), depth + 1));
        }
        if (original instanceof Set<?> set && copy instanceof Set<?> other) {
            return set.size() == other.size()
                    && set.stream().filter(graph::shares).allMatch(other::contains);
        }
        if (original instanceof Collection<?> elements && copy instanceof Collection<?> other) {
            return allAlike(elements.toArray(), other.toArray(), depth + 1);
        }
        if (copier == null || original.getClass() != copy.getClass() || copier.parts(copy).length == 0) {
            return Objects.deepEquals(original, copy)
                    || (ours && !copy.getClass().isArray() && !(copy instanceof Date));
        }
        return (ours && !copy.getClass().isArray()) || allAlike(copier.parts(original), copier.parts(copy), depth + 1);
    }

    private Object copyOf(GraphNode node) {
        return Objects.requireNonNull(made[node.index]);
    }

    private static boolean isTable(Object object) {
        return object instanceof Map<?, ?> || object instanceof Set<?>;
    }
}
