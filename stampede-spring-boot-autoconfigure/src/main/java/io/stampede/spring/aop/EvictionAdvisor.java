package io.stampede.spring.aop;

import io.stampede.spring.method.Operation;
import io.stampede.spring.write.EvictingMethod;
import java.lang.reflect.Method;
import java.util.function.Function;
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

    private final Function<MethodInvocation, MethodInterceptor> interceptors;

    /** @param interceptors finds Stampede's interceptor for the method that is being called */
    public EvictionAdvisor(Function<MethodInvocation, MethodInterceptor> interceptors) {
        this.interceptors = interceptors;
        setClassFilter(type -> Operation.allOf(type).stream()
                .anyMatch(operation -> !operation.evictions().isEmpty()));
    }

    @Override
    public boolean matches(Method method, Class<?> targetClass) {
        Operation operation = Operation.find(method, targetClass);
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
        return AdviceOrder.of(invocation).hasAspectThatMayCommit()
                        && interceptors.apply(invocation) instanceof EvictingMethod evicting
                ? evicting.afterAspects()
                : MethodInvocation::proceed;
    }
}
