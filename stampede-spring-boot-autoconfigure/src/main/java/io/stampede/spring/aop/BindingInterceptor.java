package io.stampede.spring.aop;

import java.lang.reflect.Method;
import java.util.function.Function;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/**
 * Finds a method's real interceptor on its first call, when the proxy is complete. A proxy asks an advisor for its advice once
 * for each method. An advisor that returns a new one of these each time therefore spares a hit any look-up in a map.
 */
final class BindingInterceptor implements MethodInterceptor {

    private record Binding(Method method, MethodInterceptor interceptor) {}

    private final Function<MethodInvocation, MethodInterceptor> bind;

    /** Not volatile: threads that race find the same interceptor, and a record's final fields are safely published. */
    private @Nullable Binding binding;

    BindingInterceptor(Function<MethodInvocation, MethodInterceptor> bind) {
        this.bind = bind;
    }

    @Override
    @SuppressWarnings("ReferenceEquality") // a shortcut before equals
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        Binding bound = binding;
        Method method = invocation.getMethod();
        if (bound == null || (bound.method != method && !bound.method.equals(method))) {
            bound = new Binding(method, bind.apply(invocation));
            binding = bound;
        }
        return bound.interceptor.invoke(invocation);
    }
}
