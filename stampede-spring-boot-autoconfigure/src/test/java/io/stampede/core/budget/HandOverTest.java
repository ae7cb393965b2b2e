package io.stampede.core.budget;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.core.budget.Budget.Permit;
import io.stampede.core.budget.Budget.Priority;
import io.stampede.core.policy.Limits;
import io.stampede.fixture.ManualTime;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** Permits that go from one load to another without a round of the budget. */
class HandOverTest {

    private final PermitQueue queue =
            new PermitQueue(new Limits(8, null, 10), new ManualTime(), () -> {}, permit -> permit);

    @Test
    void aKeptPermitPassesOnlyToCallersWhoCameEarlyEnough() {
        CompletableFuture<Optional<Permit>> first = queue.join(Priority.CALLER, 1);
        CompletableFuture<Optional<Permit>> second = queue.join(Priority.CALLER, 2);
        CompletableFuture<Optional<Permit>> late = queue.join(Priority.CALLER, 3);
        queue.keep(1, 3);
        queue.handOver();
        assertThat(second).isNotDone();

        Budget.giveUp(first);
        queue.handOver();
        assertThat(second).isCompleted();

        Budget.giveUp(second);
        queue.handOver();
        assertThat(late).isNotDone();
    }

    @Test
    void aPermitThatWasReportedAsFreeIsNoLongerKept() {
        queue.keep(1, 10);
        assertThat(queue.demand(1).running()).isZero();

        CompletableFuture<Optional<Permit>> request = queue.join(Priority.CALLER, 1);
        queue.handOver();

        assertThat(request).isNotDone();
    }

    @Test
    void aLenderCanBorrowFromItsOwnBorrower() {
        AtomicInteger released = new AtomicInteger();
        SharedPermit lender = new SharedPermit(released::incrementAndGet);
        SharedPermit borrower = new SharedPermit(lender.lendWhileBlocked().orElseThrow());
        lender.exchange(borrower.lendWhileBlocked().orElseThrow());

        lender.end();
        assertThat(released).hasValue(0);
        borrower.end();
        assertThat(released).hasValue(1);
    }

    @Test
    void aBlockedLoadThatExchangesItsPermitLeavesTheOldOneToTheBorrower() {
        AtomicInteger old = new AtomicInteger();
        AtomicInteger other = new AtomicInteger();
        SharedPermit shared = new SharedPermit(old::incrementAndGet);
        Permit loan = shared.lendWhileBlocked().orElseThrow();
        assertThat(shared.loanReturned()).isNotDone();

        shared.exchange(other::incrementAndGet);
        assertThat(shared.loanReturned()).isDone();
        shared.end();
        assertThat(other).hasValue(1);
        assertThat(old).hasValue(0);
        assertThat(shared.allLoansReturned()).isNotDone();

        loan.release();
        assertThat(old).hasValue(1);
        assertThat(shared.allLoansReturned()).isDone();
    }
}
