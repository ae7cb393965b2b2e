package io.stampede.annotation;

import io.stampede.intercept.InterceptorContext;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ObjectUtils;

/** The {@code tags} attribute of an annotation. */
public record TagExpressions(List<CacheExpression> expressions, Operation operation) {

    private static final int MOST_ON_AN_ENTRY = 256;

    public static TagExpressions of(
            String[] sources,
            Operation operation,
            String cache,
            boolean seesResult,
            InterceptorContext interceptorContext) {
        List<CacheExpression> expressions = new ArrayList<>();
        for (String source : sources) {
            CacheExpression expression =
                    CacheExpression.of("A tag", source, operation, cache, seesResult, interceptorContext);
            if (expression != null) {
                expressions.add(expression);
            }
        }
        return new TagExpressions(expressions, operation);
    }

    public boolean isEmpty() {
        return expressions.isEmpty();
    }

    /** Tags are text, so that {@code evictTag("42")} reaches an entry tagged with the number. Nulls are left out. */
    public List<String> evaluate(MethodArguments methodArguments, @Nullable Object result) {
        List<String> tags = new ArrayList<>();
        for (CacheExpression expression : expressions) {
            Object value = expression.evaluate(methodArguments, result);
            Collection<?> each = value instanceof Collection<?> collection
                    ? collection
                    : Arrays.asList(
                            ObjectUtils.isArray(value) ? ObjectUtils.toObjectArray(value) : new Object[] {value});
            each.stream().filter(Objects::nonNull).forEach(tag -> tags.add(tag.toString()));
        }
        return tags;
    }

    /** The tags of an entry; null if the method declares none. */
    public @Nullable List<String> ofEntry(MethodArguments methodArguments) {
        List<String> tags = isEmpty() ? null : evaluate(methodArguments, null);
        if (tags != null && tags.size() > MOST_ON_AN_ENTRY) {
            throw new IllegalArgumentException(operation + " gives an entry " + tags.size() + " tags, and the limit is "
                    + MOST_ON_AN_ENTRY + ". Tag it with something coarser.");
        }
        return tags;
    }
}
