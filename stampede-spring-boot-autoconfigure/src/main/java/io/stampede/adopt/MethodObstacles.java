package io.stampede.adopt;

import io.stampede.annotation.CacheExpression;
import io.stampede.annotation.ExpressionContext;
import io.stampede.annotation.KeyResolver;
import io.stampede.annotation.Operation;
import io.stampede.annotation.ReturnType;
import io.stampede.policy.Setting;
import io.stampede.policy.SetupException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import org.springframework.beans.BeansException;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.cache.interceptor.CacheEvictOperation;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.cache.interceptor.CachePutOperation;
import org.springframework.cache.interceptor.CacheableOperation;

/**
 * Finds what keeps Stampede from running one method's annotations.
 *
 * @param adopted the caches that are adopted, or that would be
 */
record MethodObstacles(Operation method, Predicate<String> adopted, ConfigurableListableBeanFactory beans) {

    List<SetupException> all() {
        List<SetupException> found = new ArrayList<>();
        if (method.safe() != null || method.batch() || !method.evictions().isEmpty()) {
            found.add(new SetupException(
                    method + " has both Stampede's annotations and Spring's for an adopted cache.",
                    "Use one kind on this method."));
        }
        List<String> companions = companions();
        if (!companions.isEmpty()) {
            found.add(new SetupException(
                    method + " has a @Cacheable and also uses " + companions + ", which Spring would still run. A hit"
                            + " on one side would skip what the other must do.",
                    "Adopt all of these caches together, as with " + Setting.ADOPT.of(companions.get(0)) + "=true."));
        }
        attempt(this::checkReturnType, found);
        method.adopted().stream()
                .filter(operation -> decidesWhetherMethodRuns(operation)
                        || operation.getCacheNames().stream().anyMatch(adopted))
                .forEach(operation -> attempt(() -> check(operation), found));
        return found;
    }

    /** The caches that must be adopted too. Only evictions can stay with Spring beside a {@code @Cacheable}. */
    List<String> companions() {
        return method.adopted().stream()
                .filter(this::decidesWhetherMethodRuns)
                .flatMap(operation -> operation.getCacheNames().stream())
                .filter(adopted.negate())
                .distinct()
                .toList();
    }

    private boolean decidesWhetherMethodRuns(CacheOperation operation) {
        return method.isCached() && !(operation instanceof CacheEvictOperation);
    }

    private void checkReturnType() {
        ReturnType returned = ReturnType.of(method);
        returned.requireKnownEnd(method);
        if (method.isCached() && ReturnType.isSingleUse(ReturnType.raw(returned.value()))) {
            ReturnType.requireCacheable(method, returned.value());
        }
    }

    private void check(CacheOperation operation) {
        if (!operation.getCacheResolver().isEmpty()) {
            throw new SetupException(
                    method + " has the cacheResolver '" + operation.getCacheResolver()
                            + "', which may choose another cache for each call.",
                    "Remove it, or adopt none of this method's caches.");
        }
        if (operation.getCacheNames().isEmpty()) {
            throw new SetupException(
                    method + " has an annotation that names no cache.",
                    "Name one, or adopt none of this method's caches.");
        }
        if (!operation.getCacheNames().stream().allMatch(adopted)
                && (operation.getKey() + operation.getCondition() + unless(operation)).contains("caches")) {
            throw new SetupException(
                    method + " uses #root.caches, and only some of " + operation.getCacheNames() + " are adopted.",
                    "Adopt all of them.");
        }
        ExpressionContext context = new ExpressionContext(method, List::of, beans, true);
        new KeyResolver(operation.getKey(), operation.getKeyGenerator(), context).types();
        CacheExpression.of("condition", operation.getCondition(), context);
        CacheExpression.of("unless", unless(operation), context);
    }

    static String unless(CacheOperation operation) {
        return Objects.toString(
                operation instanceof CacheableOperation cacheable
                        ? cacheable.getUnless()
                        : operation instanceof CachePutOperation put ? put.getUnless() : null,
                "");
    }

    static void attempt(Runnable check, List<SetupException> found) {
        try {
            check.run();
        } catch (SetupException obstacle) {
            found.add(obstacle);
        } catch (BeansException e) {
            found.add(new SetupException(
                    "A bean that Spring's caching needs cannot be created (" + e.getMessage() + ").",
                    "Mend that bean.",
                    e));
        }
    }
}
