package io.stampede.intercept;

import io.stampede.engine.CacheWrite;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What an asynchronous method evicts, for each way in which its future or publisher can end.
 *
 * @param known the evictions that need no result, worked out while the caller's thread locals were in place
 * @param mayHaveCommitted whether a write transaction committed before the method returned its future or publisher
 */
record AsyncEvictions(CallEvictions call, List<CacheWrite> known, boolean mayHaveCommitted) {

    List<CacheWrite> afterResult(@Nullable Object result) {
        return knownAnd(call.forResult(result));
    }

    List<CacheWrite> afterFailure() {
        return mayHaveCommitted ? knownAnd(call.forAnyResult()) : known;
    }

    /** The write may have succeeded, and its result will never be known. */
    List<CacheWrite> afterCancellation() {
        return knownAnd(call.forAnyResult());
    }

    private List<CacheWrite> knownAnd(List<CacheWrite> more) {
        return Stream.concat(known.stream(), more.stream()).toList();
    }
}
