package io.stampede.annotation;

import java.util.List;
import java.util.function.Supplier;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/**
 * What the SpEL expressions of one annotation may refer to.
 *
 * @param caches what {@code #root.caches} shows
 * @param hasResult whether {@code #result} exists, as it does in expressions that are evaluated after the method
 */
public record ExpressionContext(
        Operation operation, Supplier<List<?>> caches, ConfigurableListableBeanFactory beans, boolean hasResult) {

    public static ExpressionContext withoutResult(
            Operation operation, String cache, ConfigurableListableBeanFactory beans) {
        return new ExpressionContext(operation, () -> List.of(new ExpressionRoot.CacheName(cache)), beans, false);
    }

    public ExpressionContext withResult() {
        return new ExpressionContext(operation, caches, beans, true);
    }
}
