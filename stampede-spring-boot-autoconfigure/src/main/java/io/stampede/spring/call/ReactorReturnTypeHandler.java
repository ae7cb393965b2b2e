package io.stampede.spring.call;

import io.stampede.core.cache.NamedCache;
import io.stampede.core.cache.Transaction;
import io.stampede.core.cache.TypedCache;
import io.stampede.core.concurrent.Time;
import io.stampede.core.concurrent.WaitStrategy;
import io.stampede.core.load.LoadContext;
import io.stampede.objects.model.Sharing;
import io.stampede.spring.aop.AdviceChain;
import io.stampede.spring.call.CallerThreadWaitStrategy.Waiter;
import io.stampede.spring.call.KeyedCall.Item;
import io.stampede.spring.context.CallerContext;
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
import java.util.function.Function;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.Fuseable;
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

    private static final String SECURITY = "org.springframework.security.core.context.SecurityContext";

    private final boolean isFlux;
    private final CurrentCaller caller;
    private final Executor continuations;

    private ReactorReturnTypeHandler(ReturnType.ReturnStyle style, CurrentCaller caller, Executor continuations) {
        this.isFlux = style == ReturnType.ReturnStyle.FLUX;
        this.caller = caller;
        this.continuations = continuations;
    }

    /** Returns the interface, so that the JVM does not load this class, which needs Reactor, to verify a caller. */
    static ReturnTypeHandler of(ReturnType.ReturnStyle style, CurrentCaller caller, Executor continuations) {
        return new ReactorReturnTypeHandler(style, caller, continuations);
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
        SubscriberRead subscription = new SubscriberRead(Context.of(lasting), null);
        subscription.subscriberGone.tryEmitEmpty();
        return subscription;
    }

    @Override
    public Object completed(@Nullable Object value) {
        return toReturnType(Mono.justOrEmpty(value));
    }

    /** If a load may start on any thread, all is left until subscription, unless the keys need this thread. */
    @Override
    public Object resolveKeysAndRead(CachedMethod method, MethodInvocation invocation) {
        if (method.scope() != null
                || RefreshBlock.current() != null
                || method.isBoundToThread()
                || (method.keyDependsOnThread() && AdviceChain.repeatable(invocation) != null)) {
            return read(method.resolveKeys(invocation));
        }
        return toReturnType(Mono.deferContextual(
                method.mayStartOnAnyThread()
                        ? subscriber -> callOfSubscriber(method, invocation, subscriber, Waiter.SUBSCRIBER)
                        : new Subscribers(method.resolveKeys(invocation), /* resolvesKeysAgain= */ true)));
    }

    @Override
    public Object read(KeyedCall call) {
        return toReturnType(Mono.deferContextual(new Subscribers(call, /* resolvesKeysAgain= */ false)));
    }

    /** Makes the call anew, with the subscriber's keys and thread locals. */
    private Mono<Object> callOfSubscriber(
            CachedMethod method, MethodInvocation invocation, ContextView subscriber, Waiter waiter) {
        LocalHits hits = hitsOf(method.resolveKeys(invocation), subscriber, null);
        return isAnswered(hits)
                ? answer(hits)
                : new SubscriberRead(subscriber, null)
                        .readHere(hits, caller.propagator().capture(), waiter);
    }

    /**
     * Serves the subscribers to one call's publisher, and is made on the caller's thread. A retry belongs to the original
     * call. A subscription after a success is a new call, made by the subscriber, unless loads are bound to a thread.
     * Only the caller's thread is known to have the thread locals that the body needs.
     */
    private final class Subscribers implements Function<ContextView, Mono<Object>> {

        private final KeyedCall call;
        private final boolean resolvesKeysAgain;
        private final Thread callerThread = Thread.currentThread();
        private final CallerContext context = caller.propagator().capture();
        private final boolean bound;
        private final @Nullable Built built;
        private volatile boolean answered;

        Subscribers(KeyedCall call, boolean resolvesKeysAgain) {
            this.call = call;
            this.resolvesKeysAgain = resolvesKeysAgain;
            bound = call.method().isBoundToThread();
            built = callNow(call, bound);
        }

        @Override
        public Mono<Object> apply(ContextView subscriber) {
            boolean isOriginalCall = !answered;
            if (!isOriginalCall && resolvesKeysAgain) {
                return callOfSubscriber(call.method(), call.invocation(), subscriber, waiterBeforeBody(true));
            }
            Built body = isOriginalCall ? built : null;
            LocalHits hits = hitsOf(call, subscriber, body);
            if (body == null && isAnswered(hits)) {
                answered = !bound;
                return answer(hits);
            }
            SubscriberRead subscription = new SubscriberRead(subscriber, body);
            Waiter waiter = body != null
                    ? Waiter.SUBSCRIBER_AFTER_BODY
                    : waiterBeforeBody(!isOriginalCall || bound || couldNotBeCalledEarlier(call, hits.parent()));
            Mono<Object> result = hasCallersKeys(call)
                    ? subscription.readHere(hits, context, waiter)
                    : subscription.readElsewhere(hits, context);
            return result.doOnNext(value -> subscription.warnIfWorkWasWasted(call))
                    .doOnSuccess(value -> answered = !bound);
        }

        private Waiter waiterBeforeBody(boolean mayStore) {
            return mayStore && Thread.currentThread() == callerThread ? Waiter.SUBSCRIBER : Waiter.DETACHED_SUBSCRIBER;
        }
    }

    /**
     * Runs the method's body now, as it would run without a cache, if it needs this thread and a load is likely. That
     * normally only builds a publisher, which does no work unless a load subscribes to it. A batch cannot be called yet,
     * because it is not known which ids it is to load. Returns null if the body is left until subscription.
     */
    private @Nullable Built callNow(KeyedCall call, boolean bound) {
        CachedMethod method = call.method();
        TypedCache typedCache = method.typedCache();
        if (method.isBatch()
                || (!bound && method.mayStartOnAnyThread())
                || (typedCache.cache().backgroundDisabledReason() == null
                        && !call.isInRefreshBlock()
                        && typedCache.wouldHit(call.keys()[0]))) {
            return null;
        }
        LoadContext ahead = LoadContext.ahead(typedCache);
        Object publisher = ahead.around(() -> publisherOf(call));
        Transaction transaction = caller.transactions().current();
        ahead.withholdIfRolledBack(transaction);
        return new Built(publisher, ahead, Transaction.earliest(transaction, ahead.began()));
    }

    /**
     * Whether the call is a batch, or an inner layer of a running load of its key. Any other call that expected a hit leaves
     * storing to the next caller, whose body will run on their own thread.
     */
    private static boolean couldNotBeCalledEarlier(KeyedCall call, @Nullable LoadContext parent) {
        return call.method().isBatch()
                || (parent != null && parent.isLoading(call.method().typedCache(), call.keys()[0]));
    }

    /** What the body throws is a failure of the load, which a value from the cache may make needless. */
    private static Object publisherOf(KeyedCall call) {
        try {
            return Objects.requireNonNull(call.proceed(call.items()), "The method returned a null publisher");
        } catch (Throwable thrown) {
            return Mono.error(thrown);
        }
    }

    /** A subscriber who has no transaction loads in the one whose uncommitted data the body may have read. */
    private LocalHits hitsOf(KeyedCall call, ContextView subscriber, @Nullable Built body) {
        Transaction reactive = Transactions.HAS_REACTIVE ? ReactiveTransactions.current(subscriber) : null;
        Transaction subscribers = reactive == null ? caller.transactions().current() : reactive;
        return new LocalHits(
                call,
                subscribers != null || body == null ? subscribers : body.ahead().uncommittedTransaction(),
                subscriber.<LoadContext>getOrEmpty(LoadContext.class).orElse(LoadContext.current()));
    }

    /** Whether the hits are all that the subscriber needs. A call that may be kept warm needs a {@link SubscriberRead}. */
    private static boolean isAnswered(LocalHits hits) {
        return hits.missing().isEmpty() && hits.call().method().keeper() == null;
    }

    private static Mono<Object> answer(LocalHits hits) {
        return Mono.justOrEmpty(hits.resultWith(List.of()));
    }

    /**
     * The publisher that a method has returned on its caller's thread, and what its body has depended on.
     *
     * @param readsSince how old the data that the body has read may be, as in the snapshot of a transaction
     */
    private record Built(
            Object publisher, LoadContext ahead, @Nullable Long readsSince) {}

    private static boolean hasCallersKeys(KeyedCall call) {
        try {
            return call.hasSameScopeAndKeys(call.method().keyDependsOnThread() ? call.items() : List.of());
        } catch (RuntimeException noContextHere) {
            return false;
        }
    }

    /** One subscriber's read, and the load that it may lead. */
    private final class SubscriberRead implements MethodRunner {

        private final ContextView subscriber;

        private final @Nullable Built built;

        private final Sinks.Empty<Void> subscriberGone = Sinks.empty();
        private volatile boolean loaded;

        SubscriberRead(ContextView subscriber, @Nullable Built built) {
            this.subscriber = subscriber;
            this.built = built;
        }

        /** Reads on a thread that has the caller's scope and keys. If no other thread would, it waits here. */
        Mono<Object> readHere(LocalHits hits, CallerContext context, Waiter waiter) {
            CallerThreadWaitStrategy waitStrategy = new CallerThreadWaitStrategy(
                    continuations, hits.call(), caller.transactions().current(), waiter);
            try {
                return read(hits, waitStrategy.contextFrom(context), waitStrategy);
            } finally {
                waitStrategy.returned();
            }
        }

        /**
         * Reads on a thread that lacks the caller's scope or keys, so any load must restore the captured context. That may
         * not hold all of the caller's thread locals. The thread never blocks, since it has nothing that a load needs.
         */
        Mono<Object> readElsewhere(LocalHits hits, CallerContext context) {
            if (built != null) {
                return read(hits, context, WaitStrategy.resumingOn(continuations));
            }
            CallerThreadWaitStrategy waitStrategy =
                    new CallerThreadWaitStrategy(continuations, hits.call(), null, Waiter.DETACHED_SUBSCRIBER);
            waitStrategy.returned();
            return read(hits, context, waitStrategy);
        }

        private Mono<Object> read(LocalHits hits, CallerContext context, WaitStrategy waitStrategy) {
            CompletableFuture<@Nullable Object> result =
                    new CachedInvocation(hits.call(), this, context).read(hits, waitStrategy);
            return Mono.fromFuture(result, /* suppressCancel= */ true)
                    .doFinally(signal -> subscriberGone.tryEmitEmpty());
        }

        @Override
        public CompletableFuture<@Nullable Object> run(KeyedCall call, List<Item> wanted, LoadContext load)
                throws Throwable {
            loaded = true;
            if (built != null) {
                load.continueFrom(built.ahead());
            }
            return follow(built == null ? call.proceed(wanted) : built.publisher(), call, load);
        }

        /** A publisher such as {@code Mono.just(query())} shows that the body has done the work which the cache is to save. */
        void warnIfWorkWasWasted(KeyedCall call) {
            if (!loaded && built != null && built.publisher() instanceof Fuseable.ScalarCallable<?>) {
                call.method()
                        .typedCache()
                        .cache()
                        .stats()
                        .warnOnce(
                                "ran the body of " + call.method() + " for a caller who needed no load. If the body"
                                        + " does its work at once, as in Mono.just(query()), move that into Mono.fromCallable.");
            }
        }

        /**
         * A subscriber cannot cancel a load, because others may be waiting for it. But a load that hangs would then
         * keep its permit for ever, so it is cancelled once it has run for twice {@code load-timeout} and its
         * subscriber has gone. The timer starts only then, because setting it wakes another thread.
         */
        @Override
        public CompletableFuture<@Nullable Object> follow(@Nullable Object returned, KeyedCall call, LoadContext load) {
            NamedCache cache = call.method().typedCache().cache();
            Time time = cache.context().time();
            long hungAt = time.now() + 2 * cache.policy().loadTimeout().toNanos();
            Mono<Long> hung = Mono.defer(() -> Mono.delay(Duration.ofNanos(Math.max(0, hungAt - time.now()))));
            Publisher<?> publisher =
                    (Publisher<?>) Objects.requireNonNull(returned, "The method returned a null publisher");
            return (isFlux ? LongFlux.collect(publisher, subscriberGone.asMono()) : Mono.<Object>from(publisher))
                    .name(cache.name())
                    .timeout(subscriberGone.asMono().then(hung))
                    .contextWrite(Context.of(subscriber).put(LoadContext.class, load))
                    .toFuture();
        }

        @Override
        public Object asReturned(CompletableFuture<@Nullable Object> result) {
            Mono<Object> value = Mono.fromFuture(result, /* suppressCancel= */ true);
            // Aspects that run again get only the start of a long Flux, since the rest can be read once.
            return isFlux ? value.flatMapIterable(elements -> (List<?>) elements) : value;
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
        public @Nullable Long bodyBegan() {
            return built == null ? null : built.readsSince();
        }
    }

    private Object toReturnType(Mono<Object> value) {
        return isFlux ? value.flatMapMany(LongFlux::elementsOf) : value;
    }
}
