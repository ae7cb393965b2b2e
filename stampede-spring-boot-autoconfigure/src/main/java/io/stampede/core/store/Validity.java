package io.stampede.core.store;

import java.util.List;

/** Says whether an entry that this process holds may still be used. */
public interface Validity {

    /** False from the moment that the entry's cache, tenant or tag has been evicted. It never becomes true again. */
    boolean isNotEvicted();

    /**
     * Whether the entry is not evicted, and this node can be sure of that. A node that is cut off from Redis cannot be.
     */
    boolean isServable(long now);

    /** The groups that the entry is in, where they are known. */
    default List<String> groupNames() {
        return List.of();
    }
}
