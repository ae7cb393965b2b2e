package io.stampede.spring.startup;

import io.stampede.core.cache.Caches;
import io.stampede.core.cache.NamedCache;
import io.stampede.core.policy.SetupException;
import io.stampede.spring.call.CacheDefinitions;
import io.stampede.spring.call.InterceptorFactory;
import io.stampede.spring.call.RefusedMethod;
import io.stampede.spring.method.BeanIndex;
import io.stampede.spring.method.CacheLookup;
import io.stampede.spring.method.Operation;
import io.stampede.spring.method.StartupCheck;
import io.stampede.spring.startup.AnnotatedBeans.Bean;
import io.stampede.spring.write.EvictingMethod;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import java.util.function.Function;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/**
 * Binds each annotated method of each bean: it builds the method's interceptor, which opens the method's cache. That
 * happens when start-up ends, or on the first call or look-up if that comes sooner. Bean definitions are read too, so a
 * bad set-up fails at start-up even in a lazy bean.
 *
 * <p>This class has no lock. Binding creates beans, such as key generators, and waits for Redis, while a bean that
 * Spring is creating on another thread may call a cached method: with a lock, those two threads would deadlock.
 * Instead, a thread that finds unbound beans binds them itself, even if another thread is doing the same. Every step
 * can be repeated, and all threads use the first interceptor that is registered for a method.
 */
public final class CachedMethodRegistry implements CacheLookup {

    /** The class counts, because a bean that was bound by its definition may turn out to be of a subclass. */
    private record BeanMethod(String bean, Class<?> type, Method method) {

        BeanMethod(Bean bean, Operation operation) {
            this(bean.name(), operation.owner(), operation.method());
        }
    }

    private final AnnotatedBeans beans;
    private final BeanIndex index;
    private final EntryOwners owners;
    private final InterceptorFactory factory;
    private final CacheDefinitions definitions;
    private final Caches caches;
    private final Map<BeanMethod, MethodInterceptor> interceptors = new ConcurrentHashMap<>();
    private final Queue<EvictingMethod> unchecked = new ConcurrentLinkedQueue<>();

    /** The threads that are in the first scan. A bean that the scan creates may call back, and must not restart it. */
    private final Set<Thread> scanning = ConcurrentHashMap.newKeySet();

    /** Whether some thread has read all bean definitions and opened the programmatic caches. */
    private volatile boolean scanned;

    /** Makes the check of the caches that a method opens after start-up. It is null until then. */
    private volatile @Nullable Function<List<NamedCache>, StartupCheck> laterCheck;

    public CachedMethodRegistry(
            AnnotatedBeans beans,
            BeanIndex index,
            InterceptorFactory factory,
            CacheDefinitions definitions,
            Caches caches) {
        this.beans = beans;
        this.index = index;
        owners = new EntryOwners(beans, index);
        this.factory = factory;
        this.definitions = definitions;
        this.caches = caches;
    }

    @Override
    public @Nullable NamedCache find(String name) {
        bindAll();
        NamedCache cache = caches.find(name);
        return cache != null ? cache : definitions.defineIfTurnedOff(name);
    }

    @Override
    public Collection<NamedCache> all() {
        bindAll();
        return caches.all();
    }

    @Override
    public void prepareTagEvictions() {
        bindAll();
        definitions.prepareTagEvictions();
    }

    /** The interceptor of the method that is being called. An object that is no bean is named after its class. */
    public MethodInterceptor interceptorFor(MethodInvocation invocation) {
        Object target = invocation.getThis();
        Bean bean = target == null ? null : beans.find(target);
        if (bean == null) {
            Class<?> type = target == null ? invocation.getMethod().getDeclaringClass() : target.getClass();
            bean = new Bean(StringUtils.uncapitalizeAsProperty(ClassUtils.getShortName(type)), type);
        }
        beans.add(bean);
        bindAll();
        Operation operation = Operation.find(invocation.getMethod(), bean.type());
        return operation == null
                ? MethodInvocation::proceed
                : Objects.requireNonNullElseGet(interceptors.get(new BeanMethod(bean, operation)), () -> {
                    throw new IllegalStateException(operation + " was called while it was still being set up");
                });
    }

    /** Passes on each evicting method that has not passed this check yet. One that fails it is offered again next time. */
    void checkEvictingMethods(Consumer<EvictingMethod> check) {
        bindAll();
        for (EvictingMethod method = unchecked.peek(); method != null; method = unchecked.peek()) {
            check.accept(method);
            unchecked.remove(method);
        }
    }

    /** A bean whose class shows only after start-up can no longer stop it, so a method that fails refuses its calls. */
    void checkLaterCaches(Function<List<NamedCache>, StartupCheck> check) {
        laterCheck = check;
    }

    /** Returns once every annotated bean that is known so far has been bound. */
    void bindAll() {
        if (scanned || !scanning.add(Thread.currentThread())) {
            bindUnboundBeans();
            return;
        }
        try {
            beans.addDefinitions(index);
            bindUnboundBeans();
            definitions.defineProgrammatic();
            scanned = true;
        } finally {
            scanning.remove(Thread.currentThread());
        }
    }

    private void bindUnboundBeans() {
        for (Bean bean = beans.peekUnbound(); bean != null; bean = beans.peekUnbound()) {
            bind(bean);
            beans.markBound(bean);
        }
    }

    private void bind(Bean bean) {
        List<Operation> operations = Operation.allOf(bean.type());
        for (Operation operation : operations) {
            BeanMethod key = new BeanMethod(bean, operation);
            if (interceptors.containsKey(key)) {
                continue;
            }
            requireInterceptable(operation);
            MethodInterceptor interceptor = operation.safe() == null
                    ? MethodInvocation::proceed
                    : factory.caching(
                            operation,
                            defaultName(bean, operation, operations),
                            owners.of(bean, operation),
                            new InstanceState(index).of(bean.name(), operation.owner()));
            if (interceptor instanceof RefusedMethod refused && !scanned) {
                throw refused.refusal();
            }
            interceptor = refusedIfFailingLaterCheck(operation, interceptor);
            if (!operation.evictions().isEmpty()) {
                EvictingMethod evicting = factory.evicting(operation, interceptor, this);
                // Queued before it is registered, so that start-up cannot find the method bound and miss its check.
                unchecked.add(evicting);
                interceptor = evicting;
            }
            interceptors.putIfAbsent(key, interceptor);
        }
    }

    private MethodInterceptor refusedIfFailingLaterCheck(Operation operation, MethodInterceptor interceptor) {
        Function<List<NamedCache>, StartupCheck> check = laterCheck;
        if (check == null) {
            return interceptor;
        }
        String method = operation.toString();
        List<NamedCache> opened = caches.all().stream()
                .filter(cache -> cache.members().stream()
                        .anyMatch(member -> member.method().equals(method)))
                .toList();
        List<SetupException> problems = check.apply(opened).problems(index);
        return problems.isEmpty()
                ? interceptor
                : new RefusedMethod(problems.get(0).problem(), problems.get(0).fix());
    }

    private static void requireInterceptable(Operation operation) {
        int modifiers = operation.method().getModifiers() & (Modifier.PRIVATE | Modifier.STATIC | Modifier.FINAL);
        if (modifiers != 0) {
            throw new SetupException(
                    operation + " is " + Modifier.toString(modifiers) + ", so no proxy can intercept it.",
                    "Make it a public instance method that is not final (in Kotlin, an open one).");
        }
        if (operation.batch()
                && operation.safe() == null
                && operation.evictions().isEmpty()) {
            throw new SetupException(
                    operation + " has @StampedeBatch alone.", "Put @StampedeSafe or @StampedeEvict beside it.");
        }
    }

    /** The name is {@code bean.method}. Overloads get their parameter types too, as in {@code products.find(long)}. */
    private static String defaultName(Bean bean, Operation operation, List<Operation> all) {
        String name = bean.name() + "." + operation.method().getName();
        List<Operation> overloads = all.stream()
                .filter(other ->
                        other.method().getName().equals(operation.method().getName()))
                .filter(other -> other.safe() != null && other.safe().name().isBlank())
                .toList();
        if (overloads.size() <= 1) {
            return name;
        }
        boolean ambiguous =
                overloads.stream().map(Operation::signature).distinct().count() < overloads.size();
        return name + (ambiguous ? operation.qualifiedSignature() : operation.signature());
    }
}
