package io.stampede.objects.copy;

import io.stampede.objects.model.Views;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** One object of a value, while a snapshot is being taken. Nodes are compared by identity. */
final class GraphNode {

    private static final @Nullable GraphNode[] NO_LINKS = {};

    final Object original;

    /** Null if the object keeps its identity, or is replaced. */
    final @Nullable ClassCopier copier;

    /** What a {@link CopyRule} gave to make the object's replacement, if any did. */
    final @Nullable Function<@Nullable Object, Object> replacement;

    /** The first node that has this one as a part. Few have any other, so the list is made only for those. */
    private @Nullable GraphNode holder;

    private @Nullable List<GraphNode> otherHolders;

    @Nullable
    Object[] parts = ClassCopier.NO_PARTS;

    /** The node of each part, or null where a part is plainly immutable. */
    @Nullable
    GraphNode[] links = NO_LINKS;

    /** What the master is made from: the original, or a shallow copy that was taken while its lock was held. */
    Object source;

    /** What to synchronize on while reading the object, if it is a synchronized wrapper. */
    final @Nullable Object lock;

    /** Whether a rule forbids to share the object. */
    boolean unshared;

    boolean visited;

    /** Whether each caller needs an object of their own. */
    boolean copied;

    /** The part that a {@link CopyOrder} looks at next, or -1 until it has reached the node. */
    int nextPart = -1;

    /** Whether the order has found that the object can be made directly, and else whether it has taken it up. */
    boolean direct;

    boolean scheduled;

    /** While the order has no step that makes this object, what it must do once it has one. */
    @Nullable
    List<Runnable> waiting;

    /** The object's place among those of a copy, which a {@link CopyOrder} assigns. */
    int index = -1;

    GraphNode(Object original, @Nullable ClassCopier copier, @Nullable Function<@Nullable Object, Object> replacement) {
        this.original = original;
        this.source = original;
        this.copier = copier;
        lock = copier == null ? null : Views.lockOf(original);
        this.replacement = replacement;
    }

    void addHolder(GraphNode node) {
        if (holder == null) {
            holder = node;
        } else {
            otherHolders = otherHolders == null ? new ArrayList<>() : otherHolders;
            otherHolders.add(node);
        }
    }

    /** The first of the nodes that have this one as a part and pass the test, or null if none passes. */
    @Nullable
    GraphNode findHolder(Predicate<GraphNode> test) {
        if (holder == null || test.test(holder)) {
            return holder;
        }
        return otherHolders == null
                ? null
                : otherHolders.stream().filter(test).findFirst().orElse(null);
    }

    /** Notes that each caller needs an object of their own, and returns whether that is news. */
    boolean markCopied() {
        boolean news = !copied;
        copied = true;
        return news;
    }

    /** The node of a part that is copied, or null if the part is shared. */
    @Nullable
    GraphNode copiedPart(int part) {
        GraphNode link = links[part];
        return link != null && link.copied ? link : null;
    }

    /** Whether making this object calls methods of a part that is copied and passes the test. */
    boolean inspects(Predicate<GraphNode> test) {
        for (int i = 0; copier != null && i < links.length; i++) {
            GraphNode part = copiedPart(i);
            if (part != null && copier.inspects(i) && test.test(part)) {
                return true;
            }
        }
        return false;
    }

    /** The seeds, and every node that holds one of the result and passes the test. */
    static Set<GraphNode> withHolders(Collection<GraphNode> seeds, Predicate<GraphNode> test) {
        Set<GraphNode> found = new HashSet<>(seeds);
        climb(seeds, holder -> test.test(holder) && found.add(holder));
        return found;
    }

    /** Shows the function each holder of the seeds, and the holders of those for which it answers true. */
    static void climb(Collection<GraphNode> seeds, Predicate<GraphNode> goesOn) {
        List<GraphNode> found = new ArrayList<>(seeds);
        for (int next = 0; next < found.size(); next++) {
            GraphNode node = found.get(next);
            if (node.holder != null && goesOn.test(node.holder)) {
                found.add(node.holder);
            }
            if (node.otherHolders != null) {
                node.otherHolders.stream().filter(goesOn).forEach(found::add);
            }
        }
    }
}
