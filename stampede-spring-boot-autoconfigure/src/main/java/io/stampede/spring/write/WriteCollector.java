package io.stampede.spring.write;

import io.stampede.core.cache.CacheWrite;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Gathers the evictions of one call, each once. An expression that fails for one key does not cost the others theirs. The
 * monitor covers all fields, because an aspect may run the method several times, and on other threads.
 */
final class WriteCollector {

    private static final Log log = LogFactory.getLog(WriteCollector.class);

    private final Set<CacheWrite> writes = new LinkedHashSet<>();
    private @Nullable RuntimeException failure;

    /** Runs a step that evaluates the application's expressions. */
    void attempt(Runnable step) {
        try {
            step.run();
        } catch (RuntimeException e) {
            log.debug("An eviction cannot be worked out.", e);
            fail(e);
        }
    }

    synchronized void fail(@Nullable RuntimeException e) {
        failure = failure == null ? e : failure;
    }

    /** The first failure of an expression. If the method has succeeded, the caller gets it in place of the result. */
    synchronized @Nullable RuntimeException failure() {
        return failure;
    }

    synchronized void add(CacheWrite write) {
        writes.add(write);
    }

    synchronized void addAll(List<CacheWrite> more) {
        writes.addAll(more);
    }

    /** A list that the caller may change. */
    synchronized List<CacheWrite> toList() {
        return new ArrayList<>(writes);
    }
}
