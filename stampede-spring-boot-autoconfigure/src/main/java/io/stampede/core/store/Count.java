package io.stampede.core.store;

/** What a cache counts. The first four are the outcomes of a request, and each request has one. */
public enum Count {
    /** Served a fresh value. */
    HIT,
    /** Served a value past its {@code ttl}. */
    STALE_HIT,
    /** Found nothing to serve, and loaded or gave up. */
    MISS,
    /** Found nothing to serve, and got the result of somebody else's load. */
    COALESCED,

    /** A request, which is also a miss or coalesced, failed because the upstream's queue was full. */
    REJECTED_BY_QUEUE,
    /** The same, because it had waited for {@code max-wait}. */
    REJECTED_BY_WAIT,
    /** The same, because {@code on-redis-failure} forbids loads while Redis is out. */
    REJECTED_BY_OUTAGE,
    /** A load found the queue full, or waited there too long. Any number of requests may have waited for it. */
    REFUSED_LOAD,

    /** A key's load began on this node. */
    LOAD,
    /** A load began while the value was still fresh. */
    EARLY_REFRESH,
    /** A load threw. */
    FAILURE,
    /** A refresh found no free permit or thread. */
    SKIPPED_REFRESH,
    /** A load's result was refused, because an eviction or a later load came first. */
    FENCED_WRITE,
    /** A refresh found a changed value, and no eviction came for the change. */
    REFRESH_CHANGED,
    /** A refresh found the same value again. */
    REFRESH_UNCHANGED,
    /** A refresh's comparison could tell neither, as when only a field differed that does so on every load. */
    REFRESH_INCONCLUSIVE,

    EVICTED_KEY,
    EVICTED_ALL,
    EVICTED_TAG,
    /** A commit on this node wrote a table that the cache's loads have read. */
    EVICTED_BY_WRITE,
    EXPIRED_KEY,
    PUT,
    /** An entry left for {@code maximum-size} before it expired. */
    EVICTED_FOR_SIZE,
    /** An entry left for the memory limit before it expired. */
    EVICTED_FOR_MEMORY,
    /** A value was not kept in this process, because it alone is larger than the memory limit. */
    TOO_LARGE_FOR_MEMORY,
    /** The estimated heap bytes of the entries that the two counts above have counted. */
    BYTES_DROPPED_FOR_MEMORY,

    BYPASSED_BY_CONDITION,
    BYPASSED_BY_UNLESS,
    /** An argument could not be a key, so the caller loaded for themselves. */
    BYPASSED_BY_KEY,
    /** A transaction loaded for itself alone. */
    BYPASSED_BY_TRANSACTION,
    /** Redis could not hold a value, so this node cached it in its own process. */
    KEPT_IN_PROCESS,
    /** A value was not cached at all, because no second caller can be given it. */
    UNSTORABLE
}
