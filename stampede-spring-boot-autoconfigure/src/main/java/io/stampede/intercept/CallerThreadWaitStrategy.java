package io.stampede.intercept;

import io.stampede.concurrent.WaitStrategy;
import io.stampede.key.Supertypes;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.regex.Pattern;

/**
 * The pace of an asynchronous call that should start its method on the caller's thread. While that thread is still in
 * the call, it waits for Redis's answers there; any other wait moves the call to an executor. An event loop never waits.
 */
final class CallerThreadWaitStrategy implements WaitStrategy {

    private static final Pattern NON_BLOCKING = Pattern.compile(
            "reactor\\.core\\.scheduler\\.NonBlocking|.*netty\\.util\\.concurrent\\.FastThreadLocalThread");

    private static final ClassValue<Boolean> EVENT_LOOP = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            return Supertypes.match(type, NON_BLOCKING);
        }
    };

    private final Thread home = Thread.currentThread();
    private final WaitStrategy elsewhere;
    private final boolean waitsForStore;
    private final boolean waitsForOthers;
    private volatile boolean inCall = true;

    /** @param waitsForOthers for a caller on whose behalf no other thread could load */
    CallerThreadWaitStrategy(Executor executor, boolean waitsForStore, boolean waitsForOthers) {
        boolean mayBlock = !EVENT_LOOP.get(home.getClass());
        this.elsewhere = WaitStrategy.resumingOn(executor);
        this.waitsForStore = mayBlock && waitsForStore;
        this.waitsForOthers = mayBlock && waitsForOthers;
    }

    /** The caller has its future, and its thread is its own again. */
    void returned() {
        inCall = false;
    }

    /** The same thread is not enough: a pool's thread may come back to the call without the caller's context. */
    boolean isInCall() {
        return inCall && Thread.currentThread() == home;
    }

    @Override
    public <T> CompletableFuture<T> awaitStore(CompletableFuture<T> roundTrip) {
        return (waitsForStore && isInCall() ? BLOCKING : elsewhere).awaitStore(roundTrip);
    }

    @Override
    public <T> CompletableFuture<T> awaitOthers(CompletableFuture<T> wait) {
        return (waitsForOthers && isInCall() ? BLOCKING : elsewhere).awaitOthers(wait);
    }

    @Override
    public <T> CompletableFuture<T> awaitOwnLoad(CompletableFuture<T> load) {
        return elsewhere.awaitOwnLoad(load);
    }
}
