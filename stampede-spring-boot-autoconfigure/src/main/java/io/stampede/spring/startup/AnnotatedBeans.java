package io.stampede.spring.startup;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.stampede.Stampede;
import io.stampede.spring.method.BeanIndex;
import io.stampede.spring.method.BeanIndex.Definition;
import io.stampede.spring.method.Operation;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.scope.ScopedObject;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.factory.config.InstantiationAwareBeanPostProcessor;
import org.springframework.beans.factory.support.AbstractBeanDefinition;
import org.springframework.core.PriorityOrdered;

/**
 * Records the bean name of each object that has our annotations, before a proxy hides the object. Default cache names
 * are made from bean names.
 *
 * <p>A bean is first <em>unbound</em>, and then bound by {@link CachedMethodRegistry}. The monitor covers the known
 * beans, so that no thread finds a bean known before it is in the queue of unbound ones.
 */
public final class AnnotatedBeans implements InstantiationAwareBeanPostProcessor, PriorityOrdered {

    record Bean(String name, Class<?> type) {

        static Bean of(String name, Class<?> type) {
            return new Bean(
                    ScopedProxyUtils.isScopedTarget(name) ? ScopedProxyUtils.getOriginalBeanName(name) : name, type);
        }
    }

    private final Cache<Object, Bean> byInstance =
            Caffeine.newBuilder().weakKeys().executor(Runnable::run).build();
    private final Set<Bean> seen = ConcurrentHashMap.newKeySet();
    private final List<Bean> inOrder = new ArrayList<>();
    private final Set<String> names = new HashSet<>();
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
                && !Operation.byMethod(instance.getClass()).isEmpty()) {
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
            inOrder.add(bean);
            names.add(bean.name());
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
    void addDefinitions(BeanIndex index) {
        for (Definition definition : index.all()) {
            Class<?> type = definition.type();
            if (!definition.isScopedProxy()
                    && !Operation.allOf(type).isEmpty()
                    && (!type.isInterface() || index.factory().isFactoryBean(definition.name()))) {
                Bean bean = Bean.of(definition.name(), type);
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
    public boolean mayHaveAny(BeanIndex index) {
        return !all().isEmpty()
                || index.all().stream()
                        .filter(AnnotatedBeans::isApplications)
                        .anyMatch(bean ->
                                mayBeAnnotated(bean.type(), index.factory().isFactoryBean(bean.name())));
    }

    /** Whether an annotation says {@code evictOnWrite}, as far as the beans' definitions show before they are created. */
    public boolean anyEvictsOnWrite(BeanIndex index) {
        return Stream.concat(
                        all().stream().map(Bean::type), index.all().stream().map(Definition::type))
                .flatMap(type -> Operation.allOf(type).stream())
                .map(Operation::safe)
                .anyMatch(safe -> safe != null && safe.evictOnWrite());
    }

    /** Stampede's own beans are synthetic, but for one. Some are declared by interfaces too, and may not exist yet. */
    private static boolean isApplications(Definition bean) {
        return !(bean.source() instanceof AbstractBeanDefinition source && source.isSynthetic())
                && bean.type() != Stampede.class;
    }

    private static boolean mayBeAnnotated(Class<?> type, boolean madeByFactoryBean) {
        return !Operation.isFrameworkClass(type)
                && (!Operation.allOf(type).isEmpty()
                        || (Modifier.isAbstract(type.getModifiers()) && !madeByFactoryBean));
    }

    /** The annotated beans that are known so far, in the order in which they became known. */
    List<Bean> all() {
        return after(0);
    }

    /** Like {@link #all}, but without so many of the first. */
    synchronized List<Bean> after(int count) {
        return List.copyOf(inOrder.subList(count, inOrder.size()));
    }

    synchronized boolean knows(String name) {
        return names.contains(name);
    }

    /** The bean that this object is, or is a proxy of. */
    @Nullable
    Bean find(Object instance) {
        Bean bean = byInstance.getIfPresent(instance);
        Object target = bean == null ? AopProxyUtils.getSingletonTarget(instance) : null;
        return target == null ? bean : find(target);
    }
}
