package io.stampede.spring.write;

import io.stampede.core.cache.CacheWrite;
import io.stampede.spring.method.MethodArguments;
import io.stampede.spring.write.EvictionsAfterAspects.Noted;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Works out what one call of an evicting method evicts, from its arguments and its result. */
final class CallEvictions {

    private static final Log log = LogFactory.getLog(CallEvictions.class);

    private final List<Eviction.Prepared> needNoResult = new ArrayList<>();
    private final List<Eviction.Prepared> needResult = new ArrayList<>();
    private final @Nullable String scope;

    /** Gets each eviction that has been worked out, but not those that stand in for an unknown result. */
    private final @Nullable Noted noted;

    /** The method's result, if it has been seen on its way out. A background load may set it from another thread. */
    private volatile @Nullable Recorded recorded;

    private record Recorded(@Nullable Object result) {}

    CallEvictions(
            List<Eviction> evictions, MethodArguments methodArguments, @Nullable String scope, @Nullable Noted noted) {
        this.noted = noted;
        this.scope = scope;
        for (Eviction eviction : evictions) {
            (eviction.needsResult() ? needResult : needNoResult).add(eviction.prepare(methodArguments));
        }
    }

    void recordResult(@Nullable Object result) {
        recorded = new Recorded(result);
    }

    /** The evictions that need no result. It throws if an expression fails. */
    List<CacheWrite> known() {
        return note(collect(needNoResult, given(null)));
    }

    /** The evictions that can be worked out by now, from the arguments and any result. It never throws. */
    List<CacheWrite> knownSoFar() {
        List<CacheWrite> writes = collectWherePossible(needNoResult, given(null));
        Recorded seen = recorded;
        if (seen != null) {
            writes.addAll(collectWherePossible(needResult, given(seen.result)));
        }
        return note(writes);
    }

    /** The evictions that need the result. It throws if an expression fails. */
    List<CacheWrite> forResult(@Nullable Object result) {
        return note(collect(needResult, given(result)));
    }

    private List<CacheWrite> note(List<CacheWrite> writes) {
        if (noted != null) {
            noted.add(writes);
        }
        return writes;
    }

    /** Evictions that cover every possible result. It is empty if {@link #knownSoFar} has the result. */
    List<CacheWrite> forAnyResult() {
        return recorded != null
                ? List.of()
                : collectWherePossible(needResult, (eviction, writes) -> eviction.collectForAnyResult(scope, writes));
    }

    /**
     * The evictions of an asynchronous method. Those that need no result are worked out now, while the caller's thread
     * locals are in place.
     *
     * @param mayHaveCommitted whether a write transaction committed before the method returned its future or publisher
     */
    AsyncEvictions async(boolean mayHaveCommitted) {
        List<RuntimeException> early = new ArrayList<>();
        List<CacheWrite> known = note(collect(needNoResult, given(null), early::add));
        return new AsyncEvictions() {
            @Override
            public AfterResult afterResult(@Nullable Object result) {
                List<RuntimeException> failures = new ArrayList<>(early);
                List<CacheWrite> more = note(collect(needResult, given(result), failures::add));
                return new AfterResult(knownAnd(more), failures.isEmpty() ? null : failures.get(0));
            }

            @Override
            public List<CacheWrite> afterFailure() {
                return mayHaveCommitted ? knownAnd(forAnyResult()) : known;
            }

            @Override
            public List<CacheWrite> afterCancellation() {
                return knownAnd(forAnyResult());
            }

            private List<CacheWrite> knownAnd(List<CacheWrite> more) {
                return Stream.concat(known.stream(), more.stream()).toList();
            }
        };
    }

    private static @Nullable Object valueOf(@Nullable Object result) {
        return result instanceof Optional<?> optional ? optional.orElse(null) : result;
    }

    /**
     * An expression may rely on what the method has not done yet, such as giving an entity its id. Its failure must not
     * fail a commit, or take the place of the method's own exception.
     */
    private static List<CacheWrite> collectWherePossible(
            List<Eviction.Prepared> evictions, BiConsumer<Eviction.Prepared, WriteCollector> step) {
        return collect(
                evictions, step, e -> log.debug("An eviction cannot be worked out before its method has returned.", e));
    }

    /** Leaves out each key or tag whose expression fails, and passes its failure on. */
    private static List<CacheWrite> collect(
            List<Eviction.Prepared> evictions,
            BiConsumer<Eviction.Prepared, WriteCollector> step,
            Consumer<RuntimeException> onFailure) {
        WriteCollector writes = new WriteCollector(onFailure);
        evictions.forEach(eviction -> writes.attempt(() -> step.accept(eviction, writes)));
        return writes.toList();
    }

    private static List<CacheWrite> collect(
            List<Eviction.Prepared> evictions, BiConsumer<Eviction.Prepared, WriteCollector> step) {
        return collect(evictions, step, failure -> {
            throw failure;
        });
    }

    private BiConsumer<Eviction.Prepared, WriteCollector> given(@Nullable Object result) {
        return (eviction, writes) -> eviction.collect(scope, valueOf(result), writes);
    }
}
