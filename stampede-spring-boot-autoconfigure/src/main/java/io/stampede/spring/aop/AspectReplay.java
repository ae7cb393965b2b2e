package io.stampede.spring.aop;

import io.stampede.core.concurrent.Futures;
import io.stampede.core.load.LoadContext;
import io.stampede.core.load.Loader.ContextLostException;
import io.stampede.spring.transaction.OpenTransaction;
import io.stampede.spring.transaction.Transactions;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Runs one load inside the aspects that are outside the cache, when the caller's own pass through them is over or is on
 * another thread. What they set up, such as the choice of a data source, is then in place for the method.
 *
 * <p>The load's outcome is always the method's own. The aspects get a copy of the value, and what they return or throw
 * is dropped, so neither a fallback nor an edited value can be stored. The method runs at most once, however often
 * they proceed, and not at all once they have finished.
 */
public final class AspectReplay {

    /** Calls the method, through the advice that is inside the cache. */
    public interface Body {
        CompletableFuture<List<@Nullable Object>> call() throws Throwable;
    }

    private final Object methodName;
    private final LoadContext load;
    private final Returning returning;
    private final Function<@Nullable Object, CompletableFuture<@Nullable Object>> follow;
    private final Function<List<@Nullable Object>, @Nullable Object> copyOfResult;
    private final Transactions transactions;

    /** Set by whichever comes first: the aspects reach the method, or they finish without having done so. */
    private final AtomicBoolean decided = new AtomicBoolean();

    private final CompletableFuture<List<@Nullable Object>> loaded = new CompletableFuture<>();
    private volatile @Nullable OpenTransaction transaction;

    /**
     * @param follow turns what the aspects return into a future of their result
     * @param copyOfResult makes the result that the aspects get from the loaded values
     */
    public AspectReplay(
            Object methodName,
            LoadContext load,
            Returning returning,
            Function<@Nullable Object, CompletableFuture<@Nullable Object>> follow,
            Function<List<@Nullable Object>, @Nullable Object> copyOfResult,
            Transactions transactions) {
        this.methodName = methodName;
        this.load = load;
        this.returning = returning;
        this.follow = follow;
        this.copyOfResult = copyOfResult;
        this.transactions = transactions;
    }

    /** The future completes after the aspects have finished, since one of them may be the load's transaction. */
    public CompletableFuture<List<@Nullable Object>> run(AdviceChain.ChainInvocation original, Body method) {
        CompletableFuture<@Nullable Object> aspects;
        try {
            aspects = follow.apply(original.repeat(reached -> proceed(method)));
        } catch (Throwable thrown) {
            aspects = CompletableFuture.failedFuture(thrown);
        }
        CompletableFuture<List<@Nullable Object>> result = new CompletableFuture<>();
        aspects.whenComplete((dropped, failure) -> finish(failure == null ? null : Futures.unwrap(failure), result));
        return result;
    }

    private @Nullable Object proceed(Body method) throws Throwable {
        if (decided.compareAndSet(false, true)) {
            // An aspect may have moved the call to a thread of its own.
            LoadContext before = LoadContext.current();
            LoadContext.setCurrent(load);
            try {
                transaction = transactions.current();
                Futures.forward(method.call(), loaded);
            } catch (Throwable thrown) {
                loaded.completeExceptionally(thrown);
            } finally {
                LoadContext.setCurrent(before);
            }
        }
        CompletableFuture<@Nullable Object> copy = new CompletableFuture<>();
        Futures.forward(loaded.<@Nullable Object>thenApply(copyOfResult), copy);
        return returning.asReturned(copy);
    }

    private boolean hasRolledBack() {
        OpenTransaction own = transaction;
        return own != null && own.writes() && own.hasFailed();
    }

    private void finish(@Nullable Throwable ofAspects, CompletableFuture<List<@Nullable Object>> result) {
        if (decided.compareAndSet(false, true)) {
            // The caller got past these aspects, so they probably miss something that the caller's thread had.
            result.completeExceptionally(ContextLostException.stoppedByAspect(methodName, ofAspects));
        } else if (hasRolledBack() && !loaded.isCompletedExceptionally()) {
            result.completeExceptionally(
                    ofAspects != null
                            ? ofAspects
                            : new IllegalStateException("The transaction of " + methodName + " rolled back"));
        } else {
            Futures.forward(loaded, result);
        }
    }
}
