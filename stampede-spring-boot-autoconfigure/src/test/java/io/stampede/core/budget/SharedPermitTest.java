package io.stampede.core.budget;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.core.budget.Budget.Permit;
import io.stampede.core.budget.Budget.Priority;
import io.stampede.core.policy.Limits;
import io.stampede.fixture.ManualTime;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class SharedPermitTest {

    private final Budget budget = new Budget(new Limits(1, null, 10), new ManualTime());
    private final SharedPermit shared =
            new SharedPermit(budget.acquire(Priority.CALLER, 0).join().orElseThrow());

    @Test
    void isLentToOneNestedLoadAtATimeInOrder() {
        var first = offered();
        var second = offered();
        var third = offered();
        assertThat(shared.lendNow()).isEmpty();
        assertThat(second).isNotDone();

        first.join().orElseThrow().release();

        assertThat(second).isDone();
        assertThat(third).isNotDone();
        assertThat(budget.running()).isOne();
    }

    @Test
    void skipsARequestThatWasWithdrawn() {
        Permit loan = shared.lendNow().orElseThrow();
        var withdrawn = offered();
        var next = offered();
        withdrawn.cancel(false);

        loan.release();

        assertThat(next.getNow(Optional.empty())).isPresent();
    }

    @Test
    void goesBackToTheBudgetOnlyWhenTheLoadHasEndedAndTheLoanIsBack() {
        Permit loan = shared.lendNow().orElseThrow();

        shared.end();
        assertThat(budget.running()).isOne();
        loan.release();

        assertThat(budget.running()).isZero();
        assertThat(shared.lendNow()).isEmpty();
    }

    @Test
    void releasingOrEndingTwiceFreesNothingMore() {
        Permit first = shared.lendNow().orElseThrow();
        first.release();
        Permit second = shared.lendNow().orElseThrow();
        first.release();
        assertThat(shared.isFree()).isFalse();

        second.release();
        shared.end();
        budget.acquire(Priority.CALLER, 1);
        shared.end();

        assertThat(budget.running()).isOne();
    }

    private CompletableFuture<Optional<Permit>> offered() {
        CompletableFuture<Optional<Permit>> request = budget.acquire(Priority.CALLER, 1);
        shared.offerTo(request);
        return request;
    }
}
