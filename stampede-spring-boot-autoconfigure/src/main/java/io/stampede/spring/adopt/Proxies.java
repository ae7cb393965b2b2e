package io.stampede.spring.adopt;

import java.lang.reflect.Modifier;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.support.AopUtils;
import org.springframework.util.ReflectionUtils;

/** Makes the proxies of an application's caches, cache managers and {@code DataSource} beans. */
public final class Proxies {

    private Proxies() {}

    /**
     * The proxy has the target's own class, because applications and Spring Boot's meters cast to it. If that class is final,
     * the proxy has only its interfaces.
     */
    public static Object of(Object target, MethodInterceptor advice) {
        Class<?> type = target.getClass();
        ProxyFactory factory = new ProxyFactory(target);
        factory.setProxyTargetClass(!Modifier.isFinal(type.getModifiers()));
        // This only keeps Spring from warning of the final methods, which are provided for below.
        factory.setOptimize(factory.isProxyTargetClass());
        factory.addAdvice(advice);
        Object proxy = factory.getProxy(type.getClassLoader());
        copyFields(target, proxy);
        return proxy;
    }

    /** A final method, such as {@code getNativeCache} in Spring's own caches, runs on the proxy's fields. */
    public static void copyFields(Object target, Object proxy) {
        Class<?> type = target.getClass();
        if (type.isInstance(proxy) && !AopUtils.isAopProxy(target)) {
            ReflectionUtils.doWithFields(
                    type,
                    field -> field.set(proxy, field.get(target)),
                    field -> !Modifier.isStatic(field.getModifiers()) && field.trySetAccessible());
        }
    }
}
