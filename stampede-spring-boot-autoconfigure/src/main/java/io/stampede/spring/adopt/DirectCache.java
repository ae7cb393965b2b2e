package io.stampede.spring.adopt;

import io.stampede.objects.model.Calls;
import java.lang.reflect.Method;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.support.AopUtils;
import org.springframework.cache.Cache;
import org.springframework.cache.interceptor.CacheOperationInvoker.ThrowableWrapper;
import org.springframework.util.ClassUtils;

/**
 * Makes what {@code CacheManager.getCache} returns for an adopted cache. The methods of {@code Cache} are coordinated, and
 * all others pass through.
 */
record DirectCache(AdoptedCache adopted) implements MethodInterceptor {

    /** The cache behind a proxy that this class has made, or null if this is no such proxy. */
    static @Nullable AdoptedCache behind(Cache cache) {
        return cache instanceof Advised proxy
                        && proxy.getAdvisorCount() == 1
                        && proxy.getAdvisors()[0].getAdvice() instanceof DirectCache direct
                ? direct.adopted
                : null;
    }

    @Override
    @SuppressWarnings("unchecked")
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        Method called = invocation.getMethod();
        @Nullable Object[] arguments = invocation.getArguments();
        Method declared = ClassUtils.getMethodIfAvailable(Cache.class, called.getName(), called.getParameterTypes());
        if (declared == null && called.getName().equals("clear")) {
            return adopted.writer.<@Nullable Object>clearSome(
                    () -> Calls.<@Nullable Object>unchecked(invocation::proceed));
        }
        if (declared == null || (arguments.length > 0 && arguments[0] == null)) {
            return invocation.proceed();
        }
        Object loader = arguments.length == 2 ? arguments[1] : null;
        if (loader != null && called.getParameterTypes()[1] == Callable.class) {
            return get(Objects.requireNonNull(arguments[0]), (Callable<?>) loader);
        }
        if (loader != null && called.getParameterTypes()[1] == Supplier.class) {
            return retrieve(Objects.requireNonNull(arguments[0]), (Supplier<CompletableFuture<Object>>) loader);
        }
        return AopUtils.invokeJoinpointUsingReflection(view(), declared, arguments);
    }

    Cache view() {
        return new CachingCall(adopted.adoption, CachingMethod.DIRECT, null, null).wrap(adopted.cache, adopted, false);
    }

    @Nullable
    Object get(Object key, Callable<?> loader) {
        CachingCall call = new CachingCall(adopted.adoption, CachingMethod.DIRECT, null, null);
        try {
            return call.wrap(adopted.cache, adopted, true)
                    .get(
                            key,
                            () -> call.invoke(() -> {
                                try {
                                    return loader.call();
                                } catch (Exception e) {
                                    throw new ThrowableWrapper(e);
                                }
                            }));
        } catch (Cache.ValueRetrievalException e) {
            throw e.getCause() instanceof ThrowableWrapper wrapper
                    ? new Cache.ValueRetrievalException(key, loader, wrapper.getOriginal())
                    : e;
        } finally {
            call.endLoad();
        }
    }

    @SuppressWarnings({"unchecked", "NullAway"}) // a future that is null is the loader's fault
    private @Nullable Object retrieve(Object key, Supplier<CompletableFuture<Object>> loader) {
        CachingCall call = new CachingCall(adopted.adoption, CachingMethod.DIRECT_FUTURE, null, null);
        return call.returning(call.wrap(adopted.cache, adopted, true)
                .retrieve(key, () -> (CompletableFuture<Object>) call.invoke(loader::get)));
    }
}
