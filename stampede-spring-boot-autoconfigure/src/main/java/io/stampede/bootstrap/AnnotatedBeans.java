package io.stampede.bootstrap;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.stampede.annotation.Operation;
import java.lang.reflect.Method;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.scope.ScopedObject;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.factory.config.InstantiationAwareBeanPostProcessor;
import org.springframework.core.PriorityOrdered;

/** Learns the name of each object that has our annotations, before any proxy hides it. Default cache names need it. */
public final class AnnotatedBeans implements InstantiationAwareBeanPostProcessor, PriorityOrdered {

    record Bean(String name, Class<?> type) {

        static Bean of(String name, Class<?> type) {
            return new Bean(
                    ScopedProxyUtils.isScopedTarget(name) ? ScopedProxyUtils.getOriginalBeanName(name) : name, type);
        }
    }

    private final Map<Class<?>, List<Operation>> operations = new ConcurrentHashMap<>();
    private final Cache<Object, Bean> byInstance =
            Caffeine.newBuilder().weakKeys().executor(Runnable::run).build();
    private final Set<Bean> seen = ConcurrentHashMap.newKeySet();
    private final Queue<Bean> unread = new ConcurrentLinkedQueue<>();

    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE;
    }

    @Override
    public boolean postProcessAfterInstantiation(Object bean, String name) {
        postProcessAfterInitialization(bean, name);
        return true;
    }

    /** The product of a factory bean, such as a repository, comes only this way. */
    @Override
    public Object postProcessAfterInitialization(Object instance, String name) {
        if (!(instance instanceof ScopedObject)
                && !operations(instance.getClass()).isEmpty()) {
            Bean bean = Bean.of(name, instance.getClass());
            // An object that is exposed under a second name keeps its first.
            if (find(instance) == null) {
                byInstance.put(instance, bean);
                add(bean);
            }
        }
        return instance;
    }

    synchronized void add(Bean bean) {
        if (seen.add(bean)) {
            unread.add(bean);
        }
    }

    /** A bean stays unread until it is bound, so that a thread which finds none left can rely on the bindings. */
    @Nullable
    Bean peekUnread() {
        return unread.peek();
    }

    void markRead(Bean bean) {
        unread.remove(bean);
    }

    boolean hasUnread() {
        return !unread.isEmpty();
    }

    boolean knows(String name) {
        return seen.stream().anyMatch(bean -> bean.name.equals(name));
    }

    /** The bean that this object is, or is a proxy of. */
    @Nullable
    Bean find(Object instance) {
        Bean bean = byInstance.getIfPresent(instance);
        Object target = bean == null ? AopProxyUtils.getSingletonTarget(instance) : null;
        return target == null ? bean : find(target);
    }

    List<Operation> operations(Class<?> type) {
        return operations.computeIfAbsent(type, unused -> {
            Map<Method, Operation> found = new LinkedHashMap<>();
            for (Method method : Operation.methodsOf(type)) {
                Operation operation = Operation.find(method, type);
                if (operation != null) {
                    found.putIfAbsent(operation.method(), operation);
                }
            }
            return List.copyOf(found.values());
        });
    }
}
