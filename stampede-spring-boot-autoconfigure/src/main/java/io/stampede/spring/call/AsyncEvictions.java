package io.stampede.spring.call;

import io.stampede.core.cache.CacheWrite;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What an asynchronous method evicts, for each way in which its future or publisher can end. */
public interface AsyncEvictions {

    /** The result of a {@code Flux} is null. */
    List<CacheWrite> afterResult(@Nullable Object result);

    List<CacheWrite> afterFailure();

    /** The write may have succeeded, and its result will never be known. */
    List<CacheWrite> afterCancellation();
}
