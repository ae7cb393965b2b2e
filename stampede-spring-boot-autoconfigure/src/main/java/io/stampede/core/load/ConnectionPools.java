package io.stampede.core.load;

/** What the engine can learn of the application's pools of database connections. The defaults know of no pool. */
public interface ConnectionPools {

    /** Whether this thread holds a connection although it is in no transaction, as it may with open-in-view. */
    boolean isHeldOutsideTransaction();

    /** Finds the pools that this thread would use, and says whether any is known. Only a caller's thread may call this. */
    default boolean find() {
        return false;
    }

    /**
     * Whether any thread waits for a connection from a pool that has been found. From the first time that it is so, every
     * thread that takes a connection from that pool runs {@code onConnection} before it goes on.
     */
    default boolean haveWaiters(Runnable onConnection) {
        return false;
    }

    /** Whether this thread is waiting for a connection now. */
    default boolean isWaiting(Thread thread) {
        return false;
    }
}
