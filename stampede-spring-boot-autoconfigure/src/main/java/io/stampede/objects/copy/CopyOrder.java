package io.stampede.objects.copy;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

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

    private final List<GraphNode> direct = new ArrayList<>();
    private final Set<GraphNode> deferred = new LinkedHashSet<>();
    private final List<CopyPlan.Step> steps = new ArrayList<>();

    /** The deferred nodes that no step so far makes, each with what must be done once one does. */
    private final Map<GraphNode, List<Runnable>> missing = new HashMap<>();

    private final Deque<Runnable> released = new ArrayDeque<>();
    private final Set<GraphNode> scheduled = new HashSet<>();
    private final List<GraphNode> nodes = new ArrayList<>();

    CopyOrder(GraphNode root) {
        sort(root);
        nodes.addAll(direct);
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
        return direct.size();
    }

    List<CopyPlan.Step> steps() {
        return steps;
    }

    private static final class Visit {
        final GraphNode node;
        int nextPart;
        boolean deferred;

        Visit(GraphNode node) {
            this.node = node;
            deferred = node.replacement != null;
        }
    }

    /** Lists each node after its parts, except for those that are still being visited, which close a cycle. */
    private void sort(GraphNode root) {
        root.reached = true;
        Deque<Visit> path = new ArrayDeque<>(List.of(new Visit(root)));
        while (!path.isEmpty()) {
            Visit visit = path.element();
            if (visit.nextPart == visit.node.links.length) {
                path.pop();
                visit.node.direct = !visit.deferred;
                (visit.deferred ? deferred : direct).add(visit.node);
                continue;
            }
            GraphNode part = visit.node.copiedPart(visit.nextPart);
            if (part != null && !part.reached) {
                part.reached = true;
                path.push(new Visit(part));
            } else {
                visit.deferred |= part != null && !part.direct;
                visit.nextPart++;
            }
        }
    }

    private void addSteps() {
        for (GraphNode node : deferred) {
            if (node.copier instanceof ClassCopier.Fillable) {
                steps.add(new CopyPlan.Step(CopyPlan.Action.ALLOCATE, node.index, -1));
            } else {
                missing.put(node, new ArrayList<>());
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
        if (!missing.isEmpty()) {
            throw new IllegalArgumentException("objects that are built from their parts refer to each other");
        }
    }

    private void addAll(Predicate<GraphNode> test) {
        for (GraphNode node : deferred) {
            if (test.test(node) && scheduled.add(node)) {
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
            List<Runnable> waiting = missing.get(node.links[part]);
            if (waiting != null && node.copier instanceof FieldCopier) {
                waiting.add(() -> steps.add(new CopyPlan.Step(CopyPlan.Action.SET, node.index, part)));
            } else if (waiting != null) {
                waiting.add(() -> add(node, part));
                return;
            }
        }
        List<Runnable> waiting = missing.remove(node);
        if (waiting == null) {
            steps.add(new CopyPlan.Step(CopyPlan.Action.FILL, node.index, -1));
        } else {
            steps.add(
                    node.replacement == null
                            ? new CopyPlan.Step(CopyPlan.Action.BUILD, node.index, -1)
                            : new CopyPlan.Step(CopyPlan.Action.REPLACE, node.index, ownerOf(node)));
            released.addAll(waiting);
        }
    }

    /** The index of the first object that holds this one in a field, and can exist before it. It is -1 if none does. */
    private static int ownerOf(GraphNode node) {
        for (GraphNode holder : node.holders) {
            for (int i = 0; holder.index >= 0 && holder.copier != null && i < holder.links.length; i++) {
                if (!holder.copier.isField(i)) {
                    break;
                }
                if (holder.links[i] == node) {
                    return holder.index;
                }
            }
        }
        return -1;
    }
}
