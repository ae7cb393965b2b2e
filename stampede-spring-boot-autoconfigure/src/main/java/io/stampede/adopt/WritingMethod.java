package io.stampede.adopt;

import io.stampede.annotation.MethodArguments;
import io.stampede.annotation.Operation;
import io.stampede.context.KeyScopes;
import io.stampede.engine.CacheWrite;
import io.stampede.facade.AdoptedWrites;
import io.stampede.facade.AdoptedWrites.Caller;
import io.stampede.intercept.AsyncEvictions;
import io.stampede.intercept.AsyncEvictor;
import io.stampede.intercept.CacheableMethod;
import io.stampede.transaction.Transactions;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ObjectUtils;

/**
 * The interceptor of an adopted method that puts or evicts. It keeps Spring's order: the evictions with {@code
 * beforeInvocation}, the read or the method, the puts, and the other evictions. Nothing follows an exception.
 *
 * @param reads the method's {@code @Cacheable} annotations, which a call skips if one of its puts may apply
 * @param fills the same annotations as puts, since such a call still fills their caches if none has the key
 * @param async null if the method returns a plain value
 */
record WritingMethod(
        Operation operation,
        List<AnnotatedWrite> earlyEvictions,
        CacheableMethod reads,
        List<AnnotatedWrite> fills,
        List<AnnotatedWrite> puts,
        List<AnnotatedWrite> lateEvictions,
        @Nullable AsyncEvictor async,
        KeyScopes scopes,
        Transactions transactions)
        implements MethodInterceptor {

    /** A {@code @Cacheable} has its key from before the method runs. */
    private record Fill(AnnotatedWrite write, @Nullable Object key) {}

    void check() {
        Stream.of(earlyEvictions, puts, lateEvictions).flatMap(List::stream).forEach(AnnotatedWrite::check);
    }

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        MethodArguments arguments = MethodArguments.of(invocation, operation.arity());
        UnaryOperator<@Nullable Object> afterEarlyEvictions = evictEarly(arguments);
        boolean skipsReads = fills.isEmpty() || puts.stream().anyMatch(put -> put.mayApply(arguments));
        Call call = new Call(arguments);
        if (skipsReads && !reads.hasValue(invocation)) {
            fills.stream()
                    .filter(fill -> fill.mayApply(arguments))
                    .forEach(fill -> call.missed.add(new Fill(fill, fill.key(arguments, null))));
        }
        Object returned =
                skipsReads ? invocation.proceed() : reads.interceptor().invoke(invocation);
        return afterEarlyEvictions.apply(puts.isEmpty() && lateEvictions.isEmpty() ? returned : call.finish(returned));
    }

    private UnaryOperator<@Nullable Object> evictEarly(MethodArguments arguments) {
        if (!earlyEvictions.isEmpty()) {
            AdoptedWrites writes = new AdoptedWrites(Caller.of(scopes, transactions, null));
            earlyEvictions.forEach(eviction -> eviction.addTo(writes, arguments, null));
            if (async != null && transactions.current() == null) {
                return async.evictBefore(writes.evictions());
            }
            writes.apply();
        }
        return returned -> returned;
    }

    /** One call, from just before its method runs. A put of it only evicts if the key is written after that moment. */
    private final class Call implements AsyncEvictions {

        private final MethodArguments arguments;
        private final Caller caller;
        private final List<Fill> missed = new ArrayList<>();

        /** Whether a result that arrives later may show data that the caller has not saved or committed. */
        private volatile boolean mayBeUncommitted;

        Call(MethodArguments arguments) {
            this.arguments = arguments;
            caller = Caller.of(scopes, transactions, transactions.now());
        }

        @Nullable
        Object finish(@Nullable Object returned) {
            // An @Async method may return null in place of a future.
            if (async == null || returned == null) {
                writes(returned).apply();
                return returned;
            }
            boolean inTransaction = transactions.current() != null;
            if (inTransaction
                    && returned instanceof CompletableFuture<?> future
                    && future.isDone()
                    && !future.isCompletedExceptionally()) {
                writes(future.join()).apply();
                return returned;
            }
            mayBeUncommitted =
                    inTransaction || (!puts.isEmpty() && transactions.contexts().haveUnsavedChanges());
            return async.evictAfter(returned, this);
        }

        /** As under Spring, {@code #result} is without its {@code Optional} for a put, and with it for an eviction. */
        private AdoptedWrites writes(@Nullable Object result) {
            Object value = ObjectUtils.unwrapOptional(result);
            AdoptedWrites writes = new AdoptedWrites(caller);
            missed.stream()
                    .filter(fill -> fill.write.keeps(arguments, value))
                    .forEach(fill -> fill.write.add(writes, fill.key, value));
            puts.forEach(put -> put.addTo(writes, arguments, value));
            lateEvictions.forEach(eviction -> eviction.addTo(writes, arguments, result));
            return writes;
        }

        @Override
        public List<CacheWrite> afterResult(@Nullable Object result) {
            return mayBeUncommitted
                    ? writes(result).evictions()
                    : writes(result).now();
        }

        @Override
        public List<CacheWrite> afterFailure() {
            return List.of();
        }

        @Override
        public List<CacheWrite> afterCancellation() {
            AdoptedWrites writes = new AdoptedWrites(caller);
            Stream.concat(puts.stream(), lateEvictions.stream())
                    .forEach(write -> write.addWithoutResult(writes, arguments));
            return writes.evictions();
        }

        @Override
        public boolean needsElements() {
            return !puts.isEmpty();
        }
    }
}
