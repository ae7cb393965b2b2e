package io.stampede.bootstrap;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.stampede.annotation.Operation;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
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
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.config.InstantiationAwareBeanPostProcessor;
import org.springframework.core.PriorityOrdered;

/**
 * Records the bean name of each object that has our annotations, before a proxy hides the object. Default cache names
 * are made from bean names.
 *
 * <p>A bean is first <em>unbound</em>, and then bound by {@link CachedMethodRegistry}. The monitor covers only {@link
 * #add} and {@link #knows}, so that no thread finds a bean known before it is in the queue of unbound ones.
 */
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
    private final Queue<Bean> unbound = new ConcurrentLinkedQueue<>();

    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE;
    }

    @Override
    public boolean postProcessAfterInstantiation(Object bean, String name) {
        postProcessAfterInitialization(bean, name);
        return true;
    }

    /** The product of a factory bean, such as a Spring Data repository, reaches only this callback. */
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
            unbound.add(bean);
        }
    }

    /**
     * The next bean to bind, or null. It stays in the queue until {@link #markBound}, so a thread that finds the queue
     * empty knows that every binding is complete.
     */
    @Nullable
    Bean peekUnbound() {
        return unbound.peek();
    }

    void markBound(Bean bean) {
        unbound.remove(bean);
    }

    /**
     * Adds the annotated beans that are defined but may not exist yet. One that is declared by an interface is left
     * until it exists, because its class may have other annotations.
     */
    void addDefinitions(ConfigurableListableBeanFactory beanFactory) {
        for (String name : beanFactory.getBeanDefinitionNames()) {
            boolean skipped = beanFactory.getBeanDefinition(name).isAbstract()
                    || beanFactory.containsBeanDefinition(ScopedProxyUtils.getTargetBeanName(name));
            Class<?> type = skipped ? null : beanFactory.getType(name, false);
            if (type != null
                    && !operations(type).isEmpty()
                    && (!type.isInterface() || beanFactory.isFactoryBean(name))) {
                Bean bean = Bean.of(name, type);
                if (!knows(bean.name())) {
                    add(bean);
                }
            }
        }
    }

    /**
     * Whether the application has an annotated bean, or could turn out to have one. A bean that is declared by one of the
     * application's own interfaces shows its annotations only once it exists.
     */
    public boolean mayHaveAny(ConfigurableListableBeanFactory beanFactory) {
        return !seen.isEmpty()
                || Arrays.stream(beanFactory.getBeanDefinitionNames())
                        .filter(name -> isApplications(beanFactory.getBeanDefinition(name)))
                        .anyMatch(name ->
                                mayBeAnnotated(beanFactory.getType(name, false), beanFactory.isFactoryBean(name)));
    }

    /** Some of Stampede's own beans are declared by interfaces too, and may not exist yet. */
    private static boolean isApplications(BeanDefinition definition) {
        String configuration = definition.getFactoryBeanName();
        return !definition.isAbstract()
                && (configuration == null || !configuration.startsWith("io.stampede.autoconfigure."));
    }

    private boolean mayBeAnnotated(@Nullable Class<?> type, boolean madeByFactoryBean) {
        return type != null
                && !Operation.isFrameworkClass(type)
                && (!operations(type).isEmpty() || (Modifier.isAbstract(type.getModifiers()) && !madeByFactoryBean));
    }

    /** The annotated beans that are known so far. */
    List<Bean> all() {
        return List.copyOf(seen);
    }

    synchronized boolean knows(String name) {
        return seen.stream().anyMatch(bean -> bean.name.equals(name));
    }

    /** The bean that this object is, or is a proxy of. */
    @Nullable
    Bean find(Object instance) {
        Bean bean = byInstance.getIfPresent(instance);
        Object target = bean == null ? AopProxyUtils.getSingletonTarget(instance) : null;
        return target == null ? bean : find(target);
    }

    /** The operation that a call of this method runs on a bean of this class, or null if it has none. */
    @Nullable
    Operation operation(Method method, Class<?> type) {
        return Operation.find(method, type);
    }

    List<Operation> operations(Class<?> type) {
        return operations.computeIfAbsent(type, unused -> {
            Map<Method, Operation> found = new LinkedHashMap<>();
            for (Method method : Operation.methodsOf(type)) {
                Operation operation = operation(method, type);
                if (operation != null) {
                    found.putIfAbsent(operation.method(), operation);
                }
            }
            return List.copyOf(found.values());
        });
    }
}
