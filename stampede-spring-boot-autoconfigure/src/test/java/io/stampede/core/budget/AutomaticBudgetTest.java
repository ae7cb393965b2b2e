package io.stampede.core.budget;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.core.budget.Budget.Ending;
import io.stampede.core.budget.Budget.Permit;
import io.stampede.core.budget.Budget.Priority;
import io.stampede.core.concurrent.Futures;
import io.stampede.core.policy.Limits;
import io.stampede.fixture.ManualTime;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;

class AutomaticBudgetTest {

    private static final LimitDecision CONGESTED_AT_TWELVE = LimitDecision.parse("9 HOLD 12 12 2 1000");

    private final ManualTime time = new ManualTime();
    private final Budget budget = new Budget(Limits.AUTOMATIC, time);
    private final AutomaticLimit limit = budget.automatic();
    private final List<Permit> loading = new ArrayList<>();

    private void call(int callers) {
        for (int i = 0; i < callers; i++) {
            budget.acquire(Priority.CALLER, time.now()).thenAccept(permit -> {
                permit.orElseThrow().loadBegins();
                loading.add(permit.orElseThrow());
            });
        }
    }

    private void endAll(Ending ending) {
        List<Permit> ended = List.copyOf(loading);
        loading.clear();
        for (Permit permit : ended) {
            permit.loadEnded(ending);
            permit.release();
        }
    }

    /** Ends the running loads after so long, and lets the limit see that. */
    private void endAllAfter(int millis, Ending ending) {
        time.advance(Duration.ofMillis(millis));
        endAll(ending);
        time.advance(Duration.ofMillis(60));
    }

    @Test
    void moreLoadsRunEachTimeThatTheRunningOnesBecomeLate() {
        call(100);
        time.advance(Duration.ofMillis(1900));
        assertThat(loading).hasSize(8);
        time.advance(Duration.ofMillis(200));
        assertThat(loading).hasSize(24);
        time.advance(Duration.ofMillis(2100));
        assertThat(loading).hasSize(56);
    }

    @Test
    void loadsThatWaitForQueuedOnesFinishOnACongestedUpstreamToo() {
        limit.heard(CONGESTED_AT_TWELVE, Votes.NONE, FleetDemand.NONE);
        call(20);
        assertThat(loading).hasSize(12);
        time.advance(Duration.ofMillis(2100));
        assertThat(loading).hasSize(20);
    }

    @Test
    void loadsThatNeverEndAreNoticedWhereverTheClockBegins() {
        long start = -Duration.ofDays(1).toNanos();
        LimitController controller = new LimitController(() -> 12, start);
        controller.heard(start, CONGESTED_AT_TWELVE, Votes.NONE);
        controller.loadBegins(start, 1, 12);
        controller.review(start + Duration.ofSeconds(3).toNanos(), 1, false, 1);

        assertThat(controller.extraPlaces()).isEqualTo(2);
    }

    @Test
    void loadsThatAHigherLimitLetInDoNotJudgeTheLowerOne() {
        LimitController controller = new LimitController(() -> 12, 0);
        controller.heard(0, CONGESTED_AT_TWELVE, Votes.NONE);

        controller.loadBegins(0, 20, 24);
        assertThat(controller.votes(0).loads()).isZero();
        controller.loadBegins(0, 12, 12);
        assertThat(controller.votes(0).loads()).isPositive();
    }

    @Test
    void aCallerRunsAtHalfOfMaxWaitIfTheUpstreamShowsNoCongestion() {
        limit.expectMaxWait(Duration.ofMillis(600));
        call(100);
        time.advance(Duration.ofMillis(250));
        assertThat(loading).hasSize(8);
        time.advance(Duration.ofMillis(150));
        assertThat(loading).hasSize(100);
    }

    /** Like the ledger in Redis, this allowance grants what the automatic limit leaves room for, and no more. */
    @Test
    void allCallersRunAtHalfOfMaxWaitWhicheverAllowanceGrantsThePermits() {
        budget.use(most -> {
            PermitQueue.Demand demand = budget.queue().demand(most + 1);
            budget.queue().grant(demand, demand.atMost(most).size());
            return Futures.DONE;
        });
        limit.expectMaxWait(Duration.ofMillis(600));
        call(100);
        time.advance(Duration.ofMillis(400));

        assertThat(loading).hasSize(100);
    }

    /** A permit is held while its key is claimed in Redis, which here takes ten times as long as the load. */
    @Test
    void theLimitGrowsAlthoughItsPermitsSpendMostOfTheirTimeBeforeTheLoad() {
        for (int caller = 0; caller < 2000; caller++) {
            budget.acquire(Priority.CALLER, time.now())
                    .thenAccept(permit -> time.after(20_000_000, () -> {
                        permit.orElseThrow().loadBegins();
                        time.after(2_000_000, permit.orElseThrow()::release);
                    }));
            time.advance(Duration.ofMillis(1));
        }

        assertThat(budget.queued()).isZero();
    }

    /** Each late load lets a further one in, so this node never comes down to its share while callers queue. */
    @Test
    void aFleetsTrialOfALowerLimitEndsAlthoughSomeLoadsAreLate() {
        limit.fleetIs(2, true);
        call(1);
        loading.clear();
        time.advance(Duration.ofSeconds(3));
        call(5000);
        LimitDecision lowered = LimitDecision.parse("99 UNDO 16 64 0 0");
        limit.heard(lowered, Votes.NONE, FleetDemand.NONE);
        for (int round = 0; round < 100; round++) {
            endAllAfter(20, Ending.RETURNED);
        }

        assertThat(limit.report().decision()).isNotEqualTo(lowered);
    }

    @Test
    void aCongestedUpstreamKeepsItsLimitAtMaxWaitAndForRefreshes() {
        limit.expectMaxWait(Duration.ofMillis(600));
        limit.heard(CONGESTED_AT_TWELVE, Votes.NONE, FleetDemand.NONE);
        call(100);
        time.advance(Duration.ofSeconds(1));

        assertThat(loading).hasSize(12);
        assertThat(budget.acquire(Priority.REFRESH, 0).join()).isEmpty();
    }

    @Test
    void aRefreshNeedNotWaitForALimitThatHasYetToGrow() {
        call(10);

        assertThat(budget.acquire(Priority.SPARE, 0).join()).isEmpty();
        assertThat(budget.acquire(Priority.REFRESH, 0).join()).isPresent();
    }

    @Test
    void hungLoadsDoNotUseUpTheLimit() {
        call(3);
        loading.forEach(permit -> permit.loadEnded(Ending.HUNG));
        call(10);
        assertThat(loading).hasSize(11);

        List.copyOf(loading.subList(0, 3)).forEach(Permit::release);
        assertThat(budget.running()).isEqualTo(8);
    }

    @Test
    void loadsThatFailUnderEveryLimitAreNoCongestion() {
        call(1000);
        for (int round = 0; round < 3; round++) {
            endAllAfter(400, Ending.FAILED);
        }

        assertThat(limit.isCongested()).isFalse();
        assertThat(budget.limit()).isGreaterThanOrEqualTo(128);
    }

    @Test
    void aFewMillisecondsAreNoCongestion() {
        assertThat(verdictOn(4, 1)).isFalse();
        assertThat(verdictOn(40, 10)).isTrue();
    }

    private static Boolean verdictOn(int millis, int earlierMillis) {
        TimedLoad load = new TimedLoad(0);
        load.end(millis * 1_000_000L, false);
        TimedLoad earlier = new TimedLoad(0);
        earlier.end(earlierMillis * 1_000_000L, false);
        return Votes.count(Collections.nCopies(8, load), List.of(earlier), false, 0)
                .verdict(8);
    }

    @Test
    void onlyALimitInUseIsReported() {
        assertThat(limit.wantsToReport()).isFalse();
        call(10);
        assertThat(limit.wantsToReport()).isTrue();
        assertThat(limit.report().demand()).isEqualTo(10);

        endAll(Ending.RETURNED);
        endAll(Ending.RETURNED);
        assertThat(limit.report().demand()).isEqualTo(10);
        time.advance(Duration.ofSeconds(1));
        assertThat(limit.report().demand()).isZero();
        time.advance(Duration.ofSeconds(1));
        assertThat(limit.wantsToReport()).isFalse();
    }

    @Test
    void sharesFollowDemandAndAreEvenInAnOutage() {
        limit.fleetIs(4, true);
        limit.heard(CONGESTED_AT_TWELVE, Votes.NONE, new FleetDemand(90, 10, 10));
        call(90);
        assertThat(loading).as("until the others have had time to report").hasSize(3);
        limit.heard(CONGESTED_AT_TWELVE, Votes.NONE, new FleetDemand(90, 10, 10));
        assertThat(loading).hasSize(9);

        limit.fleetIs(4, false);
        endAll(Ending.RETURNED);
        assertThat(loading).hasSize(3);
        assertThat(new FleetDemand(1, 500, 500).share(11, 4)).isEqualTo(1);
    }

    @Test
    void aDecisionSurvivesItsTextAndDamagedTextIsTheFirstDecision() {
        assertThat(CONGESTED_AT_TWELVE.format()).isEqualTo("9 HOLD 12 12 2 1000");
        assertThat(List.of("", "1 HOLD 8", "1 WAIT 8 8 0 0", "1 HOLD 0 8 0 0", "1 HOLD 8 8 -1 0", "1e3 HOLD 8 8 0 0"))
                .allMatch(text -> LimitDecision.parse(text).equals(LimitDecision.FIRST));
    }
}
