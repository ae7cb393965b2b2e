package io.stampede.spring.call;

import io.stampede.core.cache.Transaction;
import io.stampede.core.concurrent.ElasticPool;
import io.stampede.core.concurrent.WaitStrategy;
import io.stampede.spring.context.CallerContext;
import io.stampede.spring.context.EventLoops;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * How an asynchronous call waits. Its method should start on the caller's thread, where the caller's thread locals are, so
 * that thread blocks where it safely can. After any other wait the call goes on in an executor. If it waited for a permit or
 * for somebody else's load, it then {@linkplain #lacksThreadState lacks the thread's state}. An event loop's round trip to
 * Redis does not count, because Spring's own cache leaves the thread for that too.
 */
final class CallerThreadWaitStrategy implements WaitStrategy {

    /** Who waits, and whether the method's body has the thread locals of its caller. */
    enum Waiter {
        /** The caller of a method that returns a future. */
        CALLER,
        /** A subscriber on the caller's own thread. The body has not run yet. */
        SUBSCRIBER,
        /** A subscriber whose publisher the body has already built on the caller's thread. */
        SUBSCRIBER_AFTER_BODY,
        /** A subscriber who may not have the caller's thread locals. The body has not run yet. */
        DETACHED_SUBSCRIBER
    }

    private final Thread callerThread = Thread.currentThread();
    private final WaitStrategy elsewhere;
    private final boolean blocksForStore;
    private final boolean blocksForOthers;

    /** Whether the method could still read state that only the caller's thread has. */
    private final boolean needsThreadState;

    private volatile boolean inCall = true;
    private volatile boolean detached;

    CallerThreadWaitStrategy(Executor executor, KeyedCall call, @Nullable Transaction transaction, Waiter waiter) {
        CachedMethod method = call.method();
        elsewhere = WaitStrategy.resumingOn(executor);
        boolean filtered = !method.persistenceContexts().ownFilters().isEmpty();
        boolean onEventLoop = EventLoops.isCurrentThread();
        boolean hasThreadLocals = !method.mayStartOnAnyThread() && !ElasticPool.isCurrentThread();
        // A publisher may read its subscriber's thread locals. Under a budget it is trusted not to, because
        // subscribers do not block for a permit, and no load that queued could be stored.
        needsThreadState = waiter == Waiter.SUBSCRIBER_AFTER_BODY
                ? hasThreadLocals && !onEventLoop && method.typedCache().cache().upstream() == null
                : filtered || !method.mayStartOnAnyThread();
        // Elsewhere the load would lack the caller's keys or filters, give them detached entities, or refresh nothing.
        boolean failsElsewhere = method.isBoundToThread()
                || filtered
                || (transaction != null && !transaction.acceptsEveryCopy())
                || (needsThreadState && call.isInRefreshBlock());
        blocksForStore = !onEventLoop && (failsElsewhere || hasThreadLocals || waiter == Waiter.CALLER);
        blocksForOthers = blocksForStore
                && (failsElsewhere
                        || (waiter == Waiter.CALLER && hasThreadLocals && !UnfinishedCalls.existOnThisThread()));
        detached = waiter == Waiter.DETACHED_SUBSCRIBER;
    }

    /** The context for this call's loads, given what was captured on the caller's thread. */
    CallerContext contextFrom(CallerContext captured) {
        return captured.exceptWhile(this::isInCall);
    }

    /** Notes that the cached method has returned its future or publisher, so the caller's thread must block no more. */
    void returned() {
        inCall = false;
    }

    /**
     * Whether this is the caller's thread, still inside the call. Comparing threads is not enough: if the caller was a
     * pool's thread, it may later run a step of this call without the caller's thread locals.
     */
    private boolean isInCall() {
        return inCall && Thread.currentThread() == callerThread;
    }

    @Override
    public boolean lacksThreadState() {
        return needsThreadState && (detached || (blocksForStore && !isInCall()));
    }

    @Override
    public <T> CompletableFuture<T> awaitStore(CompletableFuture<T> roundTrip) {
        return (blocksForStore && isInCall() ? BLOCKING : elsewhere).awaitStore(roundTrip);
    }

    @Override
    public <T> CompletableFuture<T> awaitOthers(CompletableFuture<T> wait) {
        if (blocksForOthers && isInCall()) {
            return BLOCKING.awaitOthers(wait);
        }
        if (!wait.isDone()) {
            detached = true;
        }
        return elsewhere.awaitOthers(wait);
    }

    @Override
    public <T> CompletableFuture<T> awaitOwnLoad(CompletableFuture<T> load) {
        return elsewhere.awaitOwnLoad(load);
    }
}
