package io.stampede.spring.call;

import io.stampede.core.cache.LoadContext;
import io.stampede.core.concurrent.Futures;
import io.stampede.core.load.Loader.ContextLostException;
import io.stampede.core.store.Store.PreparedValue;
import io.stampede.objects.copy.CopyOnRead;
import io.stampede.spring.call.KeyedCall.Item;
import io.stampede.spring.transaction.OpenTransaction;
import io.stampede.spring.transaction.Transactions;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Runs one load inside the aspects that are outside the cache, when the caller's own pass through them is over or is on
 * another thread. What they set up, such as the choice of a data source, is then in place for the method.
 *
 * <p>The load's outcome is always the method's own. The aspects get a copy of the value, and what they return or throw
 * is dropped, so neither a fallback nor an edited value can be stored. The method runs at most once, however often
 * they proceed, and not at all once they have finished.
 */
final class AspectReplay {

    /** Calls the method, through the advice that is inside the cache. */
    interface Body {
        CompletableFuture<List<@Nullable Object>> call() throws Throwable;
    }

    private final KeyedCall call;
    private final List<Item> wanted;
    private final LoadContext load;
    private final MethodRunner runner;
    private final Transactions transactions;

    /** Set by whichever comes first: the aspects reach the method, or they finish without having done so. */
    private final AtomicBoolean decided = new AtomicBoolean();

    private final CompletableFuture<List<@Nullable Object>> loaded = new CompletableFuture<>();
    private volatile @Nullable OpenTransaction transaction;

    AspectReplay(KeyedCall call, List<Item> wanted, LoadContext load, MethodRunner runner, Transactions transactions) {
        this.call = call;
        this.wanted = wanted;
        this.load = load;
        this.runner = runner;
        this.transactions = transactions;
    }

    /** The future completes after the aspects have finished, since one of them may be the load's transaction. */
    CompletableFuture<List<@Nullable Object>> run(AdviceChain.Call original, Body method) {
        CompletableFuture<@Nullable Object> aspects;
        try {
            aspects = runner.follow(original.repeat(reached -> proceed(method)), call, load);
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
        Futures.forward(loaded.<@Nullable Object>thenApply(this::copyOfResult), copy);
        return runner.asReturned(copy);
    }

    private boolean hasRolledBack() {
        OpenTransaction own = transaction;
        return own != null && own.writes() && own.hasFailed();
    }

    private @Nullable Object copyOfResult(List<@Nullable Object> values) {
        Map<Object, @Nullable Object> copies = new HashMap<>();
        for (int i = 0; i < wanted.size(); i++) {
            PreparedValue prepared = call.method().typedCache().store().prepare(values.get(i));
            copies.put(
                    wanted.get(i).key(), prepared.isShareable() ? CopyOnRead.open(prepared.content()) : values.get(i));
        }
        return call.assemble(call.items().stream()
                .<@Nullable Object>map(item -> copies.get(item.key()))
                .toList());
    }

    private void finish(@Nullable Throwable ofAspects, CompletableFuture<List<@Nullable Object>> result) {
        if (decided.compareAndSet(false, true)) {
            // The caller got past these aspects, so they probably miss something that the caller's thread had.
            result.completeExceptionally(ContextLostException.stoppedByAspect(call.method(), ofAspects));
        } else if (hasRolledBack() && !loaded.isCompletedExceptionally()) {
            result.completeExceptionally(
                    ofAspects != null
                            ? ofAspects
                            : new IllegalStateException("The transaction of " + call.method() + " rolled back"));
        } else {
            Futures.forward(loaded, result);
        }
    }
}
