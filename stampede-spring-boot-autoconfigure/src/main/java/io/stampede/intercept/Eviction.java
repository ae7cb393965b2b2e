package io.stampede.intercept;

import io.stampede.StampedeEvict;
import io.stampede.annotation.AnnotationSettings;
import io.stampede.annotation.CacheExpression;
import io.stampede.annotation.KeyResolver;
import io.stampede.annotation.MethodArguments;
import io.stampede.annotation.Operation;
import io.stampede.annotation.TagExpressions;
import io.stampede.bootstrap.CachedMethodRegistry;
import io.stampede.engine.CacheWrite;
import io.stampede.engine.NamedCache;
import io.stampede.policy.Setting;
import io.stampede.policy.SettingValue;
import io.stampede.policy.SetupException;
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
    private final CachedMethodRegistry registry;
    private final @Nullable SettingValue name;
    private final boolean allEntries;
    private final boolean needsResult;
    private final TagExpressions tags;
    private final @Nullable CacheExpression condition;

    /** Null if it evicts no key. */
    private final @Nullable KeyResolver keys;

    private volatile boolean cacheMayBeMissing;

    Eviction(StampedeEvict evict, Operation operation, boolean hasResult, CachedMethodRegistry registry) {
        InterceptorContext interceptorContext = registry.interceptorContext();
        this.operation = operation;
        this.registry = registry;
        name = AnnotationSettings.text("name", evict.name(), operation, interceptorContext);
        String cache = name == null ? "" : name.value();
        allEntries = evict.allEntries();
        tags = TagExpressions.of(evict.tags(), operation, cache, hasResult, interceptorContext);
        condition = CacheExpression.of("condition", evict.condition(), operation, cache, hasResult, interceptorContext);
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
                ? new KeyResolver(operation, evict.key(), evict.keyGenerator(), cache, hasResult, interceptorContext)
                : null;
        needsResult = (keys != null && keys.usesResult())
                || (condition != null && condition.usesResult())
                || tags.expressions().stream().anyMatch(CacheExpression::usesResult);
    }

    void check(boolean mayBeMissing) {
        cacheMayBeMissing = mayBeMissing;
        NamedCache cache = cache();
        if (!tags.isEmpty()) {
            registry.reachTags();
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
        NamedCache cache = name == null ? null : registry.find(name.value());
        if (name != null && cache == null && !cacheMayBeMissing) {
            throw name.refused(
                    "is the name of no cache",
                    "Use one of "
                            + registry.caches().stream().map(NamedCache::name).toList() + ", or set "
                            + Setting.path("caches", name.value()) + ".programmatic=true.");
        }
        return cache;
    }

    /** Before the method runs, which may change the arguments that are the key. */
    Begun begin(MethodArguments methodArguments) {
        return new Begun(
                methodArguments, cache(), keys != null && keys.isImplicit() ? keys.of(methodArguments, null) : null);
    }

    /** This eviction, for one call. */
    final class Begun {

        private final MethodArguments methodArguments;
        private final @Nullable NamedCache cache;
        private final @Nullable Object key;

        private Begun(MethodArguments methodArguments, @Nullable NamedCache cache, @Nullable Object key) {
            this.methodArguments = methodArguments;
            this.cache = cache;
            this.key = key;
        }

        boolean needsResult() {
            return needsResult;
        }

        List<CacheWrite> writes(@Nullable String scope, @Nullable Object result) {
            if (condition != null && !condition.holds(methodArguments, result)) {
                return List.of();
            }
            List<CacheWrite> writes = new ArrayList<>(1);
            if (!tags.isEmpty()) {
                writes.addAll(CacheWrite.evictTags(scope, tags.evaluate(methodArguments, result)));
            }
            if (cache != null && allEntries) {
                writes.add(CacheWrite.clear(cache, scope));
            } else if (cache != null && keys != null) {
                writes.add(CacheWrite.evict(cache, scope, key == null ? keys.of(methodArguments, result) : key));
            }
            return writes;
        }
    }
}
