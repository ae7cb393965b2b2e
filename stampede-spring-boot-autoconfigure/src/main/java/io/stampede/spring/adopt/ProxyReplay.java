package io.stampede.spring.adopt;

import io.stampede.core.concurrent.WaitStrategy;
import io.stampede.core.load.LoadContext;
import io.stampede.core.load.Loader.ContextLostException;
import io.stampede.core.load.ReadRequest;
import io.stampede.core.store.Address;
import io.stampede.core.warm.WarmKeys;
import io.stampede.spring.call.KeptArguments;
import io.stampede.spring.context.CallerContext;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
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
 * context was lost on the way, and nothing is loaded.
 */
record ProxyReplay(Adoption adoption, CachingMethod method, MethodInvocation invocation) {

    private static final ThreadLocal<@Nullable AdoptedLoad> PENDING = new ThreadLocal<>();

    /** While no replay is running, a hit need not look at the thread local. */
    private static final AtomicInteger RUNNING = new AtomicInteger();

    /** The load that is making this call, if it is a replay. */
    static @Nullable AdoptedLoad take(CachingMethod called) {
        AdoptedLoad load = RUNNING.get() == 0 ? null : PENDING.get();
        if (load == null || load.origin() != called) {
            return null;
        }
        PENDING.remove();
        return load;
    }

    AdoptedLoad inBackground(AdoptedRead lookup) {
        return load(
                lookup,
                method,
                proxy(),
                invocation.getMethod(),
                invocation.getArguments().clone(),
                adoption.propagator.captureForBackground());
    }

    private Object proxy() {
        return ((ProxyMethodInvocation) invocation).getProxy();
    }

    /** It is static, so that a call that is kept refers to neither the invocation nor its arguments. */
    private static AdoptedLoad load(
            AdoptedRead lookup,
            CachingMethod method,
            Object proxy,
            Method called,
            @Nullable Object[] arguments,
            CallerContext context) {
        AtomicReference<AdoptedLoad> self = new AtomicReference<>();
        AdoptedLoad.Caller nobody = new AdoptedLoad.Caller(method, false, false, context, null, null);
        self.set(
                new AdoptedLoad(lookup.withoutValue(), nobody, () -> call(self.get(), proxy, called, arguments), null));
        return self.get();
    }

    private static @Nullable Object call(AdoptedLoad load, Object proxy, Method called, @Nullable Object[] arguments) {
        RUNNING.incrementAndGet();
        PENDING.set(load);
        try {
            Object result = AopUtils.invokeJoinpointUsingReflection(proxy, called, arguments);
            if (!load.isReplayed()) {
                throw ContextLostException.stoppedByAspect(called, null);
            }
            if (result != null && ((CachingMethod) load.origin()).style() == CachingMethod.Style.PUBLISHER) {
                PublisherLoads.subscribe(result);
            }
            return result;
        } catch (ContextLostException e) {
            throw e;
        } catch (Throwable thrown) {
            throw load.isReplayed()
                    ? new ThrowableWrapper(thrown)
                    : ContextLostException.stoppedByAspect(called, thrown);
        } finally {
            RUNNING.decrementAndGet();
            PENDING.remove();
        }
    }

    /** Notes a read of a key that is kept warm, and keeps this call if the key needs one. */
    void keepWarm(AdoptedRead lookup) {
        WarmKeys keys = lookup.adopted.shared.warmKeys();
        Object key = lookup.recordKey();
        if (keys == null
                || key == null
                || method.puts()
                || !lookup.adopted.expires
                || !keys.noteRead(key, LoadContext.current())) {
            return;
        }
        try {
            requireKeyOfAllArguments(lookup.key);
            if (!adoption.copier.isBean(proxy())
                    && !adoption.copier.isBean(Objects.requireNonNull(invocation.getThis()))) {
                throw new IllegalStateException("Its bean is not a singleton.");
            }
            KeptArguments arguments =
                    new KeptArguments(invocation.getArguments(), adoption.copier, adoption.transactions.contexts());
            CallerContext context = adoption.propagator.captureToKeep();
            AdoptedRead kept = lookup.withoutValue();
            List<Address> addresses = List.of(kept.address());
            CachingMethod of = method;
            Object proxy = proxy();
            Method called = invocation.getMethod();
            keys.keep(
                    List.of(key),
                    due -> new ReadRequest(
                            addresses,
                            load(kept, of, proxy, called, arguments.copy(), context),
                            WaitStrategy.BLOCKING,
                            null,
                            null,
                            ReadRequest.Purpose.KEEP_WARM));
        } catch (RuntimeException cannotBeKept) {
            keys.keep(List.of(key), null);
            method.cannotBeKeptWarm(cannotBeKept);
        }
    }

    /** Otherwise a refresh would store a value made from an old argument, even after an eviction. */
    private void requireKeyOfAllArguments(Object key) {
        @Nullable Object[] arguments = invocation.getArguments();
        String expression = method.operations().stream()
                .filter(CacheableOperation.class::isInstance)
                .map(CacheOperation::getKey)
                .findFirst()
                .orElse("");
        boolean holdsAll = key.equals(SimpleKeyGenerator.generateKey(arguments));
        for (int i = 0; i < arguments.length && !holdsAll; i++) {
            String name = invocation.getMethod().getParameters()[i].getName();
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
