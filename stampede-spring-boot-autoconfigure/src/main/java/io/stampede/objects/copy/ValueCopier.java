package io.stampede.objects.copy;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.stampede.objects.model.Infrastructure;
import io.stampede.objects.model.Sharing;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;

/**
 * Takes snapshots of values, so that no caller sees another's changes. It is safe for use by many threads.
 *
 * <p>A deeply immutable value is shared. Any other is copied for each caller, and the copies share its immutable parts.
 * Beans, clients and other live resources, lambdas and constants keep their identity.
 */
public final class ValueCopier implements Infrastructure {

    /** A table that cannot lay itself out anew may find a moved key by luck, but not in this many copies. */
    private static final int TRIALS_AGAINST_LUCK = 24;

    private final Supplier<List<CopyRule>> rules;
    private final Supplier<Predicate<Object>> beans;
    private final ClassCopiers copiers;
    private final Cache<Set<Class<?>>, Set<Class<?>>> classSets =
            Caffeine.newBuilder().maximumSize(1000).executor(Runnable::run).build();

    /** A copier that knows no rules and no beans. */
    public ValueCopier() {
        this(List::of, () -> object -> false);
    }

    /**
     * Creates a copier for one application.
     *
     * @param rules is asked at each snapshot, and must always give the same rules
     * @param beans gives, for each snapshot, the test of whether an object is one of the application's beans
     */
    public ValueCopier(Supplier<List<CopyRule>> rules, Supplier<Predicate<Object>> beans) {
        this.rules = rules;
        this.beans = beans;
        copiers = new ClassCopiers(field -> rules.get().stream().anyMatch(rule -> rule.skips(field)));
    }

    /** Whether the object is one of the application's beans, which keeps its identity and is not part of any value. */
    public boolean isBean(Object object) {
        return beans.get().test(object);
    }

    /** Like {@link #isBean}, for the many objects of one value. Only this call takes a lock of Spring's. */
    public Predicate<Object> beans() {
        return beans.get();
    }

    /** Captures the value as it is now. The caller keeps the original, and may change it. */
    public Snapshot snapshot(@Nullable Object value) {
        if (value == null || Sharing.isPlainValue(value.getClass())) {
            return new Snapshot(value, null);
        }
        try {
            if (value instanceof Record && new ClassFacts(value.getClass(), walkContext()).isPlainRecord(value)) {
                return new Snapshot(value, null);
            }
            return capture(value, new IdentityHashMap<>(0));
        } catch (RuntimeException | LinkageError | StackOverflowError e) {
            // Copying runs the application's hashCode methods and record constructors, which may throw or recurse.
            return new Snapshot(null, "Copying it failed with " + NestedExceptionUtils.getMostSpecificCause(e) + ".");
        }
    }

    /** For a cache with {@code copy: false}, whose callers all get this very instance, unless only one can use it. */
    public Snapshot share(@Nullable Object value) {
        Graph graph = tryWalk(value);
        if (graph != null
                && rules.get().stream()
                        .anyMatch(rule -> graph.classes().stream().anyMatch(rule::forbidsSharing))) {
            return snapshot(value);
        }
        String refusal = graph == null ? null : graph.singleUse();
        return new Snapshot(refusal == null ? value : null, refusal);
    }

    /**
     * The classes of the objects that the value is made of, without enums and the JDK's immutable values. It includes
     * the class of an object that a rule unwraps or replaces, or that keeps its identity, but not what the last two
     * hold. Given a {@link CopyOnRead}, it answers for the copies, and usually need not make one.
     */
    public Set<Class<?>> classesIn(@Nullable Object value) {
        if (value instanceof CopyOnRead copies && !copies.classes().isEmpty()) {
            return copies.classes();
        }
        Graph graph = tryWalk(CopyOnRead.open(value));
        return graph == null ? Set.of() : classesOf(graph);
    }

    /** Whether one of these very objects is the value or a part of it. */
    public boolean holdsAny(Object value, List<Object> objects) {
        Graph graph = objects.isEmpty() ? null : tryWalk(value);
        return graph != null && objects.stream().anyMatch(object -> graph.nodeOf(object) != null);
    }

    /** Those of the objects that callers would share, since nobody can change them or they keep their identity. */
    public List<Object> sharedAmong(List<Object> objects) {
        Graph graph = objects.isEmpty() ? null : tryWalk(objects.toArray());
        return graph == null ? objects : objects.stream().filter(graph::shares).toList();
    }

    private Snapshot capture(Object value, IdentityHashMap<Object, ClassCopier> rehashed) {
        Graph graph = walk(value, rehashed);
        GraphNode root = graph.root();
        if (graph.refusal() != null || !root.copied) {
            return new Snapshot(graph.refusal() == null ? root.original : null, graph.refusal());
        }
        CopyOrder order = new CopyOrder(root);
        CopyPlan plan = new CopyPlan(order, root);
        int trials = TrialCopy.isNeeded(order.nodes()) ? 1 : 0;
        for (int i = 0; i < trials; i++) {
            TrialCopy trial = new TrialCopy(graph, order.nodes(), plan, copiers);
            List<Object> tables = trial.tablesWithMovedKeys();
            if (rehashed.isEmpty()) {
                for (Object table : tables) {
                    rehashed.computeIfAbsent(table, unused -> ClassCopiers.rehashing(table.getClass()));
                }
                if (!rehashed.isEmpty()) {
                    return capture(value, rehashed);
                }
            }
            String fault = trial.fault();
            if (fault != null) {
                return new Snapshot(null, fault);
            }
            trials = tables.isEmpty() ? trials : TRIALS_AGAINST_LUCK;
        }
        return new Snapshot(new CopyOnRead(plan, classesOf(graph)), null);
    }

    /** Returns null if the value has no parts, or its classes cannot be examined. */
    private @Nullable Graph tryWalk(@Nullable Object value) {
        try {
            return value == null || Sharing.isPlainValue(value.getClass())
                    ? null
                    : walk(value, new IdentityHashMap<>(0));
        } catch (RuntimeException | LinkageError e) {
            return null;
        }
    }

    private Graph walk(Object value, IdentityHashMap<Object, ClassCopier> overrides) {
        return new Graph(value, walkContext(), overrides);
    }

    private Graph.Context walkContext() {
        return new Graph.Context(rules.get(), beans(), copiers);
    }

    private Set<Class<?>> classesOf(Graph graph) {
        return classSets.get(Set.of(graph.classes().toArray(new Class<?>[0])), classes -> classes);
    }
}
