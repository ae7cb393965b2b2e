package io.stampede.spring.write;

import io.stampede.StampedeEvict;
import io.stampede.core.cache.CacheWrite;
import io.stampede.core.cache.NamedCache;
import io.stampede.core.policy.Setting;
import io.stampede.core.policy.SettingValue;
import io.stampede.core.policy.SetupException;
import io.stampede.objects.key.EvictedKey;
import io.stampede.objects.key.KeyTypes;
import io.stampede.objects.key.ValueClasses;
import io.stampede.spring.method.AnnotationSettings;
import io.stampede.spring.method.BatchParameter;
import io.stampede.spring.method.CacheExpression;
import io.stampede.spring.method.CacheLookup;
import io.stampede.spring.method.ExpressionContext;
import io.stampede.spring.method.KeyResolver;
import io.stampede.spring.method.MethodArguments;
import io.stampede.spring.method.Operation;
import io.stampede.spring.method.ReturnType;
import io.stampede.spring.method.TagExpressions;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.env.Environment;

/** One {@code @StampedeEvict} annotation. */
final class Eviction {

    private final Operation operation;
    private final CacheLookup caches;
    private final @Nullable SettingValue name;
    private final boolean allEntries;
    private final boolean needsResult;
    private final TagExpressions tags;
    private final @Nullable CacheExpression condition;

    /** Null if the annotation evicts only tags or a whole cache. */
    private final @Nullable KeyResolver keys;

    /** Null unless the method has {@code @StampedeBatch}. */
    private final @Nullable BatchParameter batch;

    private volatile boolean cacheMayBeMissing;

    /** @param name the cache's name with its placeholders resolved, or null if the annotation has none */
    private Eviction(StampedeEvict evict, @Nullable SettingValue name, ExpressionContext context, CacheLookup caches) {
        this.operation = context.operation();
        this.caches = caches;
        this.name = name;
        batch = operation.batch() ? BatchParameter.find(operation) : null;
        if (operation.batch() && batch == null) {
            throw new SetupException(
                    operation + " has @StampedeBatch, but is not a batch.",
                    "Give it exactly one Collection, List or Set parameter.");
        }
        allEntries = evict.allEntries();
        tags = TagExpressions.of(evict.tags(), context);
        condition = CacheExpression.of("condition", evict.condition(), context);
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
                ? new KeyResolver(evict.key(), evict.keyGenerator(), context)
                : null;
        needsResult =
                (keys != null && keys.usesResult()) || (condition != null && condition.usesResult()) || tagsUseResult();
    }

    /** The evictions of all of a method's annotations. */
    static List<Eviction> allOf(
            Operation operation, ConfigurableListableBeanFactory beans, Environment environment, CacheLookup caches) {
        // A Flux has no single value that could be #result.
        boolean hasResult = ReturnType.of(operation).style() != ReturnType.ReturnStyle.FLUX;
        List<Eviction> evictions = new ArrayList<>();
        for (StampedeEvict annotation : operation.evictions()) {
            SettingValue name = AnnotationSettings.resolve("name", annotation.name(), operation, environment);
            ExpressionContext context =
                    ExpressionContext.withoutResult(operation, name == null ? "" : name.value(), beans);
            evictions.add(new Eviction(annotation, name, hasResult ? context.withResult() : context, caches));
        }
        if (operation.batch() && operation.safe() == null && evictions.stream().noneMatch(Eviction::usesIds)) {
            throw new SetupException(
                    operation + " has @StampedeBatch, but no key or tag of its @StampedeEvict uses its collection.",
                    "Name the collection parameter, which stands for one element at a time, as in key = \"#products.id\"."
                            + " A list from #result is only one key. If nothing is to be evicted for each element,"
                            + " remove @StampedeBatch.");
        }
        return evictions;
    }

    private boolean usesIds() {
        if (batch == null) {
            return false;
        }
        int position = batch.position();
        return (keys != null && keys.uses(position))
                || tags.expressions().stream().anyMatch(tag -> tag.uses(position));
    }

    private boolean tagsUseResult() {
        return tags.expressions().stream().anyMatch(CacheExpression::usesResult);
    }

    boolean needsResult() {
        return needsResult;
    }

    void allowMissingCache() {
        cacheMayBeMissing = true;
    }

    void check() {
        NamedCache cache = cache();
        if (!tags.isEmpty()) {
            caches.prepareTagEvictions();
        }
        if (cache != null && (allEntries || keys != null)) {
            cache.expectEvictions();
        }
        if (keys == null || cache == null) {
            return;
        }
        keys.check();
        List<Class<?>> types = batch == null ? keys.types() : batch.keyTypes(keys.types());
        List<NamedCache.CacheMethod> members = cache.members();
        boolean known = keys.isImplicit() || !types.equals(List.of(Object.class));
        if (known && !members.isEmpty() && members.stream().noneMatch(each -> canCoincide(types, each.keyTypes()))) {
            throw new SetupException(
                    "The key of " + operation + " is made of "
                            + types.stream().map(Class::getSimpleName).toList() + ", which cannot form a key of cache '"
                            + cache.name() + "' as " + members.get(0).method()
                            + " fills it, so its @StampedeEvict would evict nothing.",
                    "Name the same key with key=, or set allEntries = true."
                            + (batch == null && BatchParameter.find(operation) != null
                                    ? " To evict each id of a collection, add @StampedeBatch."
                                    : ""));
        }
    }

    private static boolean canCoincide(List<Class<?>> evicted, List<Class<?>> read) {
        return KeyTypes.canCoincide(evicted, read)
                || KeyTypes.canCoincide(ValueClasses.unboxedTypes(evicted), ValueClasses.unboxedTypes(read));
    }

    private @Nullable NamedCache cache() {
        NamedCache cache = name == null ? null : caches.find(name.value());
        if (name != null && cache == null && !cacheMayBeMissing) {
            throw name.refused(
                    "is the name of no cache",
                    "Use one of "
                            + caches.all().stream().map(NamedCache::name).toList()
                            + ". If a profile leaves the cache's bean out, set " + Setting.ENABLED.of(name.value())
                            + "=false there. For a cache that only code fills, set "
                            + Setting.path("caches", name.value()) + ".programmatic=true and a ttl."
                            + " For an adopted cache, use @CacheEvict or StampedeCache.");
        }
        return cache;
    }

    /** Called before the method runs. It takes a batch's ids now, because the method may empty their collection. */
    Prepared prepare(MethodArguments methodArguments) {
        return new Prepared(methodArguments, cache());
    }

    /**
     * The arguments that one key is made from. If the key depends on nothing else, it is taken before the method runs as
     * well as afterwards, because the method may change them.
     */
    private record KeySource(MethodArguments arguments, List<EvictedKey> keysBefore) {

        static KeySource of(MethodArguments arguments, NamedCache from, KeyResolver resolver) {
            if (resolver.usesResult() || resolver.dependsOnThread()) {
                return new KeySource(arguments, List.of());
            }
            try {
                return new KeySource(arguments, from.evictedKeys(resolver.source(arguments, null)));
            } catch (RuntimeException needsWhatTheMethodWillDo) {
                return new KeySource(arguments, List.of());
            }
        }

        /** Either content of a changed argument may have an entry. A change may also leave it with no key. */
        List<EvictedKey> keys(NamedCache from, KeyResolver resolver, @Nullable Object result) {
            try {
                List<EvictedKey> keysNow = from.evictedKeys(resolver.source(arguments, result));
                return keysNow.equals(keysBefore)
                        ? keysNow
                        : Stream.concat(keysBefore.stream(), keysNow.stream()).toList();
            } catch (RuntimeException hasNoKeyNow) {
                if (keysBefore.isEmpty()) {
                    throw hasNoKeyNow;
                }
                return keysBefore;
            }
        }
    }

    /** This eviction, for one call. In a batch, a key or tag that uses the collection is worked out for each id. */
    final class Prepared {

        private final MethodArguments methodArguments;
        private final @Nullable NamedCache cache;

        /** The call's arguments with each id in place of the collection. It is empty unless the method is a batch. */
        private final List<MethodArguments> ofEachId;

        private final boolean clears;
        private final List<KeySource> keySources = new ArrayList<>(1);

        private Prepared(MethodArguments methodArguments, @Nullable NamedCache cache) {
            this.methodArguments = methodArguments;
            this.cache = cache;
            ofEachId = batch == null ? List.of() : batch.forEachId(methodArguments);
            List<MethodArguments> sources =
                    batch != null && keys != null && keys.uses(batch.position()) ? ofEachId : List.of(methodArguments);
            clears = allEntries || (cache != null && CacheWrite.areTooManyKeys(cache, sources.size()));
            if (cache != null && keys != null && !clears) {
                for (MethodArguments each : sources) {
                    keySources.add(KeySource.of(each, cache, keys));
                }
            }
        }

        void collect(@Nullable String scope, @Nullable Object result, WriteCollector writes) {
            if (condition == null || condition.holds(methodArguments, result)) {
                evictTags(scope, result, writes);
                evictFromCache(scope, result, writes);
            }
        }

        /** Covers every result: a condition on it holds, and a key or tag from it stands for whole caches. */
        void collectForAnyResult(@Nullable String scope, WriteCollector writes) {
            if (condition != null && !condition.usesResult() && !condition.holds(methodArguments, null)) {
                return;
            }
            if (tagsUseResult()) {
                caches.all().stream()
                        .filter(NamedCache::isTagged)
                        .forEach(tagged -> writes.add(CacheWrite.clear(tagged, scope)));
            } else {
                evictTags(scope, null, writes);
            }
            if (cache != null && keys != null && keys.usesResult()) {
                writes.add(CacheWrite.clear(cache, scope));
            } else {
                evictFromCache(scope, null, writes);
            }
        }

        private void evictTags(@Nullable String scope, @Nullable Object result, WriteCollector writes) {
            for (CacheExpression tag : tags.expressions()) {
                List<MethodArguments> sources =
                        batch != null && tag.uses(batch.position()) ? ofEachId : List.of(methodArguments);
                for (MethodArguments each : sources) {
                    writes.attempt(() ->
                            writes.addAll(CacheWrite.evictTags(scope, TagExpressions.ofEviction(tag, each, result))));
                }
            }
        }

        private void evictFromCache(@Nullable String scope, @Nullable Object result, WriteCollector writes) {
            NamedCache from = cache;
            KeyResolver resolver = keys;
            if (from != null && clears) {
                writes.add(CacheWrite.clear(from, scope));
            } else if (from != null && resolver != null) {
                for (KeySource source : keySources) {
                    writes.attempt(() -> source.keys(from, resolver, result)
                            .forEach(key -> writes.addAll(CacheWrite.evictEqual(from, scope, key))));
                }
            }
        }
    }
}
