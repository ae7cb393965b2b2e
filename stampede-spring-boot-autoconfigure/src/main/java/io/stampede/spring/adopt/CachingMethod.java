package io.stampede.spring.adopt;

import java.lang.reflect.Method;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;
import org.springframework.cache.Cache.ValueWrapper;
import org.springframework.cache.interceptor.CacheErrorHandler;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.cache.interceptor.CachePutOperation;
import org.springframework.cache.interceptor.SimpleCacheErrorHandler;
import org.springframework.core.BridgeMethodResolver;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.util.ClassUtils;

/** What all calls of one method on one class have in common. Two calls are of the same method if they share this object. */
final class CachingMethod {

    enum ResultStyle {
        BLOCKING,
        FUTURE,
        PUBLISHER
    }

    private static final Log log = LogFactory.getLog(CachingMethod.class);

    private static final boolean REACTOR =
            ClassUtils.isPresent("reactor.core.publisher.Flux", CachingMethod.class.getClassLoader());

    /** Stand for code that uses a {@code Cache} itself. */
    static final CachingMethod DIRECT = ofCache("get", Callable.class);

    static final CachingMethod DIRECT_FUTURE = ofCache("retrieve", Supplier.class);

    final Method bridged;
    final Class<?> returnType;
    final ResultStyle style;
    final List<CacheOperation> operations;
    final Supplier<CacheErrorHandler> errorHandler;

    /** Whether the method has a {@code @CachePut}. */
    final boolean puts;

    private final AtomicBoolean warned = new AtomicBoolean();

    CachingMethod(Method method, List<CacheOperation> operations, Supplier<CacheErrorHandler> errorHandler) {
        this.operations = operations;
        this.errorHandler = errorHandler;
        bridged = BridgeMethodResolver.findBridgedMethod(method);
        returnType = method.getReturnType();
        puts = operations.stream().anyMatch(CachePutOperation.class::isInstance);
        boolean publishes = REACTOR
                && (KotlinDetector.isSuspendingFunction(method)
                        || ReactiveAdapterRegistry.getSharedInstance().getAdapter(returnType) != null);
        style = returnType == CompletableFuture.class
                ? ResultStyle.FUTURE
                : publishes ? ResultStyle.PUBLISHER : ResultStyle.BLOCKING;
    }

    private static CachingMethod ofCache(String name, Class<?> loader) {
        return new CachingMethod(
                ClassUtils.getMethod(Cache.class, name, Object.class, loader), List.of(), SimpleCacheErrorHandler::new);
    }

    /** What a blocking method returns for a cached value. Spring's caches hold the content of an {@code Optional}. */
    @Nullable
    Object resultOf(ValueWrapper cached) {
        Object value = cached.get();
        return returnType == Optional.class && !(value instanceof Optional) ? Optional.ofNullable(value) : value;
    }

    /** Logs why, for the method's first such call. */
    void cannotBeKeptWarm(RuntimeException reason) {
        if (!warned.getAndSet(true)) {
            log.warn("A call of " + this + " cannot be kept warm, so only reads refresh its value. "
                    + reason.getMessage());
        }
    }

    @Override
    public String toString() {
        return ClassUtils.getQualifiedMethodName(bridged);
    }
}
