package io.stampede.intercept;

import java.util.Arrays;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/** What a key or an expression is worked out from: a call's target and the arguments that its caller chose. */
@SuppressWarnings("ArrayRecordComponent") // never compared
record Subject(@Nullable Object target, @Nullable Object[] arguments) {

    static Subject of(MethodInvocation invocation, int arity) {
        @Nullable Object[] arguments = invocation.getArguments();
        return new Subject(
                invocation.getThis(), arguments.length == arity ? arguments : Arrays.copyOf(arguments, arity));
    }

    Subject with(int position, @Nullable Object argument) {
        @Nullable Object[] changed = arguments.clone();
        changed[position] = argument;
        return new Subject(target, changed);
    }
}
