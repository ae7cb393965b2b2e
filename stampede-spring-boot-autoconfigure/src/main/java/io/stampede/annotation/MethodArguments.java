package io.stampede.annotation;

import java.util.Arrays;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/** What a key or an expression is worked out from: a call's target and the arguments that its caller chose. */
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
