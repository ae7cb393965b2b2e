package io.stampede.objects.copy;

import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.aopalliance.aop.Advice;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AdvisedSupport;
import org.springframework.aop.target.SingletonTargetSource;

/**
 * Finds the object behind one of Spring's proxies, such as the row behind an interface projection. Most of a proxy is
 * interceptors, converters and caches, which need no copy. Only the few objects that lead to its target do.
 */
final class ProxyTarget {

    /** An interceptor reaches its target within this many references from the proxy. */
    private static final int MAX_DEPTH = 12;

    private final IdentityHashMap<Object, GraphNode> nodes = new IdentityHashMap<>();
    private final Predicate<Object> isData;
    private final ClassCopiers copiers;
    private @Nullable Object target;

    /** Searches the proxy by its fields, because an opaque proxy has no method that tells its target. */
    ProxyTarget(Object proxy, Predicate<Object> isData, ClassCopiers copiers) {
        this.isData = isData;
        this.copiers = copiers;
        List<GraphNode> level = List.of(new GraphNode(proxy, copiers.of(proxy), null));
        nodes.put(proxy, level.get(0));
        for (int depth = 0; depth < MAX_DEPTH; depth++) {
            List<GraphNode> next = new ArrayList<>();
            for (GraphNode node : level) {
                if (target == null && node.original instanceof AdvisedSupport advised) {
                    if (!(advised.getTargetSource() instanceof SingletonTargetSource source)) {
                        return;
                    }
                    target = source.getTarget();
                }
                if (node.copier != null && node.original != target) {
                    addParts(node, node.copier.parts(node.original), next);
                }
            }
            level = next;
        }
    }

    /** The target, or null if the proxy has no fixed one, as that of a scoped bean or of an HTTP interface has not. */
    @Nullable
    Object get() {
        return target;
    }

    /** The nodes of the objects that lead to the target, and nodes without a copier for what else those hold. */
    List<GraphNode> parts() {
        GraphNode end = nodes.get(target);
        Set<GraphNode> leading = GraphNode.withHolders(end == null ? List.of() : List.of(end), holder -> true);
        return nodes.values().stream()
                .filter(node -> node != end && node.findHolder(leading::contains) != null)
                .map(node -> new GraphNode(node.original, leading.contains(node) ? node.copier : null, null))
                .toList();
    }

    private @Nullable ClassCopier copierOf(Object part) {
        return isData.test(part) || part instanceof AdvisedSupport || part instanceof Advice ? copiers.of(part) : null;
    }

    private void addParts(GraphNode holder, @Nullable Object[] parts, List<GraphNode> added) {
        for (Object part : parts) {
            if (part != null) {
                GraphNode node = nodes.get(part);
                if (node == null) {
                    node = new GraphNode(part, copierOf(part), null);
                    nodes.put(part, node);
                    added.add(node);
                }
                node.addHolder(holder);
            }
        }
    }
}
