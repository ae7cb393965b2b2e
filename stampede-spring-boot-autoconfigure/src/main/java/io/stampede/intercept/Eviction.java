package io.stampede.intercept;

import io.stampede.StampedeEvict;
import io.stampede.engine.Caches.Order;
import io.stampede.engine.NamedCache;
import io.stampede.engine.Orders;
import io.stampede.policy.Setting;
import io.stampede.policy.SetupException;
import io.stampede.policy.Text;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/** One {@code @StampedeEvict} annotation. */
final class Eviction {

    private static final Set<Class<?>> WHOLE_NUMBERS =
            Set.of(Byte.class, Short.class, Integer.class, Long.class, BigInteger.class);

    private final Operation operation;
    private final Catalog catalog;
    private final @Nullable Text name;
    private final boolean allEntries;
    private final boolean needsResult;
    private final Tags tags;
    private final @Nullable Expression condition;

    /** Null if it evicts no key. */
    private final @Nullable KeySource keys;

    private volatile boolean cacheMayBeMissing;

    Eviction(StampedeEvict evict, Operation operation, boolean hasResult, Catalog catalog) {
        Wiring wiring = catalog.wiring();
        this.operation = operation;
        this.catalog = catalog;
        name = Attributes.text("name", evict.name(), operation, wiring);
        String cache = name == null ? "" : name.value();
        allEntries = evict.allEntries();
        tags = Tags.of(evict.tags(), operation, cache, hasResult, wiring);
        condition = Expression.of("condition", evict.condition(), operation, cache, hasResult, wiring);
        boolean namesKey = !evict.key().isBlank() || !evict.keyGenerator().isBlank();
        if (name == null && (tags.isEmpty() || namesKey || allEntries)) {
            throw new SetupException(
                    "@StampedeEvict on " + operation + " has no name.", "Name the cache to evict from.");
        }
        if (allEntries && namesKey) {
            throw new SetupException(
                    "@StampedeEvict on " + operation + " has both allEntries and a key.", "Keep one of them.");
        }
        keys = namesKey || (!allEntries && tags.isEmpty())
                ? new KeySource(operation, evict.key(), evict.keyGenerator(), cache, hasResult, wiring)
                : null;
        needsResult = (keys != null && keys.usesResult())
                || (condition != null && condition.usesResult())
                || tags.expressions().stream().anyMatch(Expression::usesResult);
    }

    void check(boolean mayBeMissing) {
        cacheMayBeMissing = mayBeMissing;
        NamedCache cache = cache();
        if (!tags.isEmpty()) {
            catalog.reachTags();
        }
        if (keys == null || cache == null) {
            return;
        }
        keys.check();
        List<Class<?>> types = keys.types();
        List<NamedCache.Member> members = cache.members();
        boolean known = keys.isImplicit() || !types.equals(List.of(Object.class));
        if (known && !members.isEmpty() && members.stream().noneMatch(each -> fits(types, each.keyTypes()))) {
            throw new SetupException(
                    "The key of " + operation + " is made of "
                            + types.stream().map(Class::getSimpleName).toList() + ", which cannot form a key of cache '"
                            + cache.name() + "' as " + members.get(0).method()
                            + " fills it, so its @StampedeEvict would evict nothing.",
                    "Name the same key with key=, or set allEntries = true.");
        }
    }

    private static boolean fits(List<Class<?>> ours, List<Class<?>> theirs) {
        if (ours.size() != theirs.size()) {
            return (ours.size() == 1 && isSequence(ours.get(0))) || (theirs.size() == 1 && isSequence(theirs.get(0)));
        }
        return IntStream.range(0, ours.size()).allMatch(i -> {
            Class<?> one = ClassUtils.resolvePrimitiveIfNecessary(ours.get(i));
            Class<?> other = ClassUtils.resolvePrimitiveIfNecessary(theirs.get(i));
            return one.isAssignableFrom(other)
                    || other.isAssignableFrom(one)
                    || (WHOLE_NUMBERS.contains(one) && WHOLE_NUMBERS.contains(other))
                    || (isSequence(one) && isSequence(other));
        });
    }

    private static boolean isSequence(Class<?> type) {
        return type.isArray() || (Collection.class.isAssignableFrom(type) && !Set.class.isAssignableFrom(type));
    }

    private @Nullable NamedCache cache() {
        NamedCache cache = name == null ? null : catalog.find(name.value());
        if (name != null && cache == null && !cacheMayBeMissing) {
            throw name.refused(
                    "is the name of no cache",
                    "Use one of "
                            + catalog.caches().stream().map(NamedCache::name).toList() + ", or set "
                            + Setting.path("caches", name.value()) + ".programmatic=true.");
        }
        return cache;
    }

    /** Before the method runs, which may change the arguments that are the key. */
    Begun begin(Subject subject) {
        return new Begun(subject, cache(), keys != null && keys.isImplicit() ? keys.of(subject, null) : null);
    }

    /** This eviction, for one call. */
    final class Begun {

        private final Subject subject;
        private final @Nullable NamedCache cache;
        private final @Nullable Object key;

        private Begun(Subject subject, @Nullable NamedCache cache, @Nullable Object key) {
            this.subject = subject;
            this.cache = cache;
            this.key = key;
        }

        boolean needsResult() {
            return needsResult;
        }

        List<Order> orders(@Nullable String scope, @Nullable Object result) {
            if (condition != null && !condition.holds(subject, result)) {
                return List.of();
            }
            List<Order> orders = new ArrayList<>(1);
            if (!tags.isEmpty()) {
                orders.addAll(Orders.evictTags(scope, tags.evaluate(subject, result)));
            }
            if (cache != null && allEntries) {
                orders.add(Orders.clear(cache, scope));
            } else if (cache != null && keys != null) {
                orders.add(Orders.evict(cache, scope, key == null ? keys.of(subject, result) : key));
            }
            return orders;
        }
    }
}
