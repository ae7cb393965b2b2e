package io.stampede.copy;

import java.util.ArrayList;
import java.util.function.Function;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import java.util.Set;
import org.springframework.aop.framework.AdvisedSupport;
import org.springframework.aop.target.SingletonTargetSource;

/**
 * Finds the object behind one of Spring's proxies, such as the row behind an interface projection. Most of a proxy is
 * interceptors, converters and caches, which need no copy. Only the few objects that lead to its target do.
 */
final class ProxyTarget {

    /** An interceptor reaches its target within this many references from the proxy. */
    private static final int MAX_DEPTH = 12;

    private final Map<Object, Node> nodes = new IdentityHashMap<>();
    private @Nullable Object target;

    /** Searches the proxy by its fields, because an opaque proxy has no method that tells its target. */
    ProxyTarget(Object proxy, Function<Object, @Nullable ClassCopier> copiers) {
        List<Node> level = List.of(new Node(proxy, copiers.apply(proxy), null));
        nodes.put(proxy, level.get(0));
        for (int depth = 0; depth < MAX_DEPTH; depth++) {
            List<Node> next = new ArrayList<>();
            for (Node node : level) {
                if (target == null && node.original instanceof AdvisedSupport advised) {
                    if (!(advised.getTargetSource() instanceof SingletonTargetSource source)) {
                        return;
                    }
                    target = source.getTarget();
                }
                if (node.copier != null && node.original != target) {
                    addParts(node, node.copier.parts(node.original), copiers, next);
                }
            }
            level = next;
        }
    }

    /** The target, or null if the proxy has no fixed one, as that of a scoped bean or of an HTTP interface has not. */
    @Nullable Object get() {
        return target;
    }

    /** The objects that do not lead to the target, but are held by one that does. */
    List<Object> unrelatedParts() {
        Node end = nodes.get(target);
        Set<Node> leading = Node.withHolders(end == null ? List.of() : List.of(end), holder -> true);
        return nodes.values().stream()
                .filter(node -> !leading.contains(node) && node.holders.stream().anyMatch(leading::contains))
                .map(node -> node.original)
                .toList();
    }

    private void addParts(Node holder, @Nullable Object[] parts, Function<Object, @Nullable ClassCopier> copiers, List<Node> added) {
        for (Object part : parts) {
            if (part != null) {
                Node node = nodes.get(part);
                if (node == null) {
                    node = new Node(part, copiers.apply(part), null);
                    nodes.put(part, node);
                    added.add(node);
                }
                node.holders.add(holder);
            }
        }
    }
}
