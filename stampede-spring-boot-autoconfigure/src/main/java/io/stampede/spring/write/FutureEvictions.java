package io.stampede.spring.write;

import io.stampede.core.cache.OpenTransactions;
import io.stampede.core.concurrent.Futures;
import io.stampede.core.concurrent.WaitStrategy;
import io.stampede.spring.transaction.Transactions;
import io.stampede.spring.write.AsyncEvictions.Completion;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/**
 * Evicts when a method's future completes. Cancelling the caller's future does not cancel the eviction: the write may
 * happen all the same. It may happen in the caller's transaction or on another thread, so the method evicts both when it
 * ends and at that commit.
 */
record FutureEvictions(Transactions transactions, WaitStrategy waitStrategy) implements AsyncEvictions.Wrapper {

    @Override
    @SuppressWarnings("unchecked") // only read from
    public Object evictAfter(Object returned, AsyncEvictions evictions) {
        OpenTransactions open = transactions.open();
        CompletableFuture<@Nullable Object> outcome = new CompletableFuture<>();
        Futures.forward((CompletionStage<@Nullable Object>) returned, outcome);
        CompletableFuture<@Nullable Object> result = new CompletableFuture<>();
        Futures.forward(
                outcome.handle((value, failure) ->
                                evictions.dueAt(failure == null ? Completion.RESULT : Completion.FAILURE, value))
                        .thenCompose(due -> evict(due, open))
                        .<@Nullable Object>thenCompose(ignored -> outcome),
                result);
        return result;
    }

    private CompletableFuture<Void> evict(WriteCollector due, OpenTransactions open) {
        CompletableFuture<Void> evicted =
                waitStrategy.awaitStore(transactions.writes().evictNowAndAtCommits(due.toList(), open));
        RuntimeException failure = due.failure();
        return failure == null ? evicted : evicted.thenCompose(ignored -> CompletableFuture.failedFuture(failure));
    }
}
