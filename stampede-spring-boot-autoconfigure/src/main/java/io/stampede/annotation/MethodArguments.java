package io.stampede.annotation;

import java.util.Arrays;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/**
 * The target and arguments of a call, from which keys and expressions are evaluated. The continuation of a Kotlin
 * suspending function is left out.
 */
@SuppressWarnings("ArrayRecordComponent") // never compared
public record MethodArguments(
        @Nullable Object target, @Nullable Object[] arguments) {

    public static MethodArguments of(MethodInvocation invocation, int arity) {
        @Nullable Object[] arguments = invocation.getArguments();
        return new MethodArguments(
                invocation.getThis(), arguments.length == arity ? arguments : Arrays.copyOf(arguments, arity));
    }

    public MethodArguments with(int position, @Nullable Object argument) {
        @Nullable Object[] changed = arguments.clone();
        changed[position] = argument;
        return new MethodArguments(target, changed);
    }
}
