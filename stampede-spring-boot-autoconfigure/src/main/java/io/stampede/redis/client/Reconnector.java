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
 * Keeps at most one connection or subscription open, and opens it on a thread of its own. An attempt can hang for a
 * minute on a server that has since been replaced, so a new attempt does not wait for an old one. The first to succeed
 * is kept, and the others are closed.
 *
 * <p>The monitor covers all state. A connection in use is closed outside it, because closing fails the commands that
 * are under way, and that runs their callers' callbacks.
 */
public final class Reconnector<T> {

    private static final int MOST_ATTEMPTS = 32;
    private static final long RETRY_AFTER = Duration.ofSeconds(2).toNanos();

    private final Supplier<T> opener;
    private final Consumer<T> closer;
    private final Time time;
    private final Executor threads = Threads.rejecting("redis-connect", 2 * MOST_ATTEMPTS);
    private volatile @Nullable T open;
    private CompletableFuture<T> latest = new CompletableFuture<>();
    private int attempts;
    private long latestBegan;
    private long dropsAtLatest;

    /** Counts the calls of {@link #drop}. What an attempt opens is closed at once if a drop came after it began. */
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

    /** Begins an attempt unless a recent one is still running, and returns the latest attempt. */
    public synchronized CompletableFuture<T> connect() {
        if (attempts < MOST_ATTEMPTS
                && (latest.isDone() || dropsAtLatest != drops || time.now() - latestBegan > RETRY_AFTER)) {
            long dropsAtStart = drops;
            dropsAtLatest = dropsAtStart;
            attempts++;
            latestBegan = time.now();
            latest = CompletableFuture.supplyAsync(opener, threads)
                    .whenComplete((opened, failure) -> ended(opened, dropsAtStart));
        }
        return latest;
    }

    private void ended(@Nullable T opened, long dropsAtStart) {
        synchronized (this) {
            attempts--;
            if (open == null && dropsAtStart == drops) {
                open = opened;
                return;
            }
        }
        close(opened);
    }

    /** Completes when the latest attempt has succeeded or failed. */
    public synchronized CompletableFuture<Boolean> settled() {
        return latest.handle((opened, failure) -> true);
    }

    public void drop() {
        T dropped;
        synchronized (this) {
            dropped = open;
            open = null;
            drops++;
        }
        close(dropped);
    }

    private void close(@Nullable T unwanted) {
        if (unwanted != null) {
            closer.accept(unwanted);
        }
    }
}
