package io.stampede.annotation;

import io.stampede.intercept.InterceptorContext;
import io.stampede.key.KeyTypes;
import io.stampede.key.Keys;
import io.stampede.key.UnusableKeyException;
import io.stampede.policy.SetupException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.cache.annotation.CacheConfig;
import org.springframework.cache.annotation.CachingConfigurer;
import org.springframework.cache.interceptor.KeyGenerator;
import org.springframework.cache.interceptor.SimpleKeyGenerator;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.util.ObjectUtils;
import org.springframework.util.function.SingletonSupplier;

/** Works out a call's key: by its expression, by its own, its class's or the default generator, or from its arguments. */
public final class KeyResolver {

    private static final String FIX = "Name what identifies the result with key=, such as key = \"#id\".";

    private final Operation operation;
    private final @Nullable CacheExpression expression;

    /** Null where there can be none. Fetched late, since a generator may use cached beans itself. */
    private final @Nullable Supplier<Optional<KeyGenerator>> generator;

    /** The argument that is the whole key, or -1. */
    private final int position;

    public KeyResolver(
            Operation operation,
            String key,
            String generatorName,
            String cache,
            boolean seesResult,
            InterceptorContext interceptorContext) {
        this.operation = operation;
        expression = CacheExpression.of("key", key, operation, cache, seesResult, interceptorContext);
        if (expression != null && !generatorName.isBlank()) {
            throw new SetupException(operation + " has both key and keyGenerator.", "Keep one of them.");
        }
        CacheConfig config = AnnotatedElementUtils.findMergedAnnotation(operation.owner(), CacheConfig.class);
        String named = generatorName.isBlank() && config != null ? config.keyGenerator() : generatorName;
        generator = expression == null ? generator(named.strip(), interceptorContext.beans()) : null;
        position =
                expression != null ? expression.soleParameter() : generator == null && operation.arity() == 1 ? 0 : -1;
    }

    private @Nullable Supplier<Optional<KeyGenerator>> generator(String name, ListableBeanFactory beans) {
        if (!name.isEmpty()) {
            if (!beans.containsBean(name) || !beans.isTypeMatch(name, KeyGenerator.class)) {
                throw new SetupException(
                        "keyGenerator of " + operation + " is \"" + name + "\", which is no KeyGenerator bean.",
                        "Declare that bean, or correct the name.");
            }
            return SingletonSupplier.of(() -> Optional.of(beans.getBean(name, KeyGenerator.class)))::obtain;
        }
        return beans.getBeanNamesForType(CachingConfigurer.class, true, false).length == 0
                ? null
                : SingletonSupplier.of(() -> Optional.ofNullable(
                        beans.getBean(CachingConfigurer.class).keyGenerator()))::obtain;
    }

    /** The argument that is the whole key, so that a hit need not build a {@link MethodArguments}; or -1. */
    public int position() {
        return position;
    }

    public Object of(MethodArguments methodArguments, @Nullable Object result) {
        if (position >= 0) {
            return ofValue(methodArguments.arguments()[position]);
        }
        if (expression != null) {
            return ofValue(expression.evaluate(methodArguments, result));
        }
        KeyGenerator generating = generator();
        @Nullable Object[] arguments = methodArguments.arguments();
        return ofValue(
                generating != null
                        ? generating.generate(
                                Objects.requireNonNull(methodArguments.target()),
                                operation.method(),
                                asSpringPassesThem(arguments))
                        : arguments.length == 1 ? arguments[0] : arguments);
    }

    /** Generators expect varargs spread out, and a place for a suspending function's continuation. */
    private @Nullable Object[] asSpringPassesThem(@Nullable Object[] arguments) {
        Method method = operation.method();
        if (!method.isVarArgs()) {
            return Arrays.copyOf(arguments, method.getParameterCount());
        }
        List<@Nullable Object> spread = new ArrayList<>();
        Collections.addAll(spread, arguments);
        spread.addAll(Arrays.asList(ObjectUtils.toObjectArray(spread.remove(arguments.length - 1))));
        return spread.toArray();
    }

    public Object ofValue(@Nullable Object value) {
        try {
            return Keys.of(value);
        } catch (UnusableKeyException e) {
            throw new IllegalArgumentException(operation + ": " + e.getMessage() + " " + FIX, e);
        }
    }

    private @Nullable KeyGenerator generator() {
        return generator == null ? null : generator.get().orElse(null);
    }

    /** Whether the key is simply the arguments. */
    public boolean isImplicit() {
        return expression == null && generator() == null;
    }

    public boolean usesResult() {
        return expression != null && expression.usesResult();
    }

    /** Whether the key may depend on more than the arguments, and so on the thread. */
    public boolean dependsOnThread() {
        KeyGenerator generating = generator();
        return expression == null
                ? generating != null && generating.getClass() != SimpleKeyGenerator.class
                : expression.dependsOnThread();
    }

    public List<Class<?>> types() {
        if (expression != null) {
            return expression.types();
        }
        return isImplicit()
                ? Arrays.asList(operation.method().getParameterTypes()).subList(0, operation.arity())
                : List.of(Object.class);
    }

    /** Refuses the parameters whose types show that they cannot be keys. */
    public void check() {
        for (int i = 0; i < operation.arity(); i++) {
            Class<?> unusable = i == position || isImplicit()
                    ? KeyTypes.unusablePart(ResolvableType.forMethodParameter(operation.method(), i, operation.owner()))
                    : null;
            if (unusable != null) {
                throw new SetupException(
                        "The key of " + operation + " would be made of a " + unusable.getName()
                                + ", which has no content to compare.",
                        FIX);
            }
        }
    }
}
