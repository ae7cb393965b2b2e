package io.stampede.bootstrap;

import io.stampede.annotation.Operation;
import io.stampede.bootstrap.AnnotatedBeans.Bean;
import io.stampede.engine.NamedCache;
import io.stampede.facade.SpringCacheCheck;
import io.stampede.intercept.CacheDefinitions;
import io.stampede.intercept.CachedMethod;
import io.stampede.intercept.EvictingMethod;
import io.stampede.intercept.InterceptorContext;
import io.stampede.policy.SetupException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/**
 * Every annotated method of every bean, bound to its caches. It reads all bean definitions when start-up ends, or on
 * the first call if that comes sooner, so that a bad set-up fails at start-up even in a lazy bean.
 */
public final class CachedMethodRegistry implements SmartInitializingSingleton {

    private record Site(String bean, Method method) {}

    private final InterceptorContext interceptorContext;
    private final AnnotatedBeans names;
    private final CacheDefinitions definitions;
    private final Map<Site, MethodInterceptor> behaviours = new ConcurrentHashMap<>();

    // The lock covers reading beans, and these.
    private final Lock lock = new ReentrantLock();
    private final List<EvictingMethod> unchecked = new ArrayList<>();
    private boolean scanned;

    private volatile boolean settled;

    public CachedMethodRegistry(
            InterceptorContext interceptorContext, AnnotatedBeans names, CacheDefinitions definitions) {
        this.interceptorContext = interceptorContext;
        this.names = names;
        this.definitions = definitions;
    }

    @Override
    public void afterSingletonsInstantiated() {
        readBeans(false);
        try {
            requireNamesKnown();
        } catch (SetupException perhapsOfALazyBean) {
            createBeansOfUnknownClass();
            requireNamesKnown();
        }
        interceptorContext.scopes().requireUnique();
        if (!replacesBeansForTest()) {
            new ProxyCheck(interceptorContext.beans(), names).run();
        }
        new SpringCacheCheck(interceptorContext).run();
    }

    private void requireNamesKnown() {
        readBeans(true);
        if (!replacesBeansForTest()) {
            definitions.requireAllUsed();
        }
    }

    private void createBeansOfUnknownClass() {
        ConfigurableListableBeanFactory beans = interceptorContext.beans();
        for (String name : beans.getBeanDefinitionNames()) {
            BeanDefinition definition = beans.getBeanDefinition(name);
            Class<?> type = definition.isAbstract() || !definition.isSingleton() ? null : beans.getType(name, false);
            if (type != null && type.isInterface() && !Operation.isFrameworks(type)) {
                beans.getBean(name);
            }
        }
    }

    /** A mock has none of the annotations of the bean that it replaces, so their caches may be missing. */
    private boolean replacesBeansForTest() {
        return interceptorContext
                .beans()
                .containsBean("org.springframework.test.context.bean.override.internalBeanOverrideRegistry");
    }

    public @Nullable NamedCache find(String name) {
        readBeans(false);
        return interceptorContext.caches().find(name);
    }

    public Collection<NamedCache> caches() {
        readBeans(false);
        return interceptorContext.caches().all();
    }

    public void reachTags() {
        readBeans(false);
        definitions.reachTags();
    }

    public InterceptorContext interceptorContext() {
        return interceptorContext;
    }

    MethodInterceptor behaviour(MethodInvocation invocation) {
        Object target = invocation.getThis();
        Bean bean = target == null ? null : names.find(target);
        if (bean == null) {
            Class<?> type = target == null ? invocation.getMethod().getDeclaringClass() : target.getClass();
            bean = new Bean(StringUtils.uncapitalizeAsProperty(ClassUtils.getShortName(type)), type);
        }
        names.add(bean);
        readBeans(false);
        Operation operation = Operation.find(invocation.getMethod(), bean.type());
        return operation == null
                ? MethodInvocation::proceed
                : Objects.requireNonNullElseGet(behaviours.get(new Site(bean.name(), operation.method())), () -> {
                    throw new IllegalStateException(operation + " was called while it was still being set up");
                });
    }

    private void readBeans(boolean startUpEnds) {
        if (settled && !names.hasUnread() && !startUpEnds) {
            return;
        }
        lock.lock();
        try {
            settled = false;
            boolean first = !scanned;
            scanned = true;
            if (first) {
                addDefinedBeans();
            }
            for (Bean bean = names.peekUnread(); bean != null; bean = names.peekUnread()) {
                bind(bean);
                names.markRead(bean);
            }
            if (first) {
                definitions.defineProgrammatic();
            }
            while (startUpEnds && !unchecked.isEmpty()) {
                unchecked.get(0).check(replacesBeansForTest());
                unchecked.remove(0);
            }
            settled = true;
        } finally {
            lock.unlock();
        }
    }

    /** A bean that is declared by an interface is left until it exists: its class may say otherwise. */
    private void addDefinedBeans() {
        ConfigurableListableBeanFactory beans = interceptorContext.beans();
        for (String name : beans.getBeanDefinitionNames()) {
            boolean skipped = beans.getBeanDefinition(name).isAbstract()
                    || beans.containsBeanDefinition(ScopedProxyUtils.getTargetBeanName(name));
            Class<?> type = skipped ? null : beans.getType(name, false);
            if (type != null
                    && !names.operations(type).isEmpty()
                    && (!type.isInterface() || beans.isFactoryBean(name))) {
                Bean bean = Bean.of(name, type);
                if (!names.knows(bean.name())) {
                    names.add(bean);
                }
            }
        }
    }

    private void bind(Bean bean) {
        List<Operation> operations = names.operations(bean.type());
        for (Operation operation : operations) {
            Site site = new Site(bean.name(), operation.method());
            if (behaviours.containsKey(site)) {
                continue;
            }
            requireInterceptable(operation);
            MethodInterceptor behaviour = operation.safe() == null
                    ? MethodInvocation::proceed
                    : new CachedMethod(
                            operation, defaultName(bean, operation, operations), definitions, interceptorContext);
            if (!operation.evictions().isEmpty()) {
                EvictingMethod evicting = new EvictingMethod(operation, behaviour, this);
                unchecked.add(evicting);
                behaviour = evicting;
            }
            behaviours.put(site, behaviour);
        }
    }

    private static void requireInterceptable(Operation operation) {
        int modifiers = operation.method().getModifiers() & (Modifier.PRIVATE | Modifier.STATIC | Modifier.FINAL);
        if (modifiers != 0) {
            throw new SetupException(
                    operation + " is " + Modifier.toString(modifiers) + ", so no proxy can intercept it.",
                    "Make it a public instance method that is not final (in Kotlin, an open one).");
        }
        if (operation.batch() && operation.safe() == null) {
            throw new SetupException(operation + " has @StampedeBatch alone.", "Put @StampedeSafe beside it.");
        }
    }

    private static String defaultName(Bean bean, Operation operation, List<Operation> all) {
        List<Operation> overloads = all.stream()
                .filter(other ->
                        other.method().getName().equals(operation.method().getName()))
                .filter(other -> other.safe() != null && other.safe().name().isBlank())
                .toList();
        boolean ambiguous = overloads.stream()
                        .map(other -> other.signature(false))
                        .distinct()
                        .count()
                < overloads.size();
        return bean.name() + "." + operation.method().getName()
                + (overloads.size() > 1 ? operation.signature(ambiguous) : "");
    }
}
