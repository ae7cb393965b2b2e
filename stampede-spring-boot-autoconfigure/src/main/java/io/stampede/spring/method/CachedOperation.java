package io.stampede.spring.method;

import io.stampede.StampedeSafe;
import io.stampede.core.policy.Setting;
import io.stampede.core.policy.SettingValue;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.env.PropertyResolver;

/**
 * What a method's {@code @StampedeSafe} annotation says, parsed and checked.
 *
 * @param settings only those that the annotation sets; properties may override them
 */
public record CachedOperation(
        Operation operation,
        String cacheName,
        KeyResolver keys,
        TagExpressions tags,
        @Nullable CacheExpression condition,
        @Nullable CacheExpression unless,
        @Nullable ExpiresExpression expires,
        Map<Setting, SettingValue> settings) {

    /**
     * Reads the annotation, and throws a {@code SetupException} if an attribute cannot work.
     *
     * @param defaultName the cache's name if the annotation gives none
     */
    public static CachedOperation of(
            Operation operation,
            String defaultName,
            ConfigurableListableBeanFactory beans,
            PropertyResolver properties) {
        StampedeSafe safe = Objects.requireNonNull(operation.safe());
        SettingValue named = AnnotationSettings.resolve("name", safe.name(), operation, properties);
        String name = named == null ? defaultName : named.value();
        ExpressionContext context = ExpressionContext.withoutResult(operation, name, beans);
        KeyResolver keys = new KeyResolver(safe.key(), safe.keyGenerator(), context);
        keys.check();
        return new CachedOperation(
                operation,
                name,
                keys,
                TagExpressions.of(safe.tags(), hasParameterNamedResult(operation) ? context : context.withResult()),
                CacheExpression.of("condition", safe.condition(), context),
                CacheExpression.of("unless", safe.unless(), context.withResult()),
                ExpiresExpression.of(safe.expires(), context),
                AnnotationSettings.settings(safe, operation, properties));
    }

    private static boolean hasParameterNamedResult(Operation operation) {
        return Stream.of(operation.method(), operation.annotated())
                .flatMap(method -> Stream.of(method.getParameters()))
                .anyMatch(parameter -> parameter.getName().equals("result"));
    }

    CachedOperation withTags(TagExpressions other) {
        return new CachedOperation(operation, cacheName, keys, other, condition, unless, expires, settings);
    }
}
