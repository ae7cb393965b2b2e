package io.stampede.core.budget;

import io.stampede.core.concurrent.Futures;
import io.stampede.core.concurrent.Time;
import io.stampede.core.policy.Limits;
import io.stampede.core.policy.Rate;
import java.util.concurrent.CompletableFuture;

/** Gives this node all of the declared concurrency and rate. */
final class FixedAllowance implements Allowance {

    private final Budget budget;
    private final Time time;

    /** Completes when the quota has room again. Only a round touches it, and one runs at a time. */
    private CompletableFuture<?> quotaTimer = Futures.DONE;

    FixedAllowance(Budget budget, Time time) {
        this.budget = budget;
        this.time = time;
    }

    @Override
    public CompletableFuture<?> grant(int most) {
        PermitQueue queue = budget.queue();
        Limits limits = budget.declared();
        Rate rate = limits.rate();
        int room = Math.min(most, queue.room(limits.concurrency(), rate == null ? 0 : rate.loads()));
        PermitQueue.Demand demand = queue.demand(room + 1);
        queue.grant(demand, Math.min(room, demand.size()));

        long wait = queue.untilQuotaGrows();
        if (wait > 0 && queue.queued() > 0 && quotaTimer.isDone()) {
            CompletableFuture<Boolean> fired = new CompletableFuture<>();
            fired.thenRun(budget::requestRound);
            time.after(wait, () -> fired.complete(true));
            quotaTimer = fired;
        }
        return Futures.DONE;
    }
}
