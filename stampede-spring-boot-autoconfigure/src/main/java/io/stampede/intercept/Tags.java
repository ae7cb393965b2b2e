package io.stampede.intercept;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ObjectUtils;

/** The {@code tags} attribute of an annotation. */
record Tags(List<Expression> expressions, Operation operation) {

    private static final int MOST_ON_AN_ENTRY = 256;

    static Tags of(String[] sources, Operation operation, String cache, boolean seesResult, Wiring wiring) {
        List<Expression> expressions = new ArrayList<>();
        for (String source : sources) {
            Expression expression = Expression.of("A tag", source, operation, cache, seesResult, wiring);
            if (expression != null) {
                expressions.add(expression);
            }
        }
        return new Tags(expressions, operation);
    }

    boolean isEmpty() {
        return expressions.isEmpty();
    }

    /** Tags are text, so that {@code evictTag("42")} reaches an entry tagged with the number. Nulls are left out. */
    List<String> evaluate(Subject subject, @Nullable Object result) {
        List<String> tags = new ArrayList<>();
        for (Expression expression : expressions) {
            Object value = expression.evaluate(subject, result);
            Collection<?> each = value instanceof Collection<?> collection
                    ? collection
                    : Arrays.asList(
                            ObjectUtils.isArray(value) ? ObjectUtils.toObjectArray(value) : new Object[] {value});
            each.stream().filter(Objects::nonNull).forEach(tag -> tags.add(tag.toString()));
        }
        return tags;
    }

    /** The tags of an entry; null if the method declares none. */
    @Nullable
    List<String> ofEntry(Subject subject) {
        List<String> tags = isEmpty() ? null : evaluate(subject, null);
        if (tags != null && tags.size() > MOST_ON_AN_ENTRY) {
            throw new IllegalArgumentException(operation + " gives an entry " + tags.size() + " tags, and the limit is "
                    + MOST_ON_AN_ENTRY + ". Tag it with something coarser.");
        }
        return tags;
    }
}
