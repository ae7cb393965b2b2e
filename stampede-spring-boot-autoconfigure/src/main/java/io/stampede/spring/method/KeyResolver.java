package io.stampede.spring.method;

import io.stampede.core.policy.SetupException;
import io.stampede.objects.key.KeyTypes;
import io.stampede.spring.context.LazyBean;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.cache.annotation.CacheConfig;
import org.springframework.cache.annotation.CachingConfigurer;
import org.springframework.cache.interceptor.KeyGenerator;
import org.springframework.cache.interceptor.SimpleKeyGenerator;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotatedElementUtils;

/**
 * Works out a call's key. It uses the first of these that exists: the {@code key} expression, the annotation's {@code
 * keyGenerator}, that of the class's {@code @CacheConfig}, that of a {@code CachingConfigurer}, the arguments.
 */
public final class KeyResolver {

    private static final String FIX = "Name what identifies the result with key=, such as key = \"#id\".";

    private final Operation operation;
    private final @Nullable CacheExpression expression;

    /**
     * Null if no generator applies, and empty if a {@code CachingConfigurer} has none. The constructor does not fetch
     * the bean, but {@link #check} and {@link #types} do, so it is normally created during start-up.
     */
    private final @Nullable Supplier<Optional<KeyGenerator>> generator;

    /** See {@link #position()}. */
    private final int position;

    public KeyResolver(String key, String generatorName, ExpressionContext context) {
        operation = context.operation();
        expression = CacheExpression.of("key", key, context);
        if (expression != null && !generatorName.isBlank()) {
            throw new SetupException(operation + " has both key and keyGenerator.", "Keep one of them.");
        }
        CacheConfig config = AnnotatedElementUtils.findMergedAnnotation(operation.owner(), CacheConfig.class);
        String named = generatorName.isBlank() && config != null ? config.keyGenerator() : generatorName;
        generator = expression == null ? generator(named.strip(), context.beans()) : null;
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
            return new LazyBean<>(() -> Optional.of(beans.getBean(name, KeyGenerator.class)));
        }
        return beans.getBean(BeanIndex.class).namesOf(CachingConfigurer.class).isEmpty()
                ? null
                : new LazyBean<>(() -> Optional.ofNullable(
                        beans.getBean(CachingConfigurer.class).keyGenerator()));
    }

    /**
     * The position of the argument that is the whole key, or -1 if there is none. With it, a hit need not allocate a
     * {@link MethodArguments}.
     */
    public int position() {
        return position;
    }

    /** The value that the call's key is made of. */
    public @Nullable Object source(MethodArguments methodArguments, @Nullable Object result) {
        return position >= 0 ? methodArguments.arguments()[position] : compute(methodArguments, result);
    }

    private @Nullable Object compute(MethodArguments methodArguments, @Nullable Object result) {
        if (expression != null) {
            return expression.evaluate(methodArguments, result);
        }
        KeyGenerator generating = generator();
        @Nullable Object[] arguments = methodArguments.arguments();
        return generating != null
                ? generating.generate(
                        Objects.requireNonNull(methodArguments.target()),
                        operation.method(),
                        asSpringPassesThem(methodArguments))
                : arguments.length == 1 ? arguments[0] : arguments;
    }

    /** Generators expect varargs spread out, and a place for a suspending function's continuation. */
    private @Nullable Object[] asSpringPassesThem(MethodArguments methodArguments) {
        Method method = operation.method();
        return method.isVarArgs()
                ? methodArguments.spread().arguments()
                : Arrays.copyOf(methodArguments.arguments(), method.getParameterCount());
    }

    /** Words the advice for an argument that cannot be a key. */
    public String advice(String reason) {
        return operation + ": " + reason + " " + FIX;
    }

    private @Nullable KeyGenerator generator() {
        return generator == null ? null : generator.get().orElse(null);
    }

    /** Whether the key is simply the arguments. */
    public boolean isImplicit() {
        return expression == null && generator() == null;
    }

    /**
     * The name of a parameter whose argument could be different under the same key, or null if there is none. A simple
     * value counts as part of the key if the expression names it, and any other only if it is in {@code source} whole.
     */
    public @Nullable String parameterLeftOut(MethodArguments methodArguments, @Nullable Object source) {
        KeyGenerator generating = generator();
        if (expression == null && (generating == null || generating.getClass() == SimpleKeyGenerator.class)) {
            return null;
        }
        Collection<?> parts = source instanceof Collection<?> list
                ? list
                : source instanceof Object[] array ? Arrays.asList(array) : List.of();
        for (int i = 0; i < operation.arity(); i++) {
            Object argument = methodArguments.arguments()[i];
            boolean simple = argument == null || BeanUtils.isSimpleValueType(argument.getClass());
            boolean inKey = simple
                    ? expression == null || expression.uses(i)
                    : argument == source || parts.stream().anyMatch(part -> part == argument);
            if (!inKey) {
                return operation.method().getParameters()[i].getName();
            }
        }
        return null;
    }

    /** Whether the key may depend on the parameter at this position. */
    public boolean uses(int parameter) {
        return expression == null || expression.uses(parameter);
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
