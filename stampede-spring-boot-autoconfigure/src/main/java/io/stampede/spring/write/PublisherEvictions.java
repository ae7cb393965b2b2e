package io.stampede.spring.write;

import io.stampede.core.cache.CacheWrite;
import io.stampede.core.cache.OpenTransactions;
import io.stampede.core.cache.Writes;
import io.stampede.core.concurrent.WaitStrategy;
import io.stampede.spring.transaction.ReactiveTransactions;
import io.stampede.spring.transaction.Transactions;
import io.stampede.spring.write.AsyncEvictions.Completion;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/**
 * Evicts when a subscription to a method's {@code Mono} or {@code Flux} ends. A write may have happened before the
 * publisher fails or the subscriber cancels, so those evict too.
 */
record PublisherEvictions(boolean isFlux, Transactions transactions, WaitStrategy waitStrategy)
        implements AsyncEvictions.Wrapper {

    /** Returns the interface, so that the JVM does not load this class, which needs Reactor, to verify a caller. */
    static AsyncEvictions.Wrapper of(boolean isFlux, Transactions transactions, WaitStrategy waitStrategy) {
        return new PublisherEvictions(isFlux, transactions, waitStrategy);
    }

    @Override
    public Object evictAfter(Object returned, AsyncEvictions evictions) {
        Publisher<?> publisher = (Publisher<?>) returned;
        OpenTransactions open = transactions.open();
        Function<Throwable, Mono<Object>> onError =
                failure -> evict(evictions, Completion.FAILURE, null, open).then(Mono.error(failure));
        Function<ContextView, Runnable> onCancel =
                subscriber -> () -> evict(evictions, Completion.CANCELLATION, null, open)
                        .onErrorComplete()
                        .contextWrite(subscriber)
                        .subscribe();
        if (isFlux) {
            return Flux.deferContextual(subscriber -> Flux.<Object>from(publisher)
                    .doOnCancel(onCancel.apply(subscriber))
                    .onErrorResume(onError)
                    .concatWith(evict(evictions, Completion.RESULT, null, open)));
        }
        return Mono.deferContextual(subscriber -> {
            // Some operators cancel once they have their value, which must not pass for a result that is unknown.
            AtomicBoolean hasResult = new AtomicBoolean();
            return Mono.<Object>from(publisher)
                    .singleOptional()
                    .doOnCancel(() -> {
                        if (!hasResult.get()) {
                            onCancel.apply(subscriber).run();
                        }
                    })
                    .onErrorResume(failure -> onError.apply(failure).singleOptional())
                    .delayUntil(result -> {
                        hasResult.set(true);
                        return evict(evictions, Completion.RESULT, result.orElse(null), open);
                    })
                    .flatMap(Mono::justOrEmpty);
        });
    }

    /** The write may belong to the transaction of the caller's thread or not, so it evicts now and at that commit. */
    private Mono<Void> evict(
            AsyncEvictions evictions, Completion completion, @Nullable Object result, OpenTransactions open) {
        return Mono.deferContextual(subscriber -> {
            WriteCollector collected = evictions.dueAt(completion, result);
            List<CacheWrite> due = collected.toList();
            Writes writes = transactions.writes();
            writes.evictAtCommits(due, open);
            Mono<Void> apply =
                    Mono.fromFuture(() -> waitStrategy.awaitStore(writes.apply(due)), /* suppressCancel= */ true);
            boolean deferred = Transactions.HAS_REACTIVE && ReactiveTransactions.defer(subscriber, apply);
            RuntimeException failure = collected.failure();
            return (deferred ? Mono.<Void>empty() : apply).then(failure == null ? Mono.empty() : Mono.error(failure));
        });
    }
}
