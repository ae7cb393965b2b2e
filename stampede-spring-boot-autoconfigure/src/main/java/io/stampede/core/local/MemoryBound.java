package io.stampede.core.local;

import io.stampede.core.store.KeyState;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Keeps the estimated heap bytes of all the tables of one backend within a limit.
 *
 * <p>The writer who passes the limit makes room, and other writers wait for it, so the limit is exceeded by at most one
 * entry for each writing thread. Making room goes through all keys twice. The first pass drops what has expired or been
 * evicted, and ranks the rest by their recent uses. The second drops the lowest ranks until a sixteenth of the limit is
 * free, so that many writes share the cost. Hits do nothing for this but count, as they do anyway.
 *
 * <p>Those passes take about 300 ms for a million keys, and the writer may be the thread that reads Redis's replies. So
 * with many keys another thread begins to make room shortly before the limit, and writers wait only if they outrun it.
 *
 * <p>The lock lets one thread make room at a time. No key's lock is held while it is taken.
 */
final class MemoryBound {

    private static final int FREED_SHARE = 16;

    /** Room is made ahead of time when only this share of the limit is free. */
    private static final int AHEAD_SHARE = 32;

    /** A writer goes through this many keys in a few milliseconds. */
    private static final int FEW_KEYS = 10_000;

    private final long limit;
    private final Executor background;
    private final AtomicBoolean scheduled = new AtomicBoolean();
    private final AtomicLong used = new AtomicLong();
    private final List<KeyStates> tables = new CopyOnWriteArrayList<>();
    private final ReentrantLock makingRoom = new ReentrantLock();

    MemoryBound(long limit, Executor background) {
        this.background = background;
        this.limit = limit;
    }

    long limit() {
        return limit;
    }

    void register(KeyStates table) {
        tables.add(table);
    }

    /** Notes that a table has grown, or has shrunk if the number is negative. */
    void add(long bytes) {
        used.addAndGet(bytes);
    }

    /** Drops keys if the limit has been passed, and has that begun if it soon will be. */
    void enforce() {
        long bytes = used.get();
        long nearlyFull = limit - limit / AHEAD_SHARE;
        if (bytes > limit) {
            makeRoomIfAbove(limit);
        } else if (bytes > nearlyFull && !scheduled.get() && hasManyKeys() && scheduled.compareAndSet(false, true)) {
            background.execute(() -> {
                try {
                    makeRoomIfAbove(nearlyFull);
                } finally {
                    scheduled.set(false);
                }
            });
        }
    }

    private boolean hasManyKeys() {
        return tables.stream().mapToLong(KeyStates::size).sum() > FEW_KEYS;
    }

    private void makeRoomIfAbove(long mark) {
        makingRoom.lock();
        try {
            if (used.get() > mark) {
                makeRoom(mark - limit / FREED_SHARE);
            }
        } finally {
            makingRoom.unlock();
        }
    }

    private void makeRoom(long target) {
        long[] bytesByRank = new long[KeyState.RANKS];
        tables.forEach(table -> table.dropUnusableAndRank(bytesByRank));
        long excess = used.get() - target;
        if (excess <= 0) {
            return;
        }
        int rank = 0;
        while (rank < KeyState.RANKS - 1 && bytesByRank[rank] < excess) {
            excess -= bytesByRank[rank++];
        }
        // All lower ranks go, and of this one only what is still needed.
        for (KeyStates table : tables) {
            excess = table.dropUpTo(rank, excess);
        }
    }
}
