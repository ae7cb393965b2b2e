package io.stampede.redis.client;

import io.stampede.concurrent.Threads;
import io.stampede.concurrent.Time;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps at most one of something that is slow to open, and opens it off the caller's thread. An attempt can hang for a
 * minute on a server that has since been replaced, so a new one does not wait for it. The monitor covers all state.
 */
public final class Reconnector<T> {

    private static final int MOST_ATTEMPTS = 32;
    private static final long PATIENCE = Duration.ofSeconds(2).toNanos();

    private final Supplier<T> opener;
    private final Consumer<T> closer;
    private final Time time;
    private final Executor threads = Threads.rejecting("redis-connect", 2 * MOST_ATTEMPTS);
    private volatile @Nullable T open;
    private CompletableFuture<T> latest = new CompletableFuture<>();
    private int attempts;
    private long latestBegan;
    private long latestWanted;

    /** Attempts from before the last {@link #drop} are not wanted. */
    private long drops;

    public Reconnector(Supplier<T> opener, Consumer<T> closer, Time time) {
        this.opener = opener;
        this.closer = closer;
        this.time = time;
        latest.cancel(false);
    }

    public @Nullable T current() {
        return open;
    }

    /** Begins an attempt, unless one has only just begun. Returns the latest. */
    public synchronized CompletableFuture<T> connect() {
        if (attempts < MOST_ATTEMPTS
                && (latest.isDone() || latestWanted != drops || time.now() - latestBegan > PATIENCE)) {
            long wanted = drops;
            latestWanted = wanted;
            attempts++;
            latestBegan = time.now();
            latest = CompletableFuture.supplyAsync(opener, threads)
                    .whenComplete((opened, failure) -> ended(opened, wanted));
        }
        return latest;
    }

    private synchronized void ended(@Nullable T opened, long wanted) {
        attempts--;
        if (opened != null && open == null && wanted == drops) {
            open = opened;
        } else if (opened != null) {
            closer.accept(opened);
        }
    }

    /** Completes when the latest attempt has succeeded or failed. */
    public synchronized CompletableFuture<Boolean> settled() {
        return latest.handle((opened, failure) -> true);
    }

    public synchronized void drop() {
        T dropped = open;
        open = null;
        drops++;
        if (dropped != null) {
            closer.accept(dropped);
        }
    }
}
