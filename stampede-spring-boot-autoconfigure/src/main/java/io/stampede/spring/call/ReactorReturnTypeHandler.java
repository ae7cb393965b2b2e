package io.stampede.spring.call;

import io.stampede.core.cache.LoadContext;
import io.stampede.core.cache.Transaction;
import io.stampede.core.concurrent.WaitStrategy;
import io.stampede.objects.model.Sharing;
import io.stampede.spring.aop.AdviceChain;
import io.stampede.spring.call.CallerThreadWaitStrategy.Blocks;
import io.stampede.spring.call.KeyedCall.Item;
import io.stampede.spring.context.CallerContext;
import io.stampede.spring.context.ContextPropagator;
import io.stampede.spring.method.ReturnType;
import io.stampede.spring.transaction.ReactiveTransactions;
import io.stampede.spring.transaction.Transactions;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * Handles methods that return a {@code Mono} or {@code Flux}, and Kotlin's suspending functions. Each subscription
 * reads the cache anew. A load subscribes to the method's publisher separately, with the Reactor context of the
 * subscriber who began it, so a subscriber who cancels does not cancel the load that others wait for.
 */
final class ReactorReturnTypeHandler implements ReturnTypeHandler.Asynchronous {

    private static final int MAX_ELEMENTS = 100_000;
    private static final String SECURITY = "org.springframework.security.core.context.SecurityContext";

    private final boolean isFlux;
    private final Transactions transactions;
    private final ContextPropagator propagator;
    private final Executor continuations;

    private ReactorReturnTypeHandler(
            ReturnType.Style style,
            Transactions transactions,
            ContextPropagator propagator,
            Executor continuations) {
        this.isFlux = style == ReturnType.Style.FLUX;
        this.transactions = transactions;
        this.propagator = propagator;
        this.continuations = continuations;
    }

    /** Returns the interface, so that the JVM does not load this class, which needs Reactor, to verify a caller. */
    static ReturnTypeHandler of(
            ReturnType.Style style,
            Transactions transactions,
            ContextPropagator propagator,
            Executor continuations) {
        return new ReactorReturnTypeHandler(style, transactions, propagator, continuations);
    }

    @Override
    public boolean isLazy() {
        return true;
    }

    @Override
    public MethodRunner runner() {
        return withoutSubscriber(Context.empty());
    }

    /** A runner with the part of a subscriber's context that may outlive their request. */
    private MethodRunner withoutSubscriber(ContextView subscriber) {
        Map<Object, Object> lasting = new HashMap<>();
        subscriber.forEach((key, value) -> {
            if (value instanceof Mono<?> lazy
                    && key instanceof Class<?> type
                    && type.getName().equals(SECURITY)) {
                // Spring Security's Mono reads from the request, so only its result is kept.
                lasting.put(key, Mono.fromFuture(lazy.toFuture(), /* suppressCancel= */ true));
            } else if (!(value instanceof LoadContext) && !Sharing.belongsToRequest(value.getClass())) {
                lasting.put(key, value);
            }
        });
        Subscription subscription = new Subscription(Context.of(lasting), null);
        subscription.subscriberGone.tryEmitEmpty();
        return subscription;
    }

    @Override
    public Object completed(@Nullable Object value) {
        return toReturnType(Mono.justOrEmpty(value));
    }

    /** The keys are worked out on subscription, unless they need thread locals that the caller or an aspect has set. */
    @Override
    public Object resolveKeysAndRead(CachedMethod method, MethodInvocation invocation) throws Throwable {
        if (method.scope() != null
                || RefreshBlock.current() != null
                || method.isBoundToThread()
                || (method.keyDependsOnThread() && AdviceChain.repeatable(invocation) != null)) {
            return read(method.resolveKeys(invocation));
        }
        return toReturnType(Mono.deferContextual(subscriber ->
                new Subscription(subscriber, null).readAsCaller(method.resolveKeys(invocation), propagator.capture())));
    }

    /**
     * Reads for a caller whose scope or key comes from a thread local. If nothing would carry that to the subscriber's
     * thread and a load is likely, the method is called now, as it would be without a cache. That only assembles a
     * publisher: no work is done unless a load subscribes to it.
     */
    @Override
    public Object read(KeyedCall call) throws Throwable {
        CachedMethod method = call.method();
        boolean callsNow = method.isBoundToThread()
                && !method.isBatch()
                && (method.typedCache().cache().backgroundDisabledReason() != null
                        || !method.typedCache().holdsFresh(call.items().get(0).key()));
        Object assembled = callsNow ? call.proceed(call.items()) : null;
        CallerContext context = propagator.capture();
        return toReturnType(Mono.deferContextual(subscriber -> {
            Subscription subscription = new Subscription(subscriber, assembled);
            return hasCallersKeys(call)
                    ? subscription.readAsCaller(call, context)
                    : subscription.readElsewhere(call, context);
        }));
    }

    private static boolean hasCallersKeys(KeyedCall call) {
        try {
            return call.hasSameScopeAndKeys(call.items());
        } catch (RuntimeException noContextHere) {
            return false;
        }
    }

    /** One subscriber's read, and the load that it may lead. */
    private final class Subscription implements MethodRunner {

        private final ContextView subscriber;

        /** The publisher that the method has already returned on the caller's thread, if it was called there. */
        private final @Nullable Object assembled;

        private final Sinks.Empty<Void> subscriberGone = Sinks.empty();

        Subscription(ContextView subscriber, @Nullable Object assembled) {
            this.subscriber = subscriber;
            this.assembled = assembled;
        }

        /** Reads on a thread that has the caller's scope and keys. If no other thread would, it waits here. */
        Mono<Object> readAsCaller(KeyedCall call, CallerContext context) {
            CallerThreadWaitStrategy waitStrategy =
                    new CallerThreadWaitStrategy(continuations, call, transactions.current(), Blocks.NEVER);
            try {
                return read(call, waitStrategy.contextFrom(context), waitStrategy);
            } finally {
                waitStrategy.returned();
            }
        }

        /** Reads on a thread that lacks the caller's scope or keys, so any load must restore the captured context. */
        Mono<Object> readElsewhere(KeyedCall call, CallerContext context) {
            return read(call, context, WaitStrategy.resumingOn(continuations));
        }

        private Mono<Object> read(KeyedCall call, CallerContext context, WaitStrategy waitStrategy) {
            Transaction reactive = Transactions.HAS_REACTIVE ? ReactiveTransactions.current(subscriber) : null;
            LoadContext parent =
                    subscriber.<LoadContext>getOrEmpty(LoadContext.class).orElse(LoadContext.current());
            CompletableFuture<@Nullable Object> result = new CachedInvocation(call, this, context, transactions)
                    .read(waitStrategy, reactive == null ? transactions.current() : reactive, parent);
            return Mono.fromFuture(result, /* suppressCancel= */ true)
                    .doFinally(signal -> subscriberGone.tryEmitEmpty());
        }

        @Override
        public CompletableFuture<@Nullable Object> run(KeyedCall call, List<Item> wanted, LoadContext load)
                throws Throwable {
            return follow(assembled == null ? call.proceed(wanted) : assembled, call, load);
        }

        /**
         * A subscriber cannot cancel a load, because others may be waiting for it. But a load that hangs would then
         * keep its permit for ever, so it is cancelled once it has run for twice {@code load-timeout} and its
         * subscriber has gone.
         */
        @Override
        public CompletableFuture<@Nullable Object> follow(@Nullable Object returned, KeyedCall call, LoadContext load) {
            Duration hung =
                    call.method().typedCache().cache().policy().loadTimeout().multipliedBy(2);
            return collect(returned)
                    .timeout(Mono.delay(hung).then(subscriberGone.asMono()))
                    .contextWrite(Context.of(subscriber).put(LoadContext.class, load))
                    .toFuture();
        }

        @Override
        public Object asReturned(CompletableFuture<@Nullable Object> result) {
            return toReturnType(Mono.fromFuture(result, /* suppressCancel= */ true));
        }

        @Override
        public MethodRunner withoutCaller() {
            return withoutSubscriber(subscriber);
        }

        @Override
        public boolean startsAfterCall() {
            return true;
        }

        @Override
        public boolean wasCalledByCaller() {
            return assembled != null;
        }
    }

    private Mono<Object> collect(@Nullable Object returned) {
        Publisher<?> publisher =
                (Publisher<?>) Objects.requireNonNull(returned, "The method returned a null publisher");
        if (!isFlux) {
            return Mono.from(publisher);
        }
        return Flux.from(publisher).take(MAX_ELEMENTS + 1L).collectList().map(elements -> {
            if (elements.size() > MAX_ELEMENTS) {
                throw new IllegalStateException("A cached Flux may have at most " + MAX_ELEMENTS
                        + " elements. Cache it page by page, or remove @StampedeSafe.");
            }
            return elements;
        });
    }

    private Object toReturnType(Mono<Object> value) {
        return isFlux ? value.flatMapIterable(elements -> (List<?>) elements) : value;
    }
}
