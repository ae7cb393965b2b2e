package io.stampede.spring.startup;

import io.stampede.spring.call.EvictingMethod;
import io.stampede.spring.method.Operation;
import java.lang.reflect.Method;
import java.util.function.Supplier;
import org.aopalliance.aop.Advice;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.springframework.aop.Pointcut;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.support.StaticMethodMatcherPointcut;
import org.springframework.core.PriorityOrdered;

/**
 * Makes an evicting method evict again after any aspect that could commit. It comes before all other advisors, which the
 * {@link StampedeAdvisor} does not if {@code stampede.order} is set, or if an aspect has the highest precedence too.
 */
public final class EvictionAdvisor extends StaticMethodMatcherPointcut implements PointcutAdvisor, PriorityOrdered {

    private final AnnotatedBeans beans;
    private final Supplier<CachedMethodRegistry> registry;

    public EvictionAdvisor(AnnotatedBeans beans, Supplier<CachedMethodRegistry> registry) {
        this.beans = beans;
        this.registry = registry;
        setClassFilter(type -> beans.operations(type).stream()
                .anyMatch(operation -> !operation.evictions().isEmpty()));
    }

    @Override
    public boolean matches(Method method, Class<?> targetClass) {
        Operation operation = beans.operation(method, targetClass);
        return operation != null && !operation.evictions().isEmpty();
    }

    @Override
    public Pointcut getPointcut() {
        return this;
    }

    @Override
    public Advice getAdvice() {
        return new BindingInterceptor(this::bind);
    }

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    private MethodInterceptor bind(MethodInvocation invocation) {
        return AdviceOrder.of(invocation, beans).hasAspectThatMayCommit()
                        && registry.get().interceptorFor(invocation) instanceof EvictingMethod evicting
                ? evicting.afterAspects()
                : MethodInvocation::proceed;
    }
}
