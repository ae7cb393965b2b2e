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

/** The aspect. It is a plain advisor because AspectJ-style advice alone costs more than a whole hit. */
public final class StampedeAdvisor implements PointcutAdvisor, Ordered {

    private final Supplier<CachedMethodRegistry> registry;
    private final int order;
    private final Pointcut pointcut;

    public StampedeAdvisor(AnnotatedBeans names, Supplier<CachedMethodRegistry> registry, int order) {
        this.registry = registry;
        this.order = order;
        StaticMethodMatcherPointcut annotated = new StaticMethodMatcherPointcut() {
            @Override
            public boolean matches(Method method, Class<?> targetClass) {
                return Operation.find(method, targetClass) != null;
            }
        };
        annotated.setClassFilter(type -> !names.operations(type).isEmpty());
        pointcut = annotated;
    }

    @Override
    public Pointcut getPointcut() {
        return pointcut;
    }

    /** A proxy asks once for each of its methods, so each gets an interceptor that need look nothing up on a hit. */
    @Override
    public Advice getAdvice() {
        return new Interceptor();
    }

    @Override
    public int getOrder() {
        return order;
    }

    private record Binding(Method method, MethodInterceptor behaviour) {}

    private final class Interceptor implements MethodInterceptor {

        /** Threads may race to set it: they find the same, and a record's fields are final. */
        private @Nullable Binding binding;

        @Override
        @SuppressWarnings("ReferenceEquality") // a miss only costs a look-up
        public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
            Binding bound = binding;
            Method method = invocation.getMethod();
            if (bound == null || (bound.method != method && !bound.method.equals(method))) {
                bound = new Binding(method, registry.get().behaviour(invocation));
                binding = bound;
            }
            return bound.behaviour.invoke(invocation);
        }
    }
}
