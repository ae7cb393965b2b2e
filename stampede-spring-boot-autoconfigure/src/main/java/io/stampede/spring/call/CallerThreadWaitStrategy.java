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
 * How an asynchronous call waits. Its method should start on the caller's thread, where the caller's thread locals are,
 * so that thread blocks for the waits that {@link Blocks} names. After any other wait the call goes on in an executor.
 * The thread of an event loop never blocks.
 */
final class CallerThreadWaitStrategy implements WaitStrategy {

    /** The waits for which the caller's thread blocks. Each includes those before it. */
    enum Blocks {
        NEVER,
        /** For Redis's answers, which have a short deadline. */
        ON_STORE,
        /** For a permit, so that the first load that the caller leads always starts on their thread. */
        ON_PERMIT,
        /** For others' loads, because no other thread could load for this caller. */
        ON_OTHERS
    }

    private final Thread callerThread = Thread.currentThread();
    private final WaitStrategy elsewhere;
    private final Blocks blocks;

    /** Whether the caller's thread may hold state that nothing would carry to another thread. */
    private final boolean hasOwnState;

    private volatile boolean inCall = true;

    /** @param atLeast what to block for even if the method could start on any thread */
    CallerThreadWaitStrategy(Executor executor, KeyedCall call, @Nullable Transaction transaction, Blocks atLeast) {
        CachedMethod method = call.method();
        boolean eventLoop = EventLoops.isCurrentThread();
        elsewhere = WaitStrategy.resumingOn(executor);
        // A thread that serves many callers in turn holds no state of one of them.
        hasOwnState = !eventLoop
                && !ElasticPool.isCurrentThread()
                && (!method.mayStartOnAnyThread()
                        || !method.persistenceContexts().ownFilters().isEmpty());
        if (eventLoop) {
            blocks = Blocks.NEVER;
        } else if (method.isBoundToThread()
                || (transaction != null && !transaction.acceptsEveryCopy())
                || (hasOwnState && call.isInRefreshBlock())) {
            // Elsewhere the load would lack the caller's keys, give them detached entities, or refresh nothing.
            blocks = Blocks.ON_OTHERS;
        } else {
            blocks = hasOwnState ? Blocks.ON_PERMIT : atLeast;
        }
    }

    /** The context for this call's loads, given what was captured on the caller's thread. */
    CallerContext contextFrom(CallerContext captured) {
        return (hasOwnState ? captured.incomplete() : captured).exceptWhile(this::isInCall);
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
    public <T> CompletableFuture<T> awaitStore(CompletableFuture<T> roundTrip) {
        return strategyFor(Blocks.ON_STORE).awaitStore(roundTrip);
    }

    @Override
    public <T> CompletableFuture<T> awaitOthers(CompletableFuture<T> wait) {
        return strategyFor(Blocks.ON_OTHERS).awaitOthers(wait);
    }

    @Override
    public WaitStrategy forPermit() {
        return strategyFor(Blocks.ON_PERMIT);
    }

    private WaitStrategy strategyFor(Blocks wait) {
        return blocks.compareTo(wait) >= 0 && isInCall() ? BLOCKING : elsewhere;
    }

    @Override
    public <T> CompletableFuture<T> awaitOwnLoad(CompletableFuture<T> load) {
        return elsewhere.awaitOwnLoad(load);
    }
}
