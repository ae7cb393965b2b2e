package io.stampede.intercept;

import io.stampede.concurrent.Futures;
import io.stampede.concurrent.WaitStrategy;
import io.stampede.engine.LoadContext;
import io.stampede.engine.Loader;
import io.stampede.engine.ReadRequest;
import io.stampede.engine.Transaction;
import io.stampede.intercept.KeyedCall.Item;
import io.stampede.store.Address;
import io.stampede.store.Entry;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;

/**
 * One call of a cached method that needs the read path, with its scope and keys worked out.
 *
 * @param missed whether this process has just been asked for a hit
 */
record CachedInvocation(
        CachedMethod method,
        MethodInvocation original,
        @Nullable String scope,
        KeyedCall call,
        boolean missed) {

    /** Starts the method with these arguments, and follows it to its result. */
    interface Starter {
        CompletableFuture<@Nullable Object> start(@Nullable Object[] arguments, LoadContext load) throws Throwable;
    }

    /**
     * Who is calling, and how.
     *
     * @param context carries the caller's context to the thread of an asynchronous load; null for a blocking method
     * @param onCallerThread whether the present thread is the caller's, with their context in place
     * @param guarded whether to check, on another thread, that the key and scope are still the caller's
     */
    record Caller(
            WaitStrategy waitStrategy,
            @Nullable Transaction transaction,
            @Nullable LoadContext parent,
            Starter starter,
            @Nullable Executor context,
            BooleanSupplier onCallerThread,
            boolean guarded) {}

    /** Whether this thread, now, has the scope and keys that the call was made with. */
    boolean asksTheSameHere(List<Item> items) {
        return Objects.equals(method.scope(), scope) && items.stream().allMatch(this::hasSameKey);
    }

    boolean hasSameKey(Item item) {
        return item.key().equals(method.keyOf(scope, item.methodArguments()));
    }

    /** Runs the rest of the advice and the method. A clone each time, or a second run would skip that advice. */
    @Nullable
    Object proceed(@Nullable Object[] arguments) throws Throwable {
        return ExposeInvocationInterceptor.INSTANCE.invoke(
                ((ProxyMethodInvocation) original).invocableClone(arguments));
    }

    /** The future fails with the method's own exception, unwrapped. */
    CompletableFuture<@Nullable Object> run(Caller caller) {
        List<@Nullable Object> values = new ArrayList<>();
        List<Item> missing = new ArrayList<>();
        List<Integer> places = new ArrayList<>();
        List<Address> addresses = new ArrayList<>();
        Transaction transaction = caller.transaction;
        boolean tries = !missed && (transaction == null || !transaction.bypassesAny());
        double random = method.typedCache().random();
        for (Item item : call.items()) {
            Entry entry = tries ? method.typedCache().hit(item.key(), random) : null;
            Object value = entry == null ? null : entry.value();
            if (entry == null || !method.couldReturn(value)) {
                places.add(values.size());
                missing.add(item);
                addresses.add(method.address(scope, item));
            }
            values.add(value);
        }
        Loader loader = new MethodLoader(this, missing, caller, caller.context, false);
        CompletableFuture<@Nullable Object> result = new CompletableFuture<>();
        method.typedCache()
                .read(new ReadRequest(addresses, loader, caller.waitStrategy, transaction, caller.parent))
                .whenComplete((loaded, failure) -> {
                    if (failure != null) {
                        result.completeExceptionally(failure);
                        return;
                    }
                    for (int i = 0; i < places.size(); i++) {
                        values.set(places.get(i), loaded.get(i));
                    }
                    Futures.forward(Futures.DONE.thenApply(ignored -> call.assemble(values)), result);
                });
        return result;
    }
}
