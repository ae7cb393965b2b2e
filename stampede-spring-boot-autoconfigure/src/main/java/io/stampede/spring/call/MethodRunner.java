package io.stampede.spring.call;

import io.stampede.core.load.LoadContext;
import io.stampede.spring.aop.Returning;
import io.stampede.spring.call.KeyedCall.Item;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The part of a load that depends on the method's return type. */
interface MethodRunner extends Returning {

    /** Calls the method for these items, and returns its result as a future. */
    default CompletableFuture<@Nullable Object> run(KeyedCall call, List<Item> wanted, LoadContext load)
            throws Throwable {
        return follow(call.proceed(wanted), call, load);
    }

    /** Turns an object of the method's return type into a future of its result. */
    CompletableFuture<@Nullable Object> follow(@Nullable Object returned, KeyedCall call, LoadContext load);

    /** A runner for the loads of a kept call, which holds nothing of this caller's request. */
    default MethodRunner withoutCaller() {
        return this;
    }

    /**
     * When the caller's own thread called the method, or began the transaction in which it did. It is null if that thread has
     * not called it. No other thread's keys matter after such a call, and the method may have read its data that early.
     */
    default @Nullable Long bodyBegan() {
        return null;
    }

    /** Whether a load starts only after the call has returned through the proxy, even on the caller's own thread. */
    default boolean startsAfterCall() {
        return false;
    }
}
