package io.stampede.history;

import io.stampede.core.store.Backend;
import io.stampede.core.store.Change;
import io.stampede.core.store.Store;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.support.MergedBeanDefinitionPostProcessor;
import org.springframework.beans.factory.support.RootBeanDefinition;

/** Takes the fence out of a node's Redis stores: a load whose ticket is void stores its value all the same. */
final class NoFence implements MergedBeanDefinitionPostProcessor {

    private static final String REDIS_NODE = "stampedeRedisNode";

    /** Spring passes no synthetic bean to the next method. */
    @Override
    public void postProcessMergedBeanDefinition(RootBeanDefinition definition, Class<?> type, String name) {
        if (name.equals(REDIS_NODE)) {
            definition.setSynthetic(false);
        }
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        return name.equals(REDIS_NODE) ? around(bean, "join", join -> unfenced((Backend) join.proceed())) : bean;
    }

    private static Object unfenced(Backend backend) {
        Object opening = around(
                backend,
                "open",
                open -> around(
                        open.proceed(),
                        "write",
                        write -> writeAnyway(backend, (String) open.getArguments()[0], write)));
        return around(
                opening,
                "apply",
                apply -> backend.apply(((List<?>) apply.getArguments()[0])
                        .stream().map(change -> withRealStore((Change) change)).toList()));
    }

    private static Object writeAnyway(Backend backend, String cache, MethodInvocation call) throws Throwable {
        CompletableFuture<?> result = (CompletableFuture<?>) call.proceed();
        if (result.join().equals(List.of(false))) {
            Store.Write write = (Store.Write) ((List<?>) call.getArguments()[0]).get(0);
            backend.apply(List.of(new Change.Put(
                    cache,
                    (Store) call.getThis(),
                    write.ticket().address(),
                    write.prepared(),
                    write.lifetime(),
                    null)));
        }
        return result;
    }

    private static Change withRealStore(Change change) {
        return change instanceof Change.Put put
                ? new Change.Put(
                        put.cache(),
                        (Store) AopProxyUtils.getSingletonTarget(put.store()),
                        put.address(),
                        put.prepared(),
                        put.lifetime(),
                        put.began())
                : change;
    }

    private static Object around(Object target, String method, MethodInterceptor advice) {
        ProxyFactory proxy = new ProxyFactory(target);
        proxy.addAdvice((MethodInterceptor)
                call -> call.getMethod().getName().equals(method) ? advice.invoke(call) : call.proceed());
        return proxy.getProxy();
    }
}
