package io.stampede.local;

import io.stampede.store.KeyState;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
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
 * <p>The lock lets one thread make room at a time. No key's lock is held while it is taken.
 */
final class MemoryBound {

    private static final int FREED_SHARE = 16;

    private final long limit;
    private final AtomicLong used = new AtomicLong();
    private final List<KeyStates> tables = new CopyOnWriteArrayList<>();
    private final ReentrantLock makingRoom = new ReentrantLock();

    MemoryBound(long limit) {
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

    /** Drops keys if the limit has been passed. */
    void enforce() {
        if (used.get() <= limit) {
            return;
        }
        makingRoom.lock();
        try {
            if (used.get() > limit) {
                makeRoom();
            }
        } finally {
            makingRoom.unlock();
        }
    }

    private void makeRoom() {
        long[] bytesByRank = new long[KeyState.RANKS];
        tables.forEach(table -> table.dropUnusableAndRank(bytesByRank));
        long excess = used.get() - (limit - limit / FREED_SHARE);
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
