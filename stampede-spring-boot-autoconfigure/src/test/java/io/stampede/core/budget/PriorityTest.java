package io.stampede.core.budget;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.core.budget.Budget.Permit;
import io.stampede.core.budget.Budget.Priority;
import io.stampede.core.policy.Limits;
import io.stampede.core.policy.Rate;
import io.stampede.fixture.ManualTime;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What each kind of request may take from a budget. */
class PriorityTest {

    private final ManualTime time = new ManualTime();

    private List<CompletableFuture<Optional<Permit>>> ask(Budget budget, Priority priority, int requests) {
        return Stream.generate(() -> budget.acquire(priority, time.now()))
                .limit(requests)
                .toList();
    }

    private Budget automaticWithRate(int loads) {
        return new Budget(new Limits(Limits.MAX_CONCURRENCY, new Rate(loads, Duration.ofSeconds(1)), 1000, true), time);
    }

    @Test
    void reloadsGetHalfOfTheNodesShareAndAtLeastOne() {
        Budget budget = new Budget(new Limits(8, null, 10), time);
        budget.isSharedBy(() -> 20);
        var first = ask(budget, Priority.RELOAD, 3);
        assertThat(budget.running()).isOne();

        budget.isSharedBy(() -> 2);
        ask(budget, Priority.RELOAD, 3);
        assertThat(budget.running()).isEqualTo(2);

        first.forEach(Budget::giveUp);
        assertThat(budget.acquire(Priority.RELOAD, 0).join()).isPresent();
    }

    @Test
    void onlyReloadsThatRanCountAgainstHalfOfTheRate() {
        Rate rate = new Rate(3, Duration.ofSeconds(1));
        Budget budget = new Budget(new Limits(1, rate, 10), time);
        Permit held = budget.acquire(Priority.CALLER, 0).join().orElseThrow();
        assertThat(budget.acquire(Priority.RELOAD, 0).join()).isEmpty();
        held.release();

        budget.acquire(Priority.RELOAD, 0).join().orElseThrow().release();
        assertThat(budget.acquire(Priority.RELOAD, 0).join()).isEmpty();
        time.advance(Duration.ofNanos(rate.windowNanos()));
        assertThat(budget.acquire(Priority.RELOAD, 0).join()).isPresent();
    }

    @Test
    void aRequestBesideARateLeavesNoPermitBehind() {
        Budget budget = automaticWithRate(2);
        var requests = ask(budget, Priority.CALLER, 6);
        assertThat(budget.running()).isEqualTo(2);
        assertThat(budget.queued()).isEqualTo(4);
        assertThat(budget.acquire(Priority.REFRESH, 0).join()).isEmpty();

        requests.forEach(Budget::giveUp);
        assertThat(budget.running() + budget.queued()).isZero();
    }

    @Test
    void callersWithAConnectionPassAnAutomaticLimitAndCountAsRunning() {
        Budget budget = new Budget(Limits.AUTOMATIC, time);
        ask(budget, Priority.CALLER, 500);
        int running = budget.running();

        assertThat(ask(budget, Priority.CALLER_WITH_CONNECTION, 10)).allMatch(CompletableFuture::isDone);
        assertThat(budget.running()).isEqualTo(running + 10).isLessThan(500);
    }

    @Test
    void callersWithAConnectionPassAnAutomaticLimitButNotTheRateBesideIt() {
        Budget budget = automaticWithRate(200);
        ask(budget, Priority.CALLER, 500);
        assertThat(budget.running()).isLessThan(200);

        ask(budget, Priority.CALLER_WITH_CONNECTION, 300);
        assertThat(budget.running()).isEqualTo(200);
    }
}
