package io.stampede.adopt;

import io.stampede.annotation.Operation;
import io.stampede.policy.Setting;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.Advised;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.cache.annotation.AnnotationCacheOperationSource;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.cache.interceptor.CacheOperationSource;
import org.springframework.core.DecoratingProxy;
import org.springframework.core.PriorityOrdered;
import org.springframework.util.ClassUtils;
import org.springframework.util.CollectionUtils;

/**
 * Knows which caches are adopted, and divides Spring's cache operations between Stampede and Spring. Spring's own parser
 * reads them, which brings {@code @CacheConfig}, {@code @Caching} and annotations on classes and interfaces along.
 *
 * <p>As a post-processor it wraps the source that Spring's advisor and interceptor share. That bean is created along with
 * the first proxy, so this one must have priority.
 */
public final class AdoptedCaches implements BeanPostProcessor, PriorityOrdered {

    private static final @Nullable Class<?> REPOSITORY =
            classIfPresent("org.springframework.data.repository.Repository");

    private final Set<String> relaxedNames;
    private final CacheOperationSource parser = new AnnotationCacheOperationSource(/* publicMethodsOnly= */ false);

    public AdoptedCaches(Collection<String> names) {
        relaxedNames = names.stream().map(Setting::relaxed).collect(Collectors.toSet());
    }

    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        return !isEmpty() && bean.getClass() == AnnotationCacheOperationSource.class
                ? new RemainingOperations((CacheOperationSource) bean, this)
                : bean;
    }

    boolean isEmpty() {
        return relaxedNames.isEmpty();
    }

    boolean contains(String cache) {
        return relaxedNames.contains(Setting.relaxed(cache));
    }

    /** The operation of a method whose annotations name an adopted cache, or null if none does. */
    public @Nullable Operation find(Method method, Class<?> beanClass) {
        if (isEmpty()) {
            return null;
        }
        Collection<CacheOperation> operations = operationsOf(method, beanClass);
        return operations.stream()
                        .flatMap(each -> each.getCacheNames().stream())
                        .anyMatch(this::contains)
                ? Operation.adopting(method, beanClass, operations)
                : null;
    }

    /** An annotation on a class also stands for methods that no proxy intercepts, which are left out here. */
    Collection<CacheOperation> operationsOf(Method method, Class<?> beanClass) {
        Class<?> declaring = method.getDeclaringClass();
        if ((method.getModifiers() & (Modifier.PRIVATE | Modifier.STATIC)) != 0
                || declaring.isAssignableFrom(Advised.class)
                || declaring == DecoratingProxy.class
                || Operation.isFrameworkClass(ClassUtils.getUserClass(beanClass))) {
            return List.of();
        }
        Collection<CacheOperation> operations = parser.getCacheOperations(method, ClassUtils.getUserClass(beanClass));
        // Spring sees a repository as the class behind its proxy, which does not implement the application's interface.
        // So
        // an annotation on that interface does not reach the methods that it inherits, such as save and deleteById.
        return operations == null
                        || (isRepository(beanClass)
                                && CollectionUtils.isEmpty(parser.getCacheOperations(method, declaring)))
                ? List.of()
                : operations;
    }

    private static boolean isRepository(Class<?> type) {
        return REPOSITORY != null
                && REPOSITORY.isAssignableFrom(type)
                && (type.isInterface() || Proxy.isProxyClass(type));
    }

    private static @Nullable Class<?> classIfPresent(String name) {
        ClassLoader loader = AdoptedCaches.class.getClassLoader();
        return ClassUtils.isPresent(name, loader) ? ClassUtils.resolveClassName(name, loader) : null;
    }
}
