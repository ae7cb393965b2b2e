package io.stampede.annotation;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ObjectUtils;

/** The {@code tags} attribute of an annotation. */
public record TagExpressions(List<CacheExpression> expressions, Operation operation) {

    private static final int MAX_TAGS_PER_ENTRY = 256;

    public static TagExpressions of(String[] sources, ExpressionContext context) {
        List<CacheExpression> expressions = new ArrayList<>();
        for (String source : sources) {
            CacheExpression expression = CacheExpression.of("A tag", source, context);
            if (expression != null) {
                expressions.add(expression);
            }
        }
        return new TagExpressions(expressions, context.operation());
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

    /** The tags of the entry that these arguments load, or null if the method declares no tags. */
    public @Nullable List<String> ofEntry(MethodArguments methodArguments) {
        List<String> tags = isEmpty() ? null : evaluate(methodArguments, null);
        if (tags != null && tags.size() > MAX_TAGS_PER_ENTRY) {
            throw new IllegalArgumentException(operation + " gives an entry " + tags.size() + " tags, and the limit is "
                    + MAX_TAGS_PER_ENTRY + ". Tag it with something coarser.");
        }
        return tags;
    }
}
