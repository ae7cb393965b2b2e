package io.stampede.monitor.advice;

import io.stampede.core.cache.NamedCache;

/** Words for advice whose value rests on the estimate of the keys in use. */
final class Estimates {

    private Estimates() {}

    /** A sentence to append to the message, or nothing if the estimate has settled. */
    static String caveat(NamedCache cache) {
        return cache.workingSet().isStillGrowing()
                ? " Nearly every key that misses is new, so the advised value may change once keys repeat."
                : "";
    }
}
