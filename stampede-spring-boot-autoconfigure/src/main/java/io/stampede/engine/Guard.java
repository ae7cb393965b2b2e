package io.stampede.engine;

/** Says whether an entry that this process holds may still be used. */
public interface Guard {

    /** False for good once the entry's cache, scope or tag has been evicted. */
    boolean isCurrent();

    /** Whether the entry is current, and this process can be sure of that now. */
    boolean holds(long now);
}
