package io.stampede.spring.adopt;

import io.stampede.core.concurrent.Time;
import io.stampede.core.load.LoadContext;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.cache.Cache.ValueWrapper;
import org.springframework.core.ReactiveAdapter;
import org.springframework.core.ReactiveAdapterRegistry;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Operators;

/** Coordinates the loads of methods that return a publisher. Each subscription is one load, and none blocks a thread. */
final class PublisherLoads {

    /**
     * Spring puts a {@code Flux} only once its subscriber has read it all, and that subscriber may be slow, or be waiting for
     * another caller of the key. So the others stop waiting if the subscriber still holds the source back after this time.
     */
    private static final long LONGEST_WAIT_FOR_SUBSCRIBER =
            Duration.ofMillis(100).toNanos();

    private PublisherLoads() {}

    /** A suspending function shows only by its result which kind of publisher it is. */
    private static @Nullable ReactiveAdapter adapterOf(CachingMethod method, @Nullable Object result) {
        ReactiveAdapterRegistry registry = ReactiveAdapterRegistry.getSharedInstance();
        ReactiveAdapter declared = registry.getAdapter(method.returnType);
        return declared != null || result == null ? declared : registry.getAdapter(result.getClass());
    }

    /** Where Spring would call the method on the caller's thread, it is called there, and only its publisher waits. */
    static @Nullable Object invoke(CachingCall call, AdoptedRead lookup, Supplier<@Nullable Object> invoker) {
        if (!lookup.missedAtOnce) {
            // Spring reads asynchronously for a suspending function only where it then expects a Mono of it.
            ReactiveAdapter expected = Objects.requireNonNull(adapterOf(call.method, Mono.empty()));
            return load(call, lookup, expected, invoker, null);
        }
        // A replay's load is running already. Any other begins only when the publisher is subscribed to.
        LoadContext ahead = call.replayed == null ? LoadContext.ahead(lookup.adopted.records.entries) : null;
        Object returned;
        try {
            returned = ahead == null ? invoker.get() : ahead.around(invoker);
        } catch (RuntimeException e) {
            ReactiveAdapter declared = adapterOf(call.method, null);
            if (declared == null || lookup.held == null || !lookup.isFresh()) {
                throw e;
            }
            // This was an early refresh, so the failure may be hidden.
            return load(call, lookup, declared, () -> declared.fromPublisher(Mono.error(e)), ahead);
        }
        ReactiveAdapter adapter = adapterOf(call.method, returned);
        return adapter == null || returned == null ? returned : load(call, lookup, adapter, () -> returned, ahead);
    }

    private static Object load(
            CachingCall call,
            AdoptedRead lookup,
            ReactiveAdapter adapter,
            Supplier<@Nullable Object> source,
            @Nullable LoadContext ahead) {
        Flux<Object> values = Flux.deferContextual(context -> {
            LoadContext parent =
                    context.<LoadContext>getOrEmpty(LoadContext.class).orElse(LoadContext.current());
            CompletableFuture<AdoptedLoad> begun =
                    AdoptedLoad.begin(call, lookup, source, /* blocks= */ false, ahead, parent);
            AtomicBoolean taken = new AtomicBoolean();
            return Mono.fromFuture(begun, /* suppressCancel= */ true)
                    .doOnCancel(() -> begun.thenAccept(own -> {
                        if (!taken.get()) {
                            own.end();
                        }
                    }))
                    .flatMapMany(own -> {
                        taken.set(true);
                        return valuesOf(call, own, adapter);
                    });
        });
        return adapter.fromPublisher(adapter.isMultiValue() ? values : values.singleOrEmpty());
    }

    private static Flux<Object> valuesOf(CachingCall call, AdoptedLoad own, ReactiveAdapter adapter) {
        call.resultIsOf(own);
        ValueWrapper served = own.served;
        if (served != null) {
            return published(served, adapter);
        }
        RuntimeException thrown = own.thrown;
        Publisher<Object> source = thrown == null ? adapter.toPublisher(own.result) : Mono.error(thrown);
        LoadContext load = Objects.requireNonNull(own.context);
        AtomicBoolean emitted = new AtomicBoolean();
        Time time = own.lookup.adopted.named.context().time();
        Flux<Object> values =
                adapter.isMultiValue() ? whenHeldBack(Flux.from(source), time, own::end) : Flux.from(source);
        return values.contextWrite(context -> context.put(LoadContext.class, load))
                .doOnNext(element -> emitted.set(true))
                .doOnError(own::failed)
                .onErrorResume(
                        failure -> !emitted.get(),
                        failure -> Mono.fromFuture(own.fallback(failure))
                                .switchIfEmpty(Mono.error(failure))
                                .flatMapMany(old -> published(old, adapter)))
                .doOnComplete(() -> call.resultIsOf(own))
                // Spring has put the result by now, unless it does so through a future, as under sync = true.
                .doFinally(signal -> {
                    if (!call.sync) {
                        call.end(own);
                    }
                });
    }

    /** Runs the action if the subscriber wants no element a while after they last ran out of demand. It is for one subscription. */
    private static Flux<Object> whenHeldBack(Flux<Object> source, Time time, Runnable action) {
        AtomicLong demand = new AtomicLong();
        AtomicBoolean checking = new AtomicBoolean();
        Runnable check = () -> {
            checking.set(false);
            if (demand.get() == 0) {
                checking.set(true);
                action.run();
            }
        };
        return source.doOnRequest(more -> demand.accumulateAndGet(more, Operators::addCap))
                .doOnNext(element -> {
                    if (demand.decrementAndGet() == 0 && !checking.getAndSet(true)) {
                        time.after(LONGEST_WAIT_FOR_SUBSCRIBER, check);
                    }
                });
    }

    private static Flux<Object> published(ValueWrapper cached, ReactiveAdapter adapter) {
        return adapter.isMultiValue() && cached.get() instanceof Iterable<?> elements
                ? Flux.fromIterable(elements)
                : Mono.<Object>justOrEmpty(cached.get()).flux();
    }

    /** A publisher like the result, which completes only after the call's writes. */
    static Object after(Object result, CachingCall call) {
        ReactiveAdapter adapter = adapterOf(call.method, result);
        if (adapter == null) {
            return result;
        }
        Flux<Object> values = Flux.from(adapter.<Object>toPublisher(result))
                .concatWith(Mono.fromFuture(call.writes::made, /* suppressCancel= */ true)
                        .then(Mono.empty()));
        return adapter.fromPublisher(adapter.isMultiValue() ? values : values.singleOrEmpty());
    }

    /** Starts a publisher that nobody is waiting for. Its load hears of any failure by itself. */
    static void subscribe(Object result) {
        ReactiveAdapter adapter = ReactiveAdapterRegistry.getSharedInstance().getAdapter(result.getClass());
        if (adapter != null) {
            Flux.from(adapter.toPublisher(result)).onErrorComplete().subscribe();
        }
    }
}
