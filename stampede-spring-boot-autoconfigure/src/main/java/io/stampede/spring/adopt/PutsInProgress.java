package io.stampede.spring.adopt;

import io.stampede.core.concurrent.Futures;
import io.stampede.core.store.Address;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;

/**
 * The loads on this node that are between the check of their ticket and the end of their put. The application's cache cannot
 * make those two steps one. So a writer first voids the tickets, then waits for these puts, and only then changes the cache.
 */
final class PutsInProgress {

    private record RunningPut(Address address, Thread thread, CompletableFuture<Boolean> ended) {}

    private final Queue<RunningPut> puts = new ConcurrentLinkedQueue<>();

    boolean run(Address address, BooleanSupplier checkAndPut) {
        RunningPut put = new RunningPut(address, Thread.currentThread(), new CompletableFuture<>());
        puts.add(put);
        try {
            return checkAndPut.getAsBoolean();
        } finally {
            puts.remove(put);
            put.ended.complete(true);
        }
    }

    /** Completes when the matching puts that other threads have begun so far have ended. */
    CompletableFuture<?> ended(Predicate<Address> matching) {
        List<CompletableFuture<Boolean>> running = puts.stream()
                .filter(put -> put.thread != Thread.currentThread() && matching.test(put.address))
                .map(RunningPut::ended)
                .toList();
        return running.isEmpty() ? Futures.DONE : Futures.all(running);
    }
}
