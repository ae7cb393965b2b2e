package io.stampede.spring.method;

import io.stampede.core.policy.SetupException;
import io.stampede.objects.key.ValueClasses;
import io.stampede.objects.model.Sharing;
import java.lang.module.ModuleDescriptor.Version;
import java.lang.reflect.Method;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.WildcardType;
import java.util.List;
import java.util.Optional;
import org.springframework.core.GenericTypeResolver;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ResolvableType;
import org.springframework.core.SpringVersion;

/**
 * A method's return type, split into the way that the result arrives and the type of that result.
 *
 * @param result the type inside any future or publisher: {@code T} for {@code Mono<T>}, and {@code List<T>} for {@code
 *     Flux<T>}
 */
public record ReturnType(ReturnStyle style, Type result) {

    private static final Version UNBOXES_RESULTS = Version.parse("7.0.11");

    public enum ReturnStyle {
        BLOCKING,
        FUTURE,
        /** A {@code Mono}, or a suspending function, which Spring's proxies present as one. */
        MONO,
        FLUX
    }

    public static ReturnType of(Operation operation) {
        Method method = operation.method();
        if (KotlinDetector.isSuspendingFunction(method)) {
            Type continuation = method.getGenericParameterTypes()[operation.arity()];
            return new ReturnType(
                    ReturnStyle.MONO, argument(GenericTypeResolver.resolveType(continuation, operation.owner()), 0));
        }
        Type type = GenericTypeResolver.resolveType(method.getGenericReturnType(), operation.owner());
        return switch (raw(type).getName()) {
            case "java.util.concurrent.CompletableFuture", "java.util.concurrent.CompletionStage" ->
                new ReturnType(ReturnStyle.FUTURE, argument(type, 0));
            case "reactor.core.publisher.Mono" -> new ReturnType(ReturnStyle.MONO, argument(type, 0));
            case "reactor.core.publisher.Flux" ->
                new ReturnType(
                        ReturnStyle.FLUX,
                        ResolvableType.forClassWithGenerics(List.class, ResolvableType.forType(argument(type, 0)))
                                .getType());
            default -> new ReturnType(ReturnStyle.BLOCKING, type);
        };
    }

    public static Class<?> raw(Type type) {
        return ResolvableType.forType(type).toClass();
    }

    /** A type argument, or its bound if it is a wildcard. */
    public static Type argument(Type type, int index) {
        Type argument = ResolvableType.forType(type).getGeneric(index).getType();
        if (argument instanceof WildcardType wildcard) {
            return wildcard.getLowerBounds().length > 0 ? wildcard.getLowerBounds()[0] : wildcard.getUpperBounds()[0];
        }
        return argument instanceof Class<?> || argument instanceof ParameterizedType ? argument : raw(argument);
    }

    public boolean isOptional() {
        return raw(result) == Optional.class;
    }

    /** The type of what a cache holds for one call: the result without its {@code Optional}. */
    public Type value() {
        return isOptional() ? argument(result, 0) : result;
    }

    /**
     * Refuses asynchronous types that Stampede does not support, such as a plain {@code Future}. It could not tell when
     * the method's work has ended, and so when to store or evict.
     */
    public void requireKnownEnd(Operation operation) {
        if (Sharing.isDeferred(raw(result))) {
            throw new SetupException(
                    operation + " returns " + result.getTypeName() + ", whose end Stampede cannot follow.",
                    "Return a plain value, a CompletableFuture, a CompletionStage, a Mono or a Flux.");
        }
    }

    public static void requireCacheable(Operation operation, Type value) {
        Class<?> raw = raw(value);
        if (raw == void.class || raw == Void.class || raw.getName().equals("kotlin.Unit")) {
            throw new SetupException(
                    operation + " is void, so there is nothing to cache.", "Return a value, or remove @StampedeSafe.");
        }
        if (Sharing.isReadOnce(raw)) {
            throw new SetupException(
                    operation + " returns " + value.getTypeName() + ", which can be read only once.",
                    "Return its content: a List, a String or a byte[].");
        }
        if (KotlinDetector.isSuspendingFunction(operation.method())
                && raw(of(operation).result) == raw
                && ValueClasses.holdsAnObject(raw)
                && !proxiesUnboxResults()) {
            throw new SetupException(
                    operation + " suspends and returns the value class " + raw.getName() + ". On a hit, this version of"
                            + " Spring would give its caller the wrong type.",
                    "Return the value inside it, or upgrade to Spring Framework " + UNBOXES_RESULTS + " or later.");
        }
    }

    /** A function that does not suspend after all must return such a value without its box, and older proxies keep that. */
    private static boolean proxiesUnboxResults() {
        String spring = SpringVersion.getVersion();
        return spring == null || Version.parse(spring).compareTo(UNBOXES_RESULTS) >= 0;
    }
}
