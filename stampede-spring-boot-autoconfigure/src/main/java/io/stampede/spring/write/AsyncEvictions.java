package io.stampede.spring.write;

import io.stampede.core.cache.CacheWrite;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What an asynchronous method evicts, for each way in which its future or publisher can end. */
interface AsyncEvictions {

    /**
     * What is to be written once the result is known.
     *
     * @param failure that of an expression. The caller gets it in place of the result, after the other evictions.
     */
    record AfterResult(List<CacheWrite> writes, @Nullable RuntimeException failure) {}

    /** Wraps the futures or the publishers that evicting methods return. */
    interface Wrapper {

        /** The outcome of the returned object reaches the caller only after the evictions. */
        Object evictAfter(Object returned, AsyncEvictions evictions);
    }

    /** The result of a {@code Flux} is null. */
    AfterResult afterResult(@Nullable Object result);

    List<CacheWrite> afterFailure();

    /** The write may have succeeded, and its result will never be known. */
    List<CacheWrite> afterCancellation();
}
