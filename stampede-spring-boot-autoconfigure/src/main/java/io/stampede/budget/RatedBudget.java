package io.stampede.budget;

import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * An automatic concurrency beside a declared rate. A load needs a permit of each. The rate's comes second, because it
 * counts from the moment that it is granted, and a load that then had to wait could begin in a later period.
 */
public record RatedBudget(AutomaticBudget concurrency, Budget rate) implements Budget {

    private record BothPermits(Permit concurrency, Permit rate) implements Permit {

        @Override
        public void loadBegins() {
            concurrency.loadBegins();
        }

        @Override
        public void loadEnded(Ending ending) {
            concurrency.loadEnded(ending);
        }

        @Override
        public Permit borrowed() {
            return concurrency.borrowed();
        }

        @Override
        public void release() {
            try {
                rate.release();
            } finally {
                concurrency.release();
            }
        }
    }

    @Override
    public CompletableFuture<Optional<Permit>> acquire(long arrival) {
        return both(concurrency.acquire(arrival), () -> rate.acquire(arrival));
    }

    @Override
    public CompletableFuture<Optional<Permit>> acquireSpare() {
        return both(concurrency.acquireSpare(), rate::acquireSpare);
    }

    @Override
    public CompletableFuture<Optional<Permit>> acquireForRefresh() {
        return both(concurrency.acquireForRefresh(), rate::acquireForRefresh);
    }

    private static CompletableFuture<Optional<Permit>> both(
            CompletableFuture<Optional<Permit>> first, Supplier<CompletableFuture<Optional<Permit>>> askForSecond) {
        CompletableFuture<Optional<Permit>> both = new CompletableFuture<>();
        giveUpUnlessUsed(first, both);
        first.thenAccept(held -> {
                    if (held.isEmpty()) {
                        both.complete(held);
                        return;
                    }
                    CompletableFuture<Optional<Permit>> second = askForSecond.get();
                    giveUpUnlessUsed(second, both);
                    second.thenAccept(counted -> both.complete(counted.map(each -> new BothPermits(held.get(), each))));
                })
                .exceptionally(failure -> {
                    both.completeExceptionally(failure);
                    return null;
                });
        return both;
    }

    /** Gives a part up if the request is refused, withdrawn, or answered with an outer load's permit. */
    private static void giveUpUnlessUsed(
            CompletableFuture<Optional<Permit>> part, CompletableFuture<Optional<Permit>> both) {
        both.whenComplete((permit, failure) -> {
            if (failure != null || !(permit.orElse(null) instanceof BothPermits)) {
                Budget.giveUp(part);
            }
        });
    }

    @Override
    public boolean countAgainstRate() {
        return rate.countAgainstRate();
    }

    @Override
    public int limit() {
        return concurrency.limit();
    }

    @Override
    public int running() {
        return rate.running();
    }

    @Override
    public int queued() {
        return concurrency.queued() + rate.queued();
    }
}
