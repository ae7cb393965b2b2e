package io.stampede.intercept;

import io.stampede.engine.CacheWrite;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Ties evictions to the future or publisher that a method returns. */
public interface AsyncEvictor {

    /** Wraps what an evicting method returned, so that its outcome reaches the caller only after the evictions. */
    Object evictAfter(@Nullable Object returned, AsyncEvictions evictions);

    /** Starts evictions before the method is called. The function wraps what it returns, so that its work follows them. */
    UnaryOperator<@Nullable Object> evictBefore(List<CacheWrite> writes);
}
