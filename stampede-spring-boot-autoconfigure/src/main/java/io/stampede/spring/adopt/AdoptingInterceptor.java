package io.stampede.spring.adopt;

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
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.cache.Cache;
import org.springframework.cache.Cache.ValueWrapper;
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

    /**
     * @param method null if the method can use no adopted cache
     * @param plainRead the method's one operation, if a hit on it needs nothing but the condition, the key and the cache
     */
    private record MethodPlan(
            Class<?> targetClass,
            @Nullable CachingMethod method,
            @Nullable CacheOperationMetadata plainRead) {}

    private static final ThreadLocal<@Nullable CachingCall> CURRENT = new ThreadLocal<>();

    private final Supplier<Adoption> adoption;
    private final BiFunction<CacheManager, String, @Nullable Cache> caches;
    private final Map<MethodClassKey, MethodPlan> plans = new ConcurrentHashMap<>();

    /** Nearly every method is called on one class, and this look-up needs no key to be made. */
    private final Map<Method, MethodPlan> firstPlans = new ConcurrentHashMap<>();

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
        super.afterSingletonsInstantiated();
        adopts = adoption.get().isUsed();
    }

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        Object target = invocation.getThis();
        MethodPlan plan = adopts && target != null ? planOf(invocation.getMethod(), target) : null;
        CachingMethod method = plan == null ? null : plan.method;
        if (plan == null || method == null || target == null) {
            return super.invoke(invocation);
        }
        CachingCall call = new CachingCall(adoption.get(), method, invocation, ProxyReplay.take(method));
        CachingCall outer = CURRENT.get();
        CURRENT.set(call);
        boolean returned = false;
        try {
            if (plan.plainRead != null) {
                PlainRead read = new PlainRead(plan.plainRead, invocation.getArguments(), target);
                ValueWrapper hit = read.findHit();
                if (hit != null) {
                    return method.resultOf(hit);
                }
                call.firstContext = read;
            }
            CacheOperationInvoker invoker = () -> call.invoke(() -> proceed(invocation));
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

    /**
     * Spring's own context for a lone {@code @Cacheable}, which looks for a hit before Spring has sorted the call's operations.
     * That sorting costs as much as all that adoption adds to a hit. After a miss Spring goes on with this context, so that
     * the condition, the key and the read each happen once.
     */
    private final class PlainRead extends CacheOperationContext {

        private @Nullable Object key;

        PlainRead(CacheOperationMetadata metadata, @Nullable Object[] arguments, Object target) {
            super(metadata, arguments, target);
        }

        @Override
        protected @Nullable Object generateKey(@Nullable Object result) {
            key = key == null ? super.generateKey(result) : key;
            return key;
        }

        @Nullable
        ValueWrapper findHit() {
            Object wanted = getCaches().size() == 1 && isConditionPassing(null) ? generateKey(null) : null;
            if (wanted == null || !(getCaches().iterator().next() instanceof CoordinatedCache cache)) {
                return null;
            }
            ValueWrapper hit = doGet(cache, wanted);
            if (hit == null) {
                cache.missesAgain();
            }
            return hit;
        }
    }

    @Override
    protected CacheOperationContext getOperationContext(
            CacheOperation operation,
            Method method,
            @Nullable Object[] arguments,
            Object target,
            Class<?> targetClass) {
        CachingCall call = adopts ? CURRENT.get() : null;
        if (call != null && call.firstContext instanceof PlainRead read) {
            call.firstContext = null;
            return read;
        }
        return super.getOperationContext(operation, method, arguments, target, targetClass);
    }

    private static @Nullable Object proceed(MethodInvocation invocation) {
        try {
            return invocation.proceed();
        } catch (Throwable thrown) {
            throw new CacheOperationInvoker.ThrowableWrapper(thrown);
        }
    }

    private MethodPlan planOf(Method method, Object target) {
        MethodPlan plan = firstPlans.get(method);
        if (plan == null || plan.targetClass != target.getClass()) {
            // Making a plan may create beans, so it happens outside the map's lock.
            MethodClassKey key = new MethodClassKey(method, target.getClass());
            plan = plans.get(key);
            if (plan == null) {
                MethodPlan made = newPlan(method, target);
                plan = Objects.requireNonNullElse(plans.putIfAbsent(key, made), made);
            }
            firstPlans.putIfAbsent(method, plan);
        }
        return plan;
    }

    private MethodPlan newPlan(Method method, Object target) {
        Collection<CacheOperation> found = Objects.requireNonNull(getCacheOperationSource())
                .getCacheOperations(method, AopProxyUtils.ultimateTargetClass(target));
        List<CacheOperation> operations = found == null ? List.of() : List.copyOf(found);
        boolean mayAdopt = operations.stream()
                .anyMatch(operation -> !operation.getCacheResolver().isEmpty()
                        || (operation.getCacheManager().isEmpty() && managerOf(getCacheResolver()) == null)
                        || operation.getCacheNames().stream().anyMatch(adoption.get()::isConfigured));
        CachingMethod caching = mayAdopt ? new CachingMethod(method, operations, super::getErrorHandler) : null;
        // Before the call, Spring lets #result stand for a parameter of that name, and PlainRead cannot.
        boolean plain = caching != null
                && caching.style == CachingMethod.ResultStyle.BLOCKING
                && !AopUtils.isAopProxy(target)
                && operations.size() == 1
                && operations.get(0) instanceof CacheableOperation cacheable
                && !cacheable.isSync()
                && !(cacheable.getKey() + cacheable.getCondition()).contains("result");
        CacheOperationMetadata plainRead = plain
                ? getCacheOperationMetadata(operations.get(0), method, AopProxyUtils.ultimateTargetClass(target))
                : null;
        return new MethodPlan(target.getClass(), caching, plainRead);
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
                resolved.set(i, call.wrap(cache, adopted, operation instanceof CacheableOperation));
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
