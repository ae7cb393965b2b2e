package io.stampede.intercept;

import io.stampede.engine.Address;
import io.stampede.engine.Entry;
import io.stampede.engine.Futures;
import io.stampede.engine.Load;
import io.stampede.engine.Loader;
import io.stampede.engine.Pace;
import io.stampede.engine.Request;
import io.stampede.engine.Transaction;
import io.stampede.intercept.Call.Item;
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
record Invocation(
        CachedMethod method,
        MethodInvocation original,
        @Nullable String scope,
        Call call,
        boolean missed) {

    /** Starts the method with these arguments, and follows it to its result. */
    interface Starter {
        CompletableFuture<@Nullable Object> start(@Nullable Object[] arguments, Load load) throws Throwable;
    }

    /**
     * Who is calling, and how.
     *
     * @param context carries the caller's context to the thread of an asynchronous load; null for a blocking method
     * @param atHome whether the present thread is the caller's, with their context in place
     * @param guarded whether to check, on another thread, that the key and scope are still the caller's
     */
    record Caller(
            Pace pace,
            @Nullable Transaction transaction,
            @Nullable Load parent,
            Starter starter,
            @Nullable Executor context,
            BooleanSupplier atHome,
            boolean guarded) {}

    /** Whether this thread, now, has the scope and keys that the call was made with. */
    boolean asksTheSameHere(List<Item> items) {
        return Objects.equals(method.scope(), scope) && items.stream().allMatch(this::hasSameKey);
    }

    boolean hasSameKey(Item item) {
        return item.key().equals(method.keyOf(scope, item.subject()));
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
        double chance = method.shelf().chance();
        for (Item item : call.items()) {
            Entry entry = tries ? method.shelf().hit(item.key(), chance) : null;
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
        method.shelf()
                .read(new Request(addresses, loader, caller.pace, transaction, caller.parent))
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
