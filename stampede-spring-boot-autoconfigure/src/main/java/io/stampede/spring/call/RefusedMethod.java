package io.stampede.spring.call;

import io.stampede.core.policy.SetupException;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;

/**
 * The interceptor of a method that must not be cached as it is set up. It normally stops start-up. If the bean's class
 * becomes known only later, the calls of this one method fail instead.
 */
public record RefusedMethod(String problem, String fix) implements MethodInterceptor {

    public SetupException refusal() {
        return new SetupException(problem, fix);
    }

    @Override
    public Object invoke(MethodInvocation invocation) {
        throw refusal();
    }
}
