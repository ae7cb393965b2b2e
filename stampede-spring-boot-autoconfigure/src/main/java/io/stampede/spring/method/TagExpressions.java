package io.stampede.spring.method;

import io.stampede.objects.key.Tags;
import io.stampede.objects.key.ValueClasses;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.expression.EvaluationException;
import org.springframework.util.ObjectUtils;

/**
 * The {@code tags} attribute of an annotation.
 *
 * @param incomplete whether a method that shares the entries declares a tag that is not among these
 */
public record TagExpressions(List<CacheExpression> expressions, Operation operation, BooleanSupplier incomplete) {

    private static final int MAX_TAGS_PER_ENTRY = 256;

    public static TagExpressions of(String[] sources, ExpressionContext context) {
        List<CacheExpression> expressions = new ArrayList<>();
        for (String source : sources) {
            CacheExpression expression = CacheExpression.of("A tag", source, context);
            if (expression != null) {
                expressions.add(expression);
            }
        }
        return new TagExpressions(expressions, context.operation(), () -> false);
    }

    public boolean isEmpty() {
        return expressions.isEmpty();
    }

    TagExpressions incompleteIf(BooleanSupplier condition) {
        return new TagExpressions(expressions, operation, condition);
    }

    /** The tags that an evicting call evicts for one of its expressions. */
    public static List<Object> ofEviction(
            CacheExpression tag, MethodArguments methodArguments, @Nullable Object result) {
        return tagsOf(evaluate(List.of(tag), methodArguments, result), Tags::ofEviction);
    }

    /** The box of a Kotlin value class also stands for the value inside, which is all that other methods may see. */
    private static List<Object> tagsOf(List<Object> values, Function<Object, List<Object>> tagsOfOne) {
        List<Object> tags = new ArrayList<>();
        for (Object value : values) {
            tags.addAll(tagsOfOne.apply(value));
            Object unboxed = ValueClasses.unboxed(value);
            if (unboxed != null && unboxed != value) {
                tags.addAll(tagsOfOne.apply(unboxed));
            }
        }
        return tags;
    }

    /** A collection or array stands for its elements. Nulls are left out. */
    private static List<Object> evaluate(
            List<CacheExpression> expressions, MethodArguments methodArguments, @Nullable Object result) {
        List<Object> tags = new ArrayList<>();
        for (CacheExpression expression : expressions) {
            Object value = expression.evaluate(methodArguments, result);
            Collection<?> each = value instanceof Collection<?> collection
                    ? collection
                    : Arrays.asList(
                            ObjectUtils.isArray(value) ? ObjectUtils.toObjectArray(value) : new Object[] {value});
            for (Object tag : each) {
                if (tag != null) {
                    tags.add(tag);
                }
            }
        }
        return tags;
    }

    /** The tags of the entry that these arguments load, or null if the method declares no tags. */
    public @Nullable List<Object> ofEntry(MethodArguments methodArguments) {
        if (isEmpty()) {
            return null;
        }
        List<Object> values = evaluate(usingResult(false), methodArguments, null);
        if (values.size() > MAX_TAGS_PER_ENTRY) {
            throw new IllegalArgumentException(operation + " gives an entry " + values.size()
                    + " tags, and the limit is " + MAX_TAGS_PER_ENTRY + ". Tag it with something coarser.");
        }
        List<Object> tags = tagsOf(values, Tags::ofEntry);
        if (incomplete.getAsBoolean()) {
            tags.add(Tags.ANY);
        }
        return tags;
    }

    /** The further tags that an entry gets from its value. An expression that fails on a null result gives none. */
    public List<Object> ofResult(MethodArguments methodArguments, @Nullable Object result) {
        List<Object> values = new ArrayList<>();
        for (CacheExpression expression : usingResult(true)) {
            try {
                values.addAll(evaluate(List.of(expression), methodArguments, result));
            } catch (EvaluationException e) {
                if (result != null) {
                    throw e;
                }
            }
        }
        return tagsOf(values, Tags::ofEntry);
    }

    public boolean useResult() {
        return !usingResult(true).isEmpty();
    }

    private List<CacheExpression> usingResult(boolean uses) {
        List<CacheExpression> some = new ArrayList<>(expressions.size());
        for (CacheExpression expression : expressions) {
            if (expression.usesResult() == uses) {
                some.add(expression);
            }
        }
        return some;
    }
}
