package io.stampede.objects.copy;

import io.stampede.objects.model.Sharing;
import java.lang.ref.WeakReference;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The objects that a value is made of, and which of them each caller needs a copy of. The walk uses no recursion, so a
 * chain of any length fits on the stack. It does not look into objects that keep their identity.
 */
final class Graph {

    /** What the walk needs to know about the application. */
    record Context(List<CopyRule> rules, Predicate<Object> beans, ClassCopiers copiers) {}

    private final Context context;
    private final IdentityHashMap<Object, ClassCopier> overrides;
    private final IdentityHashMap<Object, GraphNode> nodes = new IdentityHashMap<>();
    private final Deque<GraphNode> unvisited = new ArrayDeque<>();
    private final List<GraphNode> lambdas = new ArrayList<>();
    private final List<GraphNode> changeable = new ArrayList<>();

    private final Map<Class<?>, ClassFacts> classes = new HashMap<>();
    private final GraphNode root;

    /** Most parts have the class of the one before. */
    private ClassFacts latest;

    private @Nullable String singleUse;
    private @Nullable String uncopyable;

    /** Walks the value. The overrides are copiers for particular objects, by identity. */
    Graph(Object value, Context context, IdentityHashMap<Object, ClassCopier> overrides) {
        this.context = context;
        this.overrides = overrides;
        latest = new ClassFacts(value.getClass(), context);
        classes.put(latest.type, latest);
        root = add(value);
        visitAll();
        List<GraphNode> own = new ArrayList<>(changeable);
        searchCaptured();
        own.addAll(changeablePartsOfUnshared());
        own.forEach(GraphNode::markCopied);
        GraphNode.climb(own, GraphNode::markCopied);
        if (classes.containsKey(WeakReference.class)) {
            refuseWeaklyHeld(GraphNode.withHolders(own, holder -> true));
        }
    }

    GraphNode root() {
        return root;
    }

    @Nullable
    GraphNode nodeOf(@Nullable Object object) {
        return nodes.get(object);
    }

    /** Whether callers get this very part of the value, and no copy of it. */
    boolean shares(@Nullable Object part) {
        GraphNode node = nodes.get(part);
        return node == null || (!node.copied && node.original == part);
    }

    Set<Class<?>> classes() {
        return classes.keySet();
    }

    /** Why only one caller can use the value, or null if any number can. */
    @Nullable
    String singleUse() {
        return singleUse;
    }

    /** Why the value cannot be copied, or null if nothing so far says that it cannot. */
    @Nullable
    String refusal() {
        return singleUse != null ? singleUse : uncopyable;
    }

    private void visitAll() {
        while (!unvisited.isEmpty()) {
            GraphNode node = unvisited.remove();
            Object lock = node.lock;
            if (lock != null) {
                synchronized (lock) {
                    visitGuarded(node);
                }
            } else if (!node.visited) {
                visit(node);
            }
        }
    }

    /** Visits what a synchronized wrapper leads to. Other such wrappers wait, so that no two locks are held at once. */
    private void visitGuarded(GraphNode wrapper) {
        Deque<GraphNode> guarded = new ArrayDeque<>(List.of(wrapper));
        while (!guarded.isEmpty()) {
            GraphNode node = guarded.remove();
            if (node.copier != null && !node.visited && (node == wrapper || node.lock == null)) {
                boolean changes = visit(node);
                // These copiers read primitives only when they make the master.
                if (changes && (node.copier instanceof FieldCopier || isPrimitiveArray(node.original))) {
                    node.source = node.copier.master(node.original, node.copier.parts(node.original));
                }
                Arrays.stream(node.links).filter(Objects::nonNull).forEach(guarded::add);
            }
        }
    }

    private static boolean isPrimitiveArray(Object object) {
        return object.getClass().isArray() && !(object instanceof Object[]);
    }

    /** Reads the node's parts, and returns whether the object itself can change. */
    private boolean visit(GraphNode node) {
        node.visited = true;
        ClassCopier copier = Objects.requireNonNull(node.copier);
        try {
            node.parts = copier.parts(node.original);
        } catch (RuntimeException e) {
            uncopyable = "Reading its " + node.original.getClass().getName() + " failed with " + e + ".";
        }
        node.links = node.parts.length == 0 ? node.links : new GraphNode[node.parts.length];
        if (node.original.getClass().isHidden()) {
            lambdas.add(node);
            return false;
        }
        boolean unchangeable = copier.isUnchangeable(node.original) && !node.unshared;
        boolean changes = linkParts(node) || !unchangeable;
        if (changes) {
            changeable.add(node);
        }
        return changes;
    }

    /** A copy that only weak references led to would vanish at the next collection, while the original lives on. */
    private void refuseWeaklyHeld(Set<GraphNode> copied) {
        for (GraphNode node : copied) {
            if (node != root && node.findHolder(holder -> !(holder.original instanceof WeakReference<?>)) == null) {
                uncopyable = "It holds a mutable " + node.original.getClass().getName() + " only by a weak reference.";
            }
        }
    }

    /** Links the node to those of its parts that are not plainly immutable. Returns whether a rule unwrapped any. */
    private boolean linkParts(GraphNode holder) {
        boolean unwrapped = false;
        for (int i = 0; i < holder.parts.length; i++) {
            Object part = holder.parts[i];
            if (part != null && needsNode(part)) {
                GraphNode link = add(part);
                link.addHolder(holder);
                holder.links[i] = link;
                holder.parts[i] = link.original;
                unwrapped |= link.original != part;
            }
        }
        return unwrapped;
    }

    private boolean needsNode(Object part) {
        boolean plain = part.getClass() != latest.type && Sharing.isPlainValue(part.getClass());
        return !plain && !factsOf(part).isPlainRecord(part);
    }

    private ClassFacts factsOf(Object object) {
        if (latest.type != object.getClass()) {
            latest = classes.computeIfAbsent(object.getClass(), type -> new ClassFacts(type, context));
        }
        return latest;
    }

    private GraphNode add(Object object) {
        GraphNode node = nodes.get(object);
        if (node == null) {
            ClassFacts facts = factsOf(object);
            node = facts.rules.isEmpty() ? null : createByRule(object, facts);
            node = node == null ? schedule(new GraphNode(object, copierOf(object, facts), null)) : node;
            node.unshared |= facts.unshared;
            nodes.put(object, node);
        }
        return node;
    }

    /** Returns null if no rule replaces, refuses or unwraps the object. */
    private @Nullable GraphNode createByRule(Object object, ClassFacts facts) {
        for (CopyRule rule : facts.rules) {
            Function<@Nullable Object, Object> replacement = rule.replacement(object);
            if (replacement != null) {
                GraphNode node = new GraphNode(object, null, replacement);
                changeable.add(node);
                return node;
            }
        }
        for (CopyRule rule : facts.rules) {
            String refusal = rule.refusal(object);
            if (refusal != null) {
                uncopyable = refusal;
                return new GraphNode(object, null, null);
            }
            Object unwrapped = rule.unwrap(object);
            if (unwrapped != object) {
                return add(unwrapped);
            }
        }
        return null;
    }

    private GraphNode schedule(GraphNode node) {
        if (node.lock != null) {
            unvisited.addFirst(node); // before another field leads to what it guards
        } else if (node.copier != null) {
            unvisited.add(node);
        }
        return node;
    }

    private @Nullable ClassCopier copierOf(Object object, ClassFacts facts) {
        if (facts.sharing == Sharing.SINGLE_USE && !context.beans.test(object)) {
            singleUse = "It holds a " + facts.type.getName() + ", which can be used only once.";
        }
        if (!facts.isData(object) || (facts.springProxy && !addProxy(object))) {
            return null;
        }
        ClassCopier copier =
                !overrides.isEmpty() && overrides.containsKey(object) ? overrides.get(object) : facts.copierOf(object);
        if (copier == null) {
            uncopyable =
                    "It holds a " + facts.type.getName() + ", which may be mutable, and whose state cannot be copied.";
        }
        return copier;
    }

    /** Returns whether the proxy stands for data. If so, whatever in it does not lead to that data is shared. */
    private boolean addProxy(Object proxy) {
        Predicate<Object> isData = part -> new ClassFacts(part.getClass(), context).isData(part);
        ProxyTarget target = new ProxyTarget(proxy, isData, context.copiers);
        Object data = target.get();
        if (data == null || !isData.test(data)) {
            return false;
        }
        for (GraphNode part : target.parts()) {
            if (part.original != proxy && nodes.putIfAbsent(part.original, part) == null) {
                schedule(part);
            }
        }
        return true;
    }

    /**
     * A lambda keeps its identity, and so does what it captured, although a stream there can still be read only once.
     * But the initializer of a Kotlin {@code by lazy}, for example, leads to a mutable object of this very value, and
     * would read the first caller's. So the objects on such a path are copied too.
     */
    private void searchCaptured() {
        String before = uncopyable;
        for (int i = 0; i < lambdas.size(); i++) {
            linkParts(lambdas.get(i));
            visitAll();
        }
        uncopyable = before;
    }

    /** What must not be shared belongs to the value with all its parts, even if only a lambda leads to it. */
    private List<GraphNode> changeablePartsOfUnshared() {
        if (lambdas.isEmpty()) {
            return List.of();
        }
        List<GraphNode> unshared =
                nodes.values().stream().filter(node -> node.unshared).toList();
        Set<GraphNode> found = new HashSet<>(unshared);
        Deque<GraphNode> pending = new ArrayDeque<>(unshared);
        while (!pending.isEmpty()) {
            for (GraphNode part : pending.remove().links) {
                if (part != null && !part.original.getClass().isHidden() && found.add(part)) {
                    pending.add(part);
                }
            }
        }
        return changeable.stream().filter(found::contains).toList();
    }
}
