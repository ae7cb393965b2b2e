package io.stampede.spring.adopt;

import java.lang.reflect.Method;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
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

    enum Style {
        BLOCKING,
        FUTURE,
        PUBLISHER
    }

    /** Stand for code that uses a {@code Cache} itself. */
    static final CachingMethod DIRECT = direct(Style.BLOCKING);

    static final CachingMethod DIRECT_FUTURE = direct(Style.FUTURE);

    private static final Log log = LogFactory.getLog(CachingMethod.class);

    private static final boolean REACTOR =
            ClassUtils.isPresent("reactor.core.publisher.Flux", CachingMethod.class.getClassLoader());

    /** Null for code that uses a {@code Cache} itself. */
    private final @Nullable Method bridged;

    private final Class<?> returnType;
    private final Style style;
    private final List<CacheOperation> operations;
    private final boolean puts;
    private final Supplier<CacheErrorHandler> errorHandler;
    private final AtomicBoolean warned = new AtomicBoolean();

    private CachingMethod(
            @Nullable Method bridged,
            Class<?> returnType,
            Style style,
            List<CacheOperation> operations,
            Supplier<CacheErrorHandler> errorHandler) {
        this.bridged = bridged;
        this.returnType = returnType;
        this.style = style;
        this.operations = operations;
        this.errorHandler = errorHandler;
        puts = operations.stream().anyMatch(CachePutOperation.class::isInstance);
    }

    static CachingMethod of(Method method, List<CacheOperation> operations, Supplier<CacheErrorHandler> errorHandler) {
        Class<?> type = method.getReturnType();
        boolean publishes = REACTOR
                && (KotlinDetector.isSuspendingFunction(method)
                        || ReactiveAdapterRegistry.getSharedInstance().getAdapter(type) != null);
        Style style = type == CompletableFuture.class ? Style.FUTURE : publishes ? Style.PUBLISHER : Style.BLOCKING;
        return new CachingMethod(BridgeMethodResolver.findBridgedMethod(method), type, style, operations, errorHandler);
    }

    private static CachingMethod direct(Style style) {
        return new CachingMethod(null, Object.class, style, List.of(), SimpleCacheErrorHandler::new);
    }

    @SuppressWarnings("ReferenceEquality") // a shortcut before equals
    boolean is(Method other) {
        return other == bridged || other.equals(bridged);
    }

    List<CacheOperation> operations() {
        return operations;
    }

    Style style() {
        return style;
    }

    Class<?> returnType() {
        return returnType;
    }

    /** What a blocking method returns for a cached value. Spring's caches hold the content of an {@code Optional}. */
    @Nullable
    Object resultOf(ValueWrapper cached) {
        Object value = cached.get();
        return returnType == Optional.class && !(value instanceof Optional) ? Optional.ofNullable(value) : value;
    }

    /** Whether the method has a {@code @CachePut}. */
    boolean puts() {
        return puts;
    }

    /** Logs why, for the method's first such call. */
    void cannotBeKeptWarm(RuntimeException reason) {
        if (!warned.getAndSet(true)) {
            log.warn("A call of " + this + " cannot be kept warm, so only reads refresh its value. "
                    + reason.getMessage());
        }
    }

    CacheErrorHandler errorHandler() {
        return errorHandler.get();
    }

    @Override
    public String toString() {
        return bridged == null ? "Cache.get" : ClassUtils.getQualifiedMethodName(bridged);
    }
}
