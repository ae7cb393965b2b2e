package io.stampede.spring.call;

import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/** What differs between methods that return a plain value, a future and a publisher. */
interface ReturnTypeHandler {

    /** Whether nothing may happen, not even a hit, until somebody subscribes. */
    default boolean isLazy() {
        return false;
    }

    /** Wraps a cached value in the method's return type. */
    @Nullable
    Object completed(@Nullable Object value);

    /** Runs the loads of a call that has no subscriber. */
    MethodRunner runner();

    /** Sends the call through the read path, and returns its result in the method's return type. */
    @Nullable
    Object read(KeyedCall call) throws Throwable;

    /** Like {@link #read}, for a call whose keys are not yet known. A publisher may leave them until subscription. */
    default @Nullable Object resolveKeysAndRead(CachedMethod method, MethodInvocation invocation) throws Throwable {
        return read(method.resolveKeys(invocation));
    }

    /** The handler of a type whose result arrives after the method has returned. */
    interface Asynchronous extends ReturnTypeHandler {}
}
