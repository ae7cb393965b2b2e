package io.stampede.adopt;

import io.stampede.annotation.CacheExpression;
import io.stampede.annotation.ExpressionContext;
import io.stampede.annotation.KeyResolver;
import io.stampede.annotation.MethodArguments;
import io.stampede.annotation.Operation;
import io.stampede.annotation.ReturnType;
import io.stampede.engine.NamedCache;
import io.stampede.facade.AdoptedWrites;
import java.lang.reflect.Type;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.interceptor.CacheEvictOperation;
import org.springframework.cache.interceptor.CacheOperation;

/** What one of Spring's annotations writes to the adopted caches that it names. A {@code @Cacheable} counts as a put. */
final class AnnotatedWrite {

    private final String description;
    private final Type valueType;
    private final List<NamedCache> caches;
    private final boolean evicts;
    private final @Nullable CacheExpression condition;
    private final @Nullable CacheExpression unless;

    /** Null if the annotation evicts all entries. */
    private final @Nullable KeyResolver keys;

    /** Whether only a call shows the type of the key. */
    private final boolean keyTypeUnknown;

    AnnotatedWrite(CacheOperation operation, List<NamedCache> caches, ExpressionContext context) {
        this.caches = caches;
        Operation method = context.operation();
        valueType = ReturnType.of(method).value();
        evicts = operation instanceof CacheEvictOperation;
        description = "The " + (evicts ? "@CacheEvict" : "@CachePut") + " on " + method;
        condition = CacheExpression.of("condition", operation.getCondition(), context);
        unless = CacheExpression.of("unless", MethodObstacles.unless(operation), context.withResult());
        keys = operation instanceof CacheEvictOperation evict && evict.isCacheWide()
                ? null
                : new KeyResolver(operation.getKey(), operation.getKeyGenerator(), context);
        keyTypeUnknown = keys != null && keys.types().equals(List.of(Object.class));
    }

    /** Call it once the caches' readers are known. */
    void check() {
        for (NamedCache cache : caches) {
            cache.expectEvictions();
            if (keys != null) {
                AdoptedWrites.checkKeyTypes(cache, keys.types(), description);
            }
        }
    }

    /** Whether the condition holds before the method has run, or depends on the result. */
    boolean mayApply(MethodArguments arguments) {
        return condition == null || condition.mayHold(arguments);
    }

    void addTo(AdoptedWrites writes, MethodArguments arguments, @Nullable Object result) {
        if ((condition == null || condition.holds(arguments, result)) && keeps(arguments, result)) {
            add(writes, key(arguments, result), result);
        }
    }

    /** Evicts what the annotation may have written. Without the result that cannot be told if the key comes from it. */
    void addWithoutResult(AdoptedWrites writes, MethodArguments arguments) {
        if (keys != null && keys.usesResult()) {
            return;
        }
        if (mayApply(arguments)) {
            for (NamedCache cache : caches) {
                if (keys == null) {
                    writes.clear(cache);
                } else {
                    writes.evict(cache, key(arguments, null));
                }
            }
        }
    }

    boolean keeps(MethodArguments arguments, @Nullable Object result) {
        return unless == null || !unless.holds(arguments, result);
    }

    @Nullable
    Object key(MethodArguments arguments, @Nullable Object result) {
        return keys == null ? null : keys.source(arguments, result);
    }

    void add(AdoptedWrites writes, @Nullable Object key, @Nullable Object result) {
        for (NamedCache cache : caches) {
            if (keys == null) {
                writes.clear(cache);
            } else if (evicts) {
                if (keyTypeUnknown) {
                    AdoptedWrites.checkKey(cache, key, description);
                }
                writes.evict(cache, key);
            } else {
                writes.put(cache, key, keys.shapeOf(key), result, valueType);
            }
        }
    }
}
