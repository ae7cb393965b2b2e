package io.stampede.spring.aop;

import io.stampede.spring.method.Operation;
import java.lang.reflect.Method;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.aopalliance.aop.Advice;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Pointcut;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.support.StaticMethodMatcherPointcut;
import org.springframework.core.Ordered;

/**
 * Applies Stampede to annotated methods. It is a plain advisor, because the overhead of AspectJ-style advice is more
 * than the cost of a whole hit.
 *
 * <p>Without an explicit order it comes first in the proxy, and then runs the other advice itself, with the cache at the
 * place that {@link AdviceOrder} finds. It does so from a method's first call, when the proxy is complete, so lazy,
 * scoped and circular beans need nothing special.
 */
public final class StampedeAdvisor implements PointcutAdvisor, Ordered {

    private static final Log log = LogFactory.getLog(StampedeAdvisor.class);

    private final Function<MethodInvocation, MethodInterceptor> interceptors;
    private final @Nullable Integer order;
    private final Pointcut pointcut;
    private final Set<String> warnedOf = ConcurrentHashMap.newKeySet();

    /** @param interceptors finds Stampede's interceptor for the method that is being called */
    public StampedeAdvisor(Function<MethodInvocation, MethodInterceptor> interceptors, @Nullable Integer order) {
        this.interceptors = interceptors;
        this.order = order;
        StaticMethodMatcherPointcut annotated = new StaticMethodMatcherPointcut() {
            @Override
            public boolean matches(Method method, Class<?> targetClass) {
                return Operation.find(method, targetClass) != null;
            }
        };
        annotated.setClassFilter(type -> !Operation.allOf(type).isEmpty());
        pointcut = annotated;
    }

    @Override
    public Pointcut getPointcut() {
        return pointcut;
    }

    @Override
    public Advice getAdvice() {
        return new BindingInterceptor(this::bind);
    }

    @Override
    public int getOrder() {
        return order == null ? HIGHEST_PRECEDENCE : order;
    }

    boolean hasExplicitOrder() {
        return order != null;
    }

    private MethodInterceptor bind(MethodInvocation invocation) {
        AdviceOrder advice = AdviceOrder.of(invocation);
        if (advice.isCached()) {
            advice.requireSecurityOutside();
            Class<?> aspect = advice.aspectInsideTransaction();
            if (aspect != null && warnedOf.add(advice.toString())) {
                log.warn("Every call of " + advice + " opens a transaction, even a hit, because " + aspect.getName()
                        + " runs inside @Transactional and must run on hits too. If the transaction is reactive,"
                        + " nothing is cached. To avoid that, order the aspect before the transaction, as with"
                        + " @Order(0), or move the annotation to another bean that calls this method.");
            }
        }
        return advice.place(interceptors.apply(invocation));
    }
}
