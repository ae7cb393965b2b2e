package io.stampede.intercept;

import io.stampede.concurrent.WaitStrategy;
import io.stampede.context.EventLoops;
import io.stampede.engine.Transaction;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * How an asynchronous call waits. Its method should start on the caller's thread, where the caller's thread locals are,
 * so that thread blocks for the waits that {@link Blocks} names. After any other wait the call goes on in an executor.
 * The thread of an event loop never blocks.
 */
final class CallerThreadWaitStrategy implements WaitStrategy {

    /** The waits for which the caller's thread blocks. */
    enum Blocks {
        NEVER,
        /** Only for Redis's answers, which have a short deadline. */
        ON_STORE,
        /** Also for others' loads and for permits, because no other thread could load for this caller. */
        ON_STORE_AND_OTHERS;

        /** A load on another thread would lack the caller's keys, or give their transaction detached entities. */
        static Blocks of(CachedMethod method, @Nullable Transaction transaction, Blocks otherwise) {
            return method.isBoundToThread() || (transaction != null && !transaction.acceptsEveryCopy())
                    ? ON_STORE_AND_OTHERS
                    : otherwise;
        }
    }

    private final Thread callerThread = Thread.currentThread();
    private final WaitStrategy elsewhere;
    private final Blocks blocks;
    private volatile boolean inCall = true;

    CallerThreadWaitStrategy(Executor executor, Blocks blocks) {
        this.elsewhere = WaitStrategy.resumingOn(executor);
        this.blocks = EventLoops.isCurrentThread() ? Blocks.NEVER : blocks;
    }

    /** Notes that the cached method has returned its future or publisher, so the caller's thread must block no more. */
    void returned() {
        inCall = false;
    }

    /**
     * Whether this is the caller's thread, still inside the call. Comparing threads is not enough: if the caller was a
     * pool's thread, it may later run a step of this call without the caller's thread locals.
     */
    boolean isInCall() {
        return inCall && Thread.currentThread() == callerThread;
    }

    @Override
    public <T> CompletableFuture<T> awaitStore(CompletableFuture<T> roundTrip) {
        return (blocks != Blocks.NEVER && isInCall() ? BLOCKING : elsewhere).awaitStore(roundTrip);
    }

    @Override
    public <T> CompletableFuture<T> awaitOthers(CompletableFuture<T> wait) {
        return (blocks == Blocks.ON_STORE_AND_OTHERS && isInCall() ? BLOCKING : elsewhere).awaitOthers(wait);
    }

    @Override
    public <T> CompletableFuture<T> awaitOwnLoad(CompletableFuture<T> load) {
        return elsewhere.awaitOwnLoad(load);
    }
}
