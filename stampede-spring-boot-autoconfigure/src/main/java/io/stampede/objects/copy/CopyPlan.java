package io.stampede.objects.copy;

import io.stampede.objects.model.Owned;
import java.lang.invoke.VarHandle;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The private masters of a value's mutable objects, and the order in which to copy them. Every decision was made when
 * the snapshot was taken, so a copy is one loop, with no lookup and no recursion. A plan never changes.
 */
final class CopyPlan implements Supplier<@Nullable Object> {

    enum CopyAction {
        ALLOCATE,
        FILL,
        BUILD,
        /** Sets one field of a plain object. The argument is the number of the part. */
        SET,
        /** Calls a rule's function. The argument is the index of the object that holds the result, or -1. */
        REPLACE
    }

    private static final CopyAction[] ACTIONS = CopyAction.values();

    private final ClassCopier[] copiers;
    private final Object[] masters;

    /** For each object, where its links begin in this array, and then the links. See {@link ClassCopier}. */
    private final int[] links;

    /** What {@link CopyOrder#steps} gives. Numbers take half the memory that objects would. */
    private final int[] steps;

    private final int directCount;
    private final int root;
    private final int partCount;

    CopyPlan(CopyOrder order, GraphNode root) {
        List<GraphNode> nodes = order.nodes();
        copiers = new ClassCopier[nodes.size()];
        masters = new Object[nodes.size()];
        int parts = 0;
        for (GraphNode node : nodes) {
            parts += node.links.length;
        }
        int[] all = new int[nodes.size() + parts];
        int end = nodes.size();
        for (GraphNode node : nodes) {
            @Nullable Object[] shared = node.parts.length == 0 ? node.parts : node.parts.clone();
            all[node.index] = -1;
            for (int i = 0; i < shared.length; i++) {
                GraphNode part = node.copiedPart(i);
                all[end + i] = part == null ? -1 : part.index;
                if (part != null) {
                    shared[i] = null;
                    all[node.index] = end;
                }
            }
            end += all[node.index] < 0 ? 0 : shared.length;
            if (node.copier == null) {
                masters[node.index] = Objects.requireNonNull(node.replacement);
            } else {
                copiers[node.index] = node.copier;
                masters[node.index] = node.copier.master(node.source, shared);
            }
        }
        links = Arrays.copyOf(all, end);
        steps = order.steps();
        directCount = order.directCount();
        partCount = parts;
        this.root = root.index;
    }

    @Override
    public @Nullable Object get() {
        @Nullable Object[] made = new Object[masters.length];
        run(made);
        // Final fields were set outside a constructor. This publishes them as the end of a constructor would.
        VarHandle.storeStoreFence();
        return made[root];
    }

    /** Makes every object of one copy. A replacement that is already in the array is not made. */
    void run(@Nullable Object[] made) {
        for (int i = 0; i < directCount; i++) {
            made[i] = copiers[i].copy(masters[i], made, links, links[i]);
        }
        for (int i = 0; i < steps.length; i += 3) {
            run(ACTIONS[steps[i]], steps[i + 1], steps[i + 2], made);
        }
    }

    @SuppressWarnings("unchecked") // the master of a replaced object is its rule's function
    private void run(CopyAction action, int index, int argument, @Nullable Object[] made) {
        ClassCopier copier = copiers[index];
        Object master = masters[index];
        int at = links[index];
        switch (action) {
            case ALLOCATE -> made[index] = ((ClassCopier.Fillable) copier).allocate(master);
            case FILL ->
                ((ClassCopier.Fillable) copier).fill(Objects.requireNonNull(made[index]), master, made, links, at);
            case BUILD -> made[index] = copier.copy(master, made, links, at);
            case SET ->
                ((FieldCopier) copier).set(Objects.requireNonNull(made[index]), argument, made[links[at + argument]]);
            case REPLACE -> {
                if (made[index] == null) {
                    made[index] =
                            ((Function<@Nullable Object, Object>) master).apply(argument < 0 ? null : made[argument]);
                }
            }
        }
    }

    int objectCount() {
        return masters.length;
    }

    int partCount() {
        return partCount;
    }

    /** The copiers belong to their classes, so an empty array of the same size stands for the references to them. */
    Object retained() {
        return new Object[] {new Owned(masters), links, steps, new Object[copiers.length]};
    }
}
