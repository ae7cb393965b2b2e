package io.stampede.adopt;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.interceptor.CacheErrorHandler;
import org.springframework.cache.interceptor.CacheInterceptor;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.cache.interceptor.CacheOperationInvocationContext;
import org.springframework.cache.interceptor.CacheOperationInvoker;
import org.springframework.cache.interceptor.CacheResolver;
import org.springframework.cache.interceptor.CacheableOperation;
import org.springframework.cache.interceptor.SimpleCacheResolver;
import org.springframework.core.MethodClassKey;

/**
 * Takes the place of Spring's interceptor, with its settings and at its place among the aspects. It leaves all reading of the
 * annotations to its superclass. For a method that uses an adopted cache, it wraps the caches and the call of the method in
 * a {@link CachingCall}.
 */
@SuppressWarnings("serial") // It holds the application's beans.
public final class AdoptingInterceptor extends CacheInterceptor {

    /** @param method null if the method can use no adopted cache */
    private record Plan(Class<?> targetClass, @Nullable CachingMethod method) {}

    private static final ThreadLocal<@Nullable CachingCall> CURRENT = new ThreadLocal<>();

    private final Supplier<Adoption> adoption;
    private final BiFunction<CacheManager, String, @Nullable Cache> caches;
    private final Map<MethodClassKey, Plan> plans = new ConcurrentHashMap<>();

    /** Nearly every method is called on one class, and this look-up needs no key to be made. */
    private final Map<Method, Plan> firstPlans = new ConcurrentHashMap<>();

    /** Whether Spring has set this interceptor up, and the application adopts any cache. Until then it is Spring's. */
    private boolean adopts;

    /** @param caches does what a manager's {@code getCache} does, without the cost of Stampede's proxy around it */
    public AdoptingInterceptor(
            CacheInterceptor original,
            BeanFactory beans,
            Supplier<Adoption> adoption,
            BiFunction<CacheManager, String, @Nullable Cache> caches) {
        this.adoption = adoption;
        this.caches = caches;
        configure(original::getErrorHandler, original::getKeyGenerator, original::getCacheResolver, null);
        setCacheOperationSource(original.getCacheOperationSource());
        setBeanFactory(beans);
    }

    @Override
    public void afterSingletonsInstantiated() {
        adopts = adoption.get().isUsed();
        super.afterSingletonsInstantiated();
    }

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        Object target = invocation.getThis();
        CachingMethod method = adopts && target != null ? planOf(invocation.getMethod(), target).method : null;
        if (method == null || target == null) {
            return super.invoke(invocation);
        }
        CachingCall call = new CachingCall(adoption.get(), method, invocation, Replay.take(method));
        CacheOperationInvoker invoker = () -> call.invoke(() -> proceed(invocation));
        CachingCall outer = CURRENT.get();
        CURRENT.set(call);
        boolean returned = false;
        try {
            Object result = call.returning(execute(invoker, target, invocation.getMethod(), invocation.getArguments()));
            returned = true;
            return result;
        } catch (CacheOperationInvoker.ThrowableWrapper wrapper) {
            throw wrapper.getOriginal();
        } finally {
            CURRENT.set(outer);
            if (!returned) {
                call.endLoad();
            }
        }
    }

    private static @Nullable Object proceed(MethodInvocation invocation) {
        try {
            return invocation.proceed();
        } catch (Throwable thrown) {
            throw new CacheOperationInvoker.ThrowableWrapper(thrown);
        }
    }

    private Plan planOf(Method method, Object target) {
        Plan plan = firstPlans.get(method);
        if (plan == null || plan.targetClass != target.getClass()) {
            plan = plans.computeIfAbsent(
                    new MethodClassKey(method, target.getClass()), unused -> newPlan(method, target));
            firstPlans.putIfAbsent(method, plan);
        }
        return plan;
    }

    private Plan newPlan(Method method, Object target) {
        Collection<CacheOperation> found = Objects.requireNonNull(getCacheOperationSource())
                .getCacheOperations(method, AopProxyUtils.ultimateTargetClass(target));
        List<CacheOperation> operations = found == null ? List.of() : List.copyOf(found);
        boolean mayAdopt = operations.stream()
                .anyMatch(operation -> !operation.getCacheResolver().isEmpty()
                        || (operation.getCacheManager().isEmpty() && managerOf(getCacheResolver()) == null)
                        || operation.getCacheNames().stream().anyMatch(adoption.get()::isConfigured));
        return new Plan(
                target.getClass(), mayAdopt ? CachingMethod.of(method, operations, super::getErrorHandler) : null);
    }

    /** The manager of a resolver that only asks it for the annotation's names. */
    static @Nullable CacheManager managerOf(@Nullable CacheResolver resolver) {
        return resolver != null && resolver.getClass() == SimpleCacheResolver.class
                ? ((SimpleCacheResolver) resolver).getCacheManager()
                : null;
    }

    @Override
    protected Collection<? extends Cache> getCaches(
            CacheOperationInvocationContext<CacheOperation> context, CacheResolver resolver) {
        CacheOperation operation = context.getOperation();
        Set<String> names = operation.getCacheNames();
        CachingCall call = adopts ? CURRENT.get() : null;
        CacheManager manager = managerOf(resolver);
        List<Cache> resolved = new ArrayList<>(names.size());
        for (Iterator<String> each = names.iterator(); manager != null && each.hasNext(); ) {
            Cache cache = caches.apply(manager, each.next());
            if (cache != null) {
                resolved.add(cache);
            }
        }
        if (resolved.isEmpty() || resolved.size() < names.size()) {
            resolved = new ArrayList<>(super.getCaches(context, resolver));
        }
        if (call != null && call.isOf(context)) {
            // A cache goes by the name in the annotation, since a manager may add the tenant to its own.
            Iterator<String> written = names.size() == resolved.size() ? names.iterator() : null;
            for (int i = 0; i < resolved.size(); i++) {
                Cache cache = resolved.get(i);
                AdoptedCache adopted = call.adoption.adopt(written == null ? cache.getName() : written.next(), cache);
                resolved.set(
                        i,
                        call.wrap(
                                adopted == null ? cache : adopted.cache,
                                adopted,
                                operation instanceof CacheableOperation));
            }
        }
        return resolved;
    }

    /** The application's handler is given the application's caches, and not our wrappers, on whichever thread a call ends. */
    @Override
    public CacheErrorHandler getErrorHandler() {
        CacheErrorHandler handler = super.getErrorHandler();
        return adopts ? new Unwrapping(handler) : handler;
    }

    private record Unwrapping(CacheErrorHandler handler) implements CacheErrorHandler {

        @Override
        public void handleCacheGetError(RuntimeException e, Cache cache, Object key) {
            handler.handleCacheGetError(e, CoordinatedCache.unwrap(cache), key);
        }

        @Override
        public void handleCachePutError(RuntimeException e, Cache cache, Object key, @Nullable Object value) {
            handler.handleCachePutError(e, CoordinatedCache.unwrap(cache), key, value);
        }

        @Override
        public void handleCacheEvictError(RuntimeException e, Cache cache, Object key) {
            handler.handleCacheEvictError(e, CoordinatedCache.unwrap(cache), key);
        }

        @Override
        public void handleCacheClearError(RuntimeException e, Cache cache) {
            handler.handleCacheClearError(e, CoordinatedCache.unwrap(cache));
        }
    }
}
