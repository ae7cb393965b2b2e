package io.stampede.spring.method;

import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/**
 * What the SpEL expressions of one annotation may refer to.
 *
 * @param cache the name that {@code #root.caches} shows
 * @param hasResult whether {@code #result} exists, as it does in expressions that are evaluated after the method
 */
public record ExpressionContext(
        Operation operation, String cache, ConfigurableListableBeanFactory beans, boolean hasResult) {

    public static ExpressionContext withoutResult(
            Operation operation, String cache, ConfigurableListableBeanFactory beans) {
        return new ExpressionContext(operation, cache, beans, false);
    }

    public ExpressionContext withResult() {
        return new ExpressionContext(operation, cache, beans, true);
    }
}
