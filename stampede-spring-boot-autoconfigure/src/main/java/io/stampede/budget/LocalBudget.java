package io.stampede.budget;

import io.stampede.concurrent.Futures;
import io.stampede.concurrent.SerialTask;
import io.stampede.concurrent.Time;
import io.stampede.policy.Limits;
import io.stampede.policy.Rate;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** A budget that spans one process. */
public final class LocalBudget implements Budget {

    private final Limits limits;
    private final Time time;
    private final PermitQueue queue;

    private final SerialTask rounds = new SerialTask(this::grantPermits);

    /** Completes when the quota has room again. Only a round touches it, and one runs at a time. */
    private CompletableFuture<?> quotaTimer = Futures.DONE;

    public LocalBudget(Limits limits, Time time) {
        this.limits = limits;
        this.time = time;
        queue = new PermitQueue(limits, time, rounds::request);
    }

    @Override
    public CompletableFuture<Optional<Permit>> acquire(long arrival) {
        return queue.join(arrival);
    }

    @Override
    public CompletableFuture<Optional<Permit>> acquireSpare() {
        return queue.askForSpare();
    }

    @Override
    public boolean countAgainstRate() {
        Rate rate = limits.rate();
        return rate == null || queue.countAgainst(rate.loads());
    }

    private CompletableFuture<Void> grantPermits() {
        Rate rate = limits.rate();
        int room = queue.room(limits.concurrency(), rate == null ? 0 : rate.loads());
        PermitQueue.Demand demand = queue.demand(room + 1);
        queue.grant(demand, Math.min(room, demand.size()));

        long wait = queue.untilQuotaGrows();
        if (wait > 0 && queue.queued() > 0 && quotaTimer.isDone()) {
            CompletableFuture<Boolean> fired = new CompletableFuture<>();
            fired.thenRun(rounds::request);
            time.after(wait, () -> fired.complete(true));
            quotaTimer = fired;
        }
        return Futures.DONE;
    }

    @Override
    public int limit() {
        return limits.concurrency();
    }

    @Override
    public int running() {
        return queue.running();
    }

    @Override
    public int queued() {
        return queue.queued();
    }
}
