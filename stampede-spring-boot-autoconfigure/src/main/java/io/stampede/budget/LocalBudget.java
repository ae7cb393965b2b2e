package io.stampede.budget;

import io.stampede.concurrent.Time;
import io.stampede.policy.Limits;
import io.stampede.policy.Rate;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;

/** A budget that spans one process. */
public final class LocalBudget implements Budget {

    private final Limits limits;
    private final Time time;
    private final PermitQueue queue;

    /**
     * How many rounds have been asked for. The thread that raises this from zero runs them all, so one runs at a time.
     */
    private final AtomicInteger rounds = new AtomicInteger();

    private final AtomicBoolean awaitsQuota = new AtomicBoolean();

    public LocalBudget(Limits limits, Time time) {
        this.limits = limits;
        this.time = time;
        queue = new PermitQueue(limits, time, this::grantPermits);
    }

    @Override
    public CompletableFuture<Optional<Permit>> acquire(long arrival) {
        return queue.join(arrival);
    }

    @Override
    public CompletableFuture<Optional<Permit>> acquireSpare() {
        return queue.askForSpare();
    }

    private void grantPermits() {
        if (rounds.getAndIncrement() > 0) {
            return;
        }
        Rate rate = limits.rate();
        do {
            int room = queue.room(limits.concurrency(), rate == null ? 0 : rate.loads());
            PermitQueue.Demand demand = queue.demand(room + 1);
            queue.grant(demand, Math.min(room, demand.size()));
        } while (rounds.decrementAndGet() > 0);
        long wait = queue.untilQuotaGrows();
        if (wait > 0 && queue.queued() > 0 && awaitsQuota.compareAndSet(false, true)) {
            time.after(wait, () -> {
                awaitsQuota.set(false);
                grantPermits();
            });
        }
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
