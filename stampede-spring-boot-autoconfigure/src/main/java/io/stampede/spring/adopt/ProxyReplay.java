package io.stampede.spring.adopt;

import io.stampede.core.concurrent.WaitStrategy;
import io.stampede.core.load.LoadContext;
import io.stampede.core.load.Loader.ContextLostException;
import io.stampede.core.load.ReadRequest;
import io.stampede.core.warm.KeptCall;
import io.stampede.core.warm.WarmKeys;
import io.stampede.spring.call.KeptArguments;
import io.stampede.spring.context.CallerContext;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.BeanUtils;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.cache.interceptor.CacheOperationInvoker.ThrowableWrapper;
import org.springframework.cache.interceptor.CacheableOperation;
import org.springframework.cache.interceptor.SimpleKeyGenerator;

/**
 * Makes a call again without its caller, for a refresh in the background or a key that is kept warm. The call goes through
 * the proxy, so that every aspect runs and Spring works out the cache and the key anew. If those have changed, the caller's
 * context was lost on the way, and nothing is loaded. A replay may be kept, so it does not hold the caller's invocation.
 */
record ProxyReplay(CachingMethod method, Object proxy, Method called) {

    private static final ThreadLocal<@Nullable AdoptedLoad> PENDING = new ThreadLocal<>();

    /** While no replay is running, a hit need not look at the thread local. */
    private static final AtomicInteger RUNNING = new AtomicInteger();

    static ProxyReplay of(CachingMethod method, MethodInvocation invocation) {
        return new ProxyReplay(method, ((ProxyMethodInvocation) invocation).getProxy(), invocation.getMethod());
    }

    /** The load that is making this call, if it is a replay. */
    static @Nullable AdoptedLoad take(CachingMethod called) {
        AdoptedLoad load = RUNNING.get() == 0 ? null : PENDING.get();
        if (load == null || load.origin() != called) {
            return null;
        }
        PENDING.remove();
        return load;
    }

    AdoptedLoad load(AdoptedRead lookup, @Nullable Object[] arguments, CallerContext context) {
        return new AdoptedLoad(lookup.withoutValue(), method, load -> call(load, arguments), context);
    }

    private @Nullable Object call(AdoptedLoad load, @Nullable Object[] arguments) {
        RUNNING.incrementAndGet();
        PENDING.set(load);
        try {
            Object result = AopUtils.invokeJoinpointUsingReflection(proxy, called, arguments);
            if (!load.reachedMethod) {
                throw ContextLostException.stoppedByAspect(called, null);
            }
            if (result != null && method.style == CachingMethod.ResultStyle.PUBLISHER) {
                PublisherLoads.subscribe(result);
            }
            return result;
        } catch (ContextLostException e) {
            throw e;
        } catch (Throwable thrown) {
            throw load.reachedMethod
                    ? new ThrowableWrapper(thrown)
                    : ContextLostException.stoppedByAspect(called, thrown);
        } finally {
            RUNNING.decrementAndGet();
            PENDING.remove();
        }
    }

    /** Notes a read of a key that is kept warm, and keeps this call if the key needs one. */
    void keepWarm(AdoptedRead lookup, MethodInvocation invocation) {
        WarmKeys keys = lookup.adopted.records.warmKeys;
        Object key = lookup.adopted.expires && !method.puts ? lookup.recordKey : null;
        if (keys == null || key == null || !keys.noteRead(key, LoadContext.current())) {
            return;
        }
        try {
            keys.keep(List.of(key), capture(lookup.withoutValue(), invocation));
        } catch (RuntimeException cannotBeKept) {
            keys.keep(List.of(key), null);
            method.cannotBeKeptWarm(cannotBeKept);
        }
    }

    private KeptCall capture(AdoptedRead lookup, MethodInvocation invocation) {
        Adoption adoption = lookup.adopted.adoption;
        requireKeyOfAllArguments(lookup.key, invocation.getArguments());
        if (!adoption.copier.isBean(proxy) && !adoption.copier.isBean(Objects.requireNonNull(invocation.getThis()))) {
            throw new IllegalStateException("Its bean is not a singleton.");
        }
        KeptArguments arguments =
                new KeptArguments(invocation.getArguments(), adoption.copier, adoption.transactions.contexts());
        CallerContext context = adoption.propagator.captureToKeep();
        return due -> new ReadRequest(
                List.of(lookup.address()),
                load(lookup, arguments.copy(), context),
                WaitStrategy.BLOCKING,
                null,
                null,
                ReadRequest.Purpose.KEEP_WARM);
    }

    /** Otherwise a refresh would store a value made from an old argument, even after an eviction. */
    private void requireKeyOfAllArguments(Object key, @Nullable Object[] arguments) {
        String expression = method.operations.stream()
                .filter(CacheableOperation.class::isInstance)
                .map(CacheOperation::getKey)
                .findFirst()
                .orElse("");
        boolean holdsAll = key.equals(SimpleKeyGenerator.generateKey(arguments));
        for (int i = 0; i < arguments.length && !holdsAll; i++) {
            String name = called.getParameters()[i].getName();
            boolean simple = arguments[i] == null || BeanUtils.isSimpleValueType(arguments[i].getClass());
            if (!simple
                    || !(expression.isEmpty()
                            || expression.matches("(?s).*#(\\Q" + name + "\\E|[pa]" + i + ")\\b.*"))) {
                throw new IllegalStateException("Its key may not hold all of '" + name
                        + "', so a kept copy of that argument could go out of date. Pass only what the key needs.");
            }
        }
    }
}
