package io.stampede.objects.copy;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Puts the making of a copy in order. Most objects are simply made after their parts. That is impossible for an object
 * that leads to a cycle, and unwanted for one that leads to a {@linkplain CopyRule#replacement replacement}. Those are
 * <em>deferred</em>, and are made by a list of steps:
 *
 * <ol>
 *   <li>Every object that can exist without its parts is allocated.
 *   <li>Plain objects, arrays and lists are filled, so that hash codes can be computed.
 *   <li>Hash tables are filled and records are built, the innermost first.
 *   <li>The replacements are made.
 *   <li>Whatever needs a replacement is finished, such as a set whose elements' hash codes may depend on one.
 * </ol>
 *
 * A plain object never waits. If a part does not exist yet, its field is set as soon as it does.
 */
final class CopyOrder {

    private static final int[] NO_STEPS = {};

    private final List<GraphNode> nodes = new ArrayList<>();
    private final List<GraphNode> deferred = new ArrayList<>();
    private final IntStream.Builder steps = IntStream.builder();
    private final Deque<Runnable> released = new ArrayDeque<>();

    CopyOrder(GraphNode root) {
        sort(root);
        nodes.addAll(deferred);
        for (int i = 0; i < nodes.size(); i++) {
            nodes.get(i).index = i;
        }
        if (!deferred.isEmpty()) {
            addSteps();
        }
    }

    /** Every node that is copied, in the order of their indexes. */
    List<GraphNode> nodes() {
        return nodes;
    }

    /** How many of the nodes are made directly after their parts. They come first. */
    int directCount() {
        return nodes.size() - deferred.size();
    }

    /** Three numbers for each step: its action, the index of its object, and its argument. This can be called once. */
    int[] steps() {
        return deferred.isEmpty() ? NO_STEPS : steps.build().toArray();
    }

    /** Lists each node after its parts, except for those that are still being visited, which close a cycle. */
    private void sort(GraphNode root) {
        Deque<GraphNode> path = new ArrayDeque<>();
        reach(root, path);
        while (!path.isEmpty()) {
            GraphNode node = path.element();
            if (node.nextPart < node.links.length) {
                reach(node.copiedPart(node.nextPart++), path);
                continue;
            }
            boolean direct = path.pop().replacement == null;
            for (GraphNode part : node.links) {
                direct &= part == null || !part.copied || part.direct;
            }
            node.direct = direct;
            (direct ? nodes : deferred).add(node);
        }
    }

    private static void reach(@Nullable GraphNode node, Deque<GraphNode> path) {
        if (node != null && node.nextPart < 0) {
            node.nextPart = 0;
            path.push(node);
        }
    }

    private void addSteps() {
        for (GraphNode node : deferred) {
            if (node.copier instanceof ClassCopier.Fillable) {
                addStep(CopyPlan.CopyAction.ALLOCATE, node, -1);
            } else {
                node.waiting = new ArrayList<>();
            }
        }
        List<GraphNode> replaced =
                deferred.stream().filter(node -> node.replacement != null).toList();
        Set<GraphNode> leadingToReplaced = GraphNode.withHolders(replaced, holder -> true);
        Set<GraphNode> late = GraphNode.withHolders(
                deferred.stream()
                        .filter(node -> node.replacement != null || node.inspects(leadingToReplaced::contains))
                        .toList(),
                holder -> !(holder.copier instanceof FieldCopier));
        addAll(node ->
                !late.contains(node) && node.copier instanceof ClassCopier.Fillable && !node.inspects(part -> true));
        addAll(node -> !late.contains(node));
        addAll(node -> node.replacement != null);
        addAll(node -> true);
        if (deferred.stream().anyMatch(node -> node.waiting != null)) {
            throw new IllegalArgumentException("objects that are built from their parts refer to each other");
        }
    }

    private void addAll(Predicate<GraphNode> test) {
        for (GraphNode node : deferred) {
            if (!node.scheduled && test.test(node)) {
                node.scheduled = true;
                add(node, 0);
                while (!released.isEmpty()) {
                    released.remove().run();
                }
            }
        }
    }

    /** Adds the step that completes a node, once its parts from this one on exist. */
    private void add(GraphNode node, int firstPart) {
        for (int i = firstPart; i < node.links.length; i++) {
            int part = i;
            GraphNode link = node.links[part];
            List<Runnable> waiting = link == null ? null : link.waiting;
            if (waiting != null && node.copier instanceof FieldCopier) {
                waiting.add(() -> addStep(CopyPlan.CopyAction.SET, node, part));
            } else if (waiting != null) {
                waiting.add(() -> add(node, part));
                return;
            }
        }
        List<Runnable> waiting = node.waiting;
        if (waiting == null) {
            addStep(CopyPlan.CopyAction.FILL, node, -1);
            return;
        }
        node.waiting = null;
        if (node.replacement == null) {
            addStep(CopyPlan.CopyAction.BUILD, node, -1);
        } else {
            addStep(CopyPlan.CopyAction.REPLACE, node, ownerOf(node));
        }
        released.addAll(waiting);
    }

    @SuppressWarnings("EnumOrdinal") // the numbers never leave this process
    private void addStep(CopyPlan.CopyAction action, GraphNode node, int argument) {
        steps.add(action.ordinal()).add(node.index).add(argument);
    }

    /** The index of the first object that holds this one in a field, and can exist before it. It is -1 if none does. */
    private static int ownerOf(GraphNode node) {
        GraphNode owner = node.findHolder(holder -> {
            for (int i = 0; holder.copier != null && i < holder.links.length && holder.copier.isField(i); i++) {
                if (holder.links[i] == node) {
                    return holder.index >= 0;
                }
            }
            return false;
        });
        return owner == null ? -1 : owner.index;
    }
}
