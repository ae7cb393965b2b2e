package io.stampede.redis.client;

import io.stampede.core.concurrent.Threads;
import io.stampede.core.concurrent.Time;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps at most one connection or subscription open, and opens it on a thread of its own. An attempt can hang for a
 * minute on a server that has since been replaced, so a new attempt does not wait for an old one. The first to succeed
 * is kept, and the others are closed. Attempts come ever less often until the owner says that a connection {@link
 * #works}.
 *
 * <p>The monitor covers all state. A connection in use is closed outside it, because closing fails the commands that
 * are under way, and that runs their callers' callbacks.
 */
final class Reconnector<T> {

    private static final int MOST_ATTEMPTS = 32;
    private static final long RETRY_AFTER = Duration.ofSeconds(2).toNanos();

    private final Supplier<T> opener;
    private final Consumer<T> closer;
    private final Backoff backoff;
    private final Time time;
    private final Executor threads;
    private volatile @Nullable T open;
    private volatile boolean backingOff;
    private CompletableFuture<T> latest = CompletableFuture.failedFuture(new IllegalStateException("Not connected"));
    private int attempts;
    private long latestBegan;
    private long dropsAtLatest;

    /** Counts the connections given up. What an attempt opens is closed at once if a drop came after it began. */
    private long drops;

    Reconnector(Supplier<T> opener, Consumer<T> closer, Executor threads, Backoff backoff, Time time) {
        this.opener = opener;
        this.closer = closer;
        this.threads = threads;
        this.backoff = backoff;
        this.time = time;
    }

    /** Enough threads for all attempts of one instance. */
    static Executor newThreads() {
        return Threads.rejecting("redis-connect", 2 * MOST_ATTEMPTS);
    }

    @Nullable
    T current() {
        return open;
    }

    /** Begins an attempt if nothing is open, the pause is over and no recent attempt is still running. */
    synchronized CompletableFuture<T> connect() {
        if (open == null
                && attempts < MOST_ATTEMPTS
                && backoff.isDue()
                && (latest.isDone() || dropsAtLatest != drops || time.now() - latestBegan > RETRY_AFTER)) {
            long dropsAtStart = drops;
            dropsAtLatest = dropsAtStart;
            attempts++;
            backoff.attempted();
            backingOff = true;
            latestBegan = time.now();
            latest = CompletableFuture.supplyAsync(opener, threads)
                    .whenComplete((opened, failure) -> ended(opened, dropsAtStart));
        }
        return whenOpen();
    }

    /** The open connection, or else what the latest attempt brings. It begins no attempt. */
    synchronized CompletableFuture<T> whenOpen() {
        T now = open;
        if (now != null) {
            return CompletableFuture.completedFuture(now);
        }
        return latest.thenApply(opened -> {
            T kept = open;
            if (kept == null) {
                throw new IllegalStateException("Not connected");
            }
            return kept;
        });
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

    /** Reports that the open connection has been of use, so that the next attempt need not wait. */
    void works() {
        if (backingOff) {
            synchronized (this) {
                if (open != null) {
                    backingOff = false;
                    backoff.reset();
                }
            }
        }
    }

    /** Closes the open connection and begins an attempt, unless none is open or it is too soon. */
    void replace() {
        T dropped;
        synchronized (this) {
            dropped = open;
            if (dropped == null || !backoff.isDue()) {
                return;
            }
            open = null;
            drops++;
            connect();
        }
        close(dropped);
    }

    /** Completes when the latest attempt has succeeded or failed. */
    synchronized CompletableFuture<Boolean> attemptEnded() {
        return latest.handle((opened, failure) -> true);
    }

    /** Closes the connection, and forgets the attempts so far. */
    void drop() {
        T dropped;
        synchronized (this) {
            dropped = open;
            open = null;
            drops++;
            backoff.reset();
        }
        close(dropped);
    }

    private void close(@Nullable T unwanted) {
        if (unwanted != null) {
            closer.accept(unwanted);
        }
    }
}
