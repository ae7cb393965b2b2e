package io.stampede.bootstrap;

import io.stampede.annotation.Operation;
import java.lang.reflect.Method;
import java.util.function.Supplier;
import org.aopalliance.aop.Advice;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Pointcut;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.support.StaticMethodMatcherPointcut;
import org.springframework.core.Ordered;

/**
 * Applies Stampede to annotated methods. It is a plain advisor, because the overhead of AspectJ-style advice is more
 * than the cost of a whole hit.
 */
public final class StampedeAdvisor implements PointcutAdvisor, Ordered {

    private final Supplier<CachedMethodRegistry> registry;
    private final int order;
    private final Pointcut pointcut;

    public StampedeAdvisor(AnnotatedBeans beans, Supplier<CachedMethodRegistry> registry, int order) {
        this.registry = registry;
        this.order = order;
        StaticMethodMatcherPointcut annotated = new StaticMethodMatcherPointcut() {
            @Override
            public boolean matches(Method method, Class<?> targetClass) {
                return Operation.find(method, targetClass) != null;
            }
        };
        annotated.setClassFilter(type -> !beans.operations(type).isEmpty());
        pointcut = annotated;
    }

    @Override
    public Pointcut getPointcut() {
        return pointcut;
    }

    /**
     * A proxy asks for the advice once for each method. Returning a new interceptor each time lets it remember its
     * method's binding, so a hit needs no look-up in a map.
     */
    @Override
    public Advice getAdvice() {
        return new Interceptor();
    }

    @Override
    public int getOrder() {
        return order;
    }

    private record Binding(Method method, MethodInterceptor interceptor) {}

    private final class Interceptor implements MethodInterceptor {

        /**
         * Not volatile: threads that race find the same interceptor, and a record's final fields are safely published.
         */
        private @Nullable Binding binding;

        @Override
        @SuppressWarnings("ReferenceEquality") // a shortcut before equals
        public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
            Binding bound = binding;
            Method method = invocation.getMethod();
            if (bound == null || (bound.method != method && !bound.method.equals(method))) {
                bound = new Binding(method, registry.get().interceptorFor(invocation));
                binding = bound;
            }
            return bound.interceptor.invoke(invocation);
        }
    }
}
