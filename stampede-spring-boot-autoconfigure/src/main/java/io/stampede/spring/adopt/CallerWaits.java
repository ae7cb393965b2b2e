package io.stampede.spring.adopt;

import io.stampede.core.concurrent.WaitStrategy;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/** How a caller of an adopted cache waits. They never wait for their own load, which ends only after they have put its result. */
final class CallerWaits implements WaitStrategy {

    private final Thread callerThread = Thread.currentThread();
    private final Executor executor;
    private final boolean blocks;
    private volatile boolean waited;

    CallerWaits(Executor executor, boolean blocks) {
        this.executor = executor;
        this.blocks = blocks;
    }

    Executor executor() {
        return executor;
    }

    /** Whether the caller has waited for somebody else's load, or for a permit. */
    boolean hasWaited() {
        return waited;
    }

    private WaitStrategy now() {
        return blocks && Thread.currentThread() == callerThread ? BLOCKING : WaitStrategy.resumingOn(executor);
    }

    @Override
    public <T> CompletableFuture<T> awaitStore(CompletableFuture<T> roundTrip) {
        return now().awaitStore(roundTrip);
    }

    @Override
    public <T> CompletableFuture<T> awaitOthers(CompletableFuture<T> wait) {
        waited = true;
        return now().awaitOthers(wait);
    }

    @Override
    public <T> CompletableFuture<T> awaitOwnLoad(CompletableFuture<T> load) {
        return load;
    }
}
