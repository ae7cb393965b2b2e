package io.stampede.core.cache;

import io.stampede.core.store.Entry;

/** What a {@link TypedCache} needs to know of its loads on this node. The read path, which runs them, implements it. */
public interface UnfinishedLoads {

    /** Whether a caller who came now would find a load of the key under way, or no room to start one. */
    boolean isBusy(Object key);

    /** Whether this thread has started an unfinished load of the key, so that blocking on it might never end. */
    boolean isLedByThisThread(Object key);

    /** Whether this thread is inside a load of any key, in any cache. */
    boolean isCalledFromLoad();

    /**
     * Whether this thread is inside a load of the key. Such a call must not be served the old value, or a refresh would
     * store that again as a new one.
     */
    boolean isCalledFromLoadOf(Object key);

    /** Makes the load that this thread is inside, if there is one, depend on an entry that it is being given. */
    void noteServed(Object key, Entry entry);

    /** The number of unfinished loads, including those that wait for a permit or for another node. */
    long count();

    /** The number of keys whose method has been running for at least so long. */
    long countRunningFor(long nanos);

    /** Finishes the loads whose leader has failed and could not clean up, as after a stack overflow. */
    void abortFailed();
}
