package io.stampede.spring.method;

import java.lang.reflect.Method;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;

/** The {@code #root} of expressions, with the properties that it has under {@code @Cacheable}. */
public final class ExpressionRoot {

    /** An element of {@code #root.caches}. */
    public record CacheName(String name) {}

    private final Method method;
    private final MethodArguments methodArguments;
    private final List<?> caches;

    ExpressionRoot(Method method, MethodArguments methodArguments, List<?> caches) {
        this.method = method;
        this.methodArguments = methodArguments;
        this.caches = caches;
    }

    public Method getMethod() {
        return method;
    }

    public String getMethodName() {
        return method.getName();
    }

    public @Nullable Object getTarget() {
        return methodArguments.target();
    }

    public Class<?> getTargetClass() {
        Object target = methodArguments.target();
        return target == null ? method.getDeclaringClass() : AopProxyUtils.ultimateTargetClass(target);
    }

    public @Nullable Object[] getArgs() {
        return methodArguments.arguments();
    }

    public List<?> getCaches() {
        return caches;
    }
}
