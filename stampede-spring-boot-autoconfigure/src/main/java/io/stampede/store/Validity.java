package io.stampede.store;

/** Says whether an entry that this process holds may still be used. */
public interface Validity {

    /** False for good once the entry's cache, scope or tag has been evicted. */
    boolean isNotEvicted();

    /** Whether the entry is current, and this process can be sure of that now. */
    boolean isServable(long now);
}
