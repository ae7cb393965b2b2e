package io.stampede.spring.write;

import io.stampede.core.cache.CacheWrite;
import io.stampede.spring.method.MethodArguments;
import io.stampede.spring.write.AsyncEvictions.Completion;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Works out what one call of an evicting method evicts, from its arguments and its result. */
final class CallEvictions {

    private final List<Eviction.Prepared> needNoResult = new ArrayList<>();
    private final List<Eviction.Prepared> needResult = new ArrayList<>();
    private final @Nullable String scope;

    /** Gets each eviction that has been worked out, but not those that stand in for an unknown result. */
    private final @Nullable WriteCollector noted;

    /** The method's result, if it has been seen on its way out. A background load may set it from another thread. */
    private volatile @Nullable Recorded recorded;

    private record Recorded(@Nullable Object result) {}

    CallEvictions(
            List<Eviction> evictions,
            MethodArguments methodArguments,
            @Nullable String scope,
            @Nullable WriteCollector noted) {
        this.noted = noted;
        this.scope = scope;
        for (Eviction eviction : evictions) {
            (eviction.needsResult() ? needResult : needNoResult).add(eviction.prepare(methodArguments));
        }
    }

    void recordResult(@Nullable Object result) {
        recorded = new Recorded(result);
    }

    /** All evictions of a method that has returned. It throws if an expression fails. */
    List<CacheWrite> forResult(@Nullable Object result) {
        WriteCollector due = collect(needResult, result, known());
        RuntimeException failure = due.failure();
        if (failure != null) {
            throw failure;
        }
        return due.toList();
    }

    /**
     * The evictions that can be worked out by now. An expression may rely on what the method has not done yet, such as giving
     * an entity its id. Its failure must not fail a commit, or take the place of the method's own exception.
     */
    List<CacheWrite> knownSoFar() {
        Recorded seen = recorded;
        return (seen == null ? known() : collect(needResult, seen.result, known())).toList();
    }

    /** Evictions that cover every possible result. It is empty if {@link #knownSoFar} has the result. */
    List<CacheWrite> forAnyResult() {
        WriteCollector writes = new WriteCollector();
        if (recorded == null) {
            needResult.forEach(eviction -> writes.attempt(() -> eviction.collectForAnyResult(scope, writes)));
        }
        return writes.toList();
    }

    /**
     * The evictions of an asynchronous method. Those that need no result are worked out now, while the caller's thread
     * locals are in place.
     *
     * @param mayHaveCommitted whether a write transaction committed before the method returned its future or publisher
     */
    AsyncEvictions async(boolean mayHaveCommitted) {
        WriteCollector known = known();
        return (completion, result) -> {
            WriteCollector due = new WriteCollector();
            due.addAll(known.toList());
            if (completion == Completion.RESULT) {
                due.fail(known.failure());
                collect(needResult, result, due);
            } else if (completion == Completion.CANCELLATION || mayHaveCommitted) {
                due.addAll(forAnyResult());
            }
            return due;
        };
    }

    private WriteCollector known() {
        return collect(needNoResult, null, new WriteCollector());
    }

    private WriteCollector collect(List<Eviction.Prepared> evictions, @Nullable Object result, WriteCollector into) {
        Object value = result instanceof Optional<?> optional ? optional.orElse(null) : result;
        evictions.forEach(eviction -> into.attempt(() -> eviction.collect(scope, value, into)));
        if (noted != null) {
            noted.addAll(into.toList());
        }
        return into;
    }
}
