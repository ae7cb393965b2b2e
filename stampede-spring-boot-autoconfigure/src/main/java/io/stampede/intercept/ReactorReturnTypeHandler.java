package io.stampede.intercept;

import io.stampede.concurrent.WaitStrategy;
import io.stampede.engine.CacheWrite;
import io.stampede.engine.LoadContext;
import io.stampede.engine.Transaction;
import io.stampede.intercept.CachedInvocation.Caller;
import io.stampede.intercept.CachedInvocation.Starter;
import io.stampede.transaction.OpenTransaction;
import io.stampede.transaction.ReactiveTransactions;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.util.ClassUtils;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * For methods that return a {@code Mono} or {@code Flux}, and for suspending functions. Each subscription is a call of
 * its own. The load has a subscription of its own too, with its leader's context, so nobody's cancelling reaches it.
 */
final class ReactorReturnTypeHandler implements ReturnTypeHandler.Deferred {

    private static final int MOST_ELEMENTS = 100_000;
    private static final boolean TRANSACTIONS = ClassUtils.isPresent(
            "org.springframework.transaction.reactive.TransactionContext",
            ReactorReturnTypeHandler.class.getClassLoader());

    private final boolean many;
    private final InterceptorContext interceptorContext;

    private ReactorReturnTypeHandler(boolean many, InterceptorContext interceptorContext) {
        this.many = many;
        this.interceptorContext = interceptorContext;
    }

    static ReturnTypeHandler of(boolean many, InterceptorContext interceptorContext) {
        return new ReactorReturnTypeHandler(many, interceptorContext);
    }

    @Override
    public boolean isLazy() {
        return true;
    }

    @Override
    public Object completed(@Nullable Object value) {
        return present(Mono.justOrEmpty(value));
    }

    @Override
    public Object deliver(CachedMethod method, MethodInvocation original) throws Throwable {
        if (method.scope() != null || method.isBoundToThread()) {
            return deliver(method.plan(original));
        }
        return present(Mono.deferContextual(subscriber -> read(
                method.plan(original),
                null,
                interceptorContext.contextPropagator().capture(),
                true,
                subscriber)));
    }

    /**
     * For a caller whose scope or key is their thread's. If nothing would carry that to the subscriber's thread and a
     * load is likely, the method is called now, as it would be without a cache. Only a load subscribes to its result.
     */
    @Override
    public Object deliver(CachedInvocation invocation) throws Throwable {
        CachedMethod method = invocation.method();
        boolean eager = method.isBoundToThread()
                && !method.isBatch()
                && (method.typedCache().cache().backgroundDisabledReason() != null
                        || !method.typedCache()
                                .holdsFresh(invocation.call().items().get(0).key()));
        Object assembled = eager ? invocation.proceed(invocation.call().arguments(List.of())) : null;
        Executor context = interceptorContext.contextPropagator().capture();
        return present(Mono.deferContextual(
                subscriber -> read(invocation, assembled, context, isOnCallerThread(invocation), subscriber)));
    }

    private static boolean isOnCallerThread(CachedInvocation invocation) {
        try {
            return invocation.asksTheSameHere(invocation.call().items());
        } catch (RuntimeException noContextHere) {
            return false;
        }
    }

    private Mono<Object> read(
            CachedInvocation invocation,
            @Nullable Object assembled,
            Executor context,
            boolean onCallerThread,
            ContextView subscriber) {
        // Without a cache, a subscriber who gives up ends the call. A hung load that nobody could end would keep its
        // permit.
        Sinks.Empty<Void> gone = Sinks.empty();
        Duration hung =
                invocation.method().typedCache().cache().policy().loadTimeout().multipliedBy(2);
        Starter starter = (arguments, load) -> collect(assembled == null ? invocation.proceed(arguments) : assembled)
                .timeout(Mono.delay(hung).then(gone.asMono()))
                .contextWrite(Context.of(subscriber).put(LoadContext.class, load))
                .toFuture();
        Transaction transaction = TRANSACTIONS ? ReactiveTransactions.current(subscriber) : null;
        boolean waits = onCallerThread && invocation.method().isBoundToThread();
        CallerThreadWaitStrategy waitStrategy =
                new CallerThreadWaitStrategy(interceptorContext.continuations(), waits, waits);
        try {
            return Mono.fromFuture(
                            invocation.run(new Caller(
                                    waitStrategy,
                                    transaction == null
                                            ? interceptorContext.transactions().current()
                                            : transaction,
                                    subscriber
                                            .<LoadContext>getOrEmpty(LoadContext.class)
                                            .orElse(LoadContext.current()),
                                    starter,
                                    context,
                                    () -> onCallerThread && waitStrategy.isInCall(),
                                    assembled == null)),
                            true)
                    .doFinally(signal -> gone.tryEmitEmpty());
        } finally {
            waitStrategy.returned();
        }
    }

    private Mono<Object> collect(@Nullable Object returned) {
        Publisher<?> publisher =
                (Publisher<?>) Objects.requireNonNull(returned, "The method returned a null publisher");
        if (!many) {
            return Mono.from(publisher);
        }
        return Flux.from(publisher).take(MOST_ELEMENTS + 1L).collectList().map(elements -> {
            if (elements.size() > MOST_ELEMENTS) {
                throw new IllegalStateException("A cached Flux may have at most " + MOST_ELEMENTS
                        + " elements. Cache it page by page, or remove @StampedeSafe.");
            }
            return elements;
        });
    }

    private Object present(Mono<Object> value) {
        return many ? value.flatMapIterable(elements -> (List<?>) elements) : value;
    }

    /** A subscriber who cancels may do so after the write, so that evicts too, if the key needs no result. */
    @Override
    public Object evictAfter(@Nullable Object returned, Function<@Nullable Object, List<CacheWrite>> evictions) {
        Publisher<?> publisher =
                (Publisher<?>) Objects.requireNonNull(returned, "The method returned a null publisher");
        OpenTransaction callers = interceptorContext.transactions().current();
        Function<Optional<?>, Mono<Void>> evict = result -> Mono.deferContextual(subscriber -> {
            List<CacheWrite> writes = evictions.apply(result.orElse(null));
            Mono<Void> apply = Mono.fromFuture(
                    () -> WaitStrategy.resumingOn(interceptorContext.continuations())
                            .awaitStore(interceptorContext.caches().apply(writes)),
                    true);
            boolean deferred = (TRANSACTIONS && ReactiveTransactions.defer(subscriber, apply))
                    || (callers != null && callers.defer(writes));
            return deferred ? Mono.empty() : apply;
        });
        Function<ContextView, Runnable> onCancel = subscriber -> () -> evict.apply(Optional.empty())
                .onErrorComplete()
                .contextWrite(subscriber)
                .subscribe();
        if (many) {
            return Flux.deferContextual(subscriber -> Flux.<Object>from(publisher)
                    .doOnCancel(onCancel.apply(subscriber))
                    .concatWith(evict.apply(Optional.empty())));
        }
        return Mono.deferContextual(subscriber -> Mono.from(publisher)
                .singleOptional()
                .doOnCancel(onCancel.apply(subscriber))
                .delayUntil(evict)
                .flatMap(Mono::justOrEmpty));
    }
}
