package io.stampede.spring.method;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ObjectUtils;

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

    /** These arguments with the last one, which is varargs, spread out as Spring's caching passes it. */
    MethodArguments spread() {
        List<@Nullable Object> spread = new ArrayList<>();
        Collections.addAll(spread, arguments);
        spread.addAll(Arrays.asList(ObjectUtils.toObjectArray(spread.remove(arguments.length - 1))));
        return new MethodArguments(target, spread.toArray());
    }

    public MethodArguments with(int position, @Nullable Object argument) {
        @Nullable Object[] changed = arguments.clone();
        changed[position] = argument;
        return new MethodArguments(target, changed);
    }
}
