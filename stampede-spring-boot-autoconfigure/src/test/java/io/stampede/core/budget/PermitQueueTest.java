package io.stampede.core.budget;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.core.budget.Budget.Permit;
import io.stampede.core.budget.Budget.Priority;
import io.stampede.core.policy.Limits;
import io.stampede.core.policy.Rate;
import io.stampede.fixture.ManualTime;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The queue on fake time, in a budget with a {@link FixedAllowance}. */
class PermitQueueTest {

    private final ManualTime time = new ManualTime();

    @Test
    void permitsGoOutInOrderOfArrivalAndNotOfAsking() {
        Budget budget = new Budget(new Limits(1, null, 10), time);
        Permit held = permit(budget.acquire(Priority.CALLER, 0));
        var later = budget.acquire(Priority.CALLER, 20);
        var earlier = budget.acquire(Priority.CALLER, 10);

        held.release();

        assertThat(later).isNotDone();
        permit(earlier).release();
        assertThat(later).isDone();
    }

    @Test
    void aFullQueueRefusesTheLatestArrival() {
        Budget budget = new Budget(new Limits(1, null, 1), time);
        budget.acquire(Priority.CALLER, 0);
        var latest = budget.acquire(Priority.CALLER, 20);
        var earlier = budget.acquire(Priority.CALLER, 10);

        assertThat(latest).isCompletedWithValue(Optional.empty());
        assertThat(earlier).isNotDone();
    }

    @Test
    void aWithdrawnRequestLeavesTheQueueAndTakesNoPermit() {
        Budget budget = new Budget(new Limits(1, null, 10), time);
        Permit held = permit(budget.acquire(Priority.CALLER, 0));

        budget.acquire(Priority.CALLER, 1).cancel(false);
        assertThat(budget.queued()).isZero();
        held.release();

        assertThat(budget.running()).isZero();
    }

    @Test
    void aSparePermitIsGrantedOrRefusedAtOnce() {
        Budget budget = new Budget(new Limits(1, null, 10), time);

        assertThat(budget.acquire(Priority.SPARE, 0).getNow(Optional.empty())).isPresent();
        assertThat(budget.acquire(Priority.SPARE, 0)).isCompletedWithValue(Optional.empty());
    }

    @Test
    void releasingAPermitTwiceFreesOnePlace() {
        Budget budget = new Budget(new Limits(1, null, 10), time);
        Permit held = permit(budget.acquire(Priority.CALLER, 0));
        budget.acquire(Priority.CALLER, 1);
        var third = budget.acquire(Priority.CALLER, 2);

        held.release();
        held.release();

        assertThat(third).isNotDone();
        assertThat(budget.running()).isOne();
    }

    @Test
    void aQuotaHoldsLoadsBackUntilItsWindowHasPassed() {
        Budget budget = new Budget(new Limits(10, new Rate(2, Duration.ofSeconds(1)), 10), time);
        permit(budget.acquire(Priority.CALLER, 0)).release();
        permit(budget.acquire(Priority.CALLER, 1)).release();
        var third = budget.acquire(Priority.CALLER, 2);

        time.advance(Duration.ofMillis(1049));
        assertThat(third).isNotDone();
        time.advance(Duration.ofMillis(2));

        assertThat(third.getNow(Optional.empty())).isPresent();
    }

    @Test
    void racingThreadsNeverHoldMoreThanTheLimitAndAllAreServed() {
        Budget budget = new Budget(new Limits(1, null, 10_000), time);
        AtomicInteger running = new AtomicInteger();
        AtomicInteger peak = new AtomicInteger();
        AtomicInteger served = new AtomicInteger();

        IntStream.range(0, 5_000)
                .parallel()
                .forEach(arrival -> budget.acquire(Priority.CALLER, arrival).thenAccept(permit -> {
                    peak.accumulateAndGet(running.incrementAndGet(), Math::max);
                    served.incrementAndGet();
                    running.decrementAndGet();
                    permit.orElseThrow().release();
                }));

        assertThat(peak).hasValue(1);
        assertThat(served).hasValue(5_000);
        assertThat(budget.running()).isZero();
    }

    private static Permit permit(CompletableFuture<Optional<Permit>> request) {
        return request.getNow(Optional.empty()).orElseThrow();
    }
}
