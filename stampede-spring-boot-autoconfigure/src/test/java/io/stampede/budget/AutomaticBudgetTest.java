package io.stampede.budget;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.budget.Budget.Ending;
import io.stampede.budget.Budget.Permit;
import io.stampede.budget.Budget.Priority;
import io.stampede.fixture.ManualTime;
import io.stampede.policy.Limits;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class AutomaticBudgetTest {

    /** Loads take 400 ms up to 8 at a time, and then longer in proportion. */
    private static final LoadTimes CAPACITY_EIGHT = table(400, 400, 400, 566, 800, 1131);

    private final ManualTime time = new ManualTime();
    private final Budget budget = new Budget(Limits.AUTOMATIC, time);
    private final AutomaticLimit limit = budget.automatic();
    private final List<Permit> loading = new ArrayList<>();

    private static LoadTimes table(int... millisByLevel) {
        LoadTimes times = LoadTimes.EMPTY;
        for (int i = 0; i < 30 * millisByLevel.length; i++) {
            times = times.then(LoadTimes.ofLoad(i / 30, millisByLevel[i / 30] * 1_000_000L, false, 1));
        }
        return times;
    }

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

    @Test
    void twiceAsManyRunEachTimeThatNoLoadEnds() {
        call(100);
        time.advance(Duration.ofMillis(1900));
        assertThat(loading).hasSize(4);
        time.advance(Duration.ofMillis(200));
        assertThat(loading).hasSize(8);
        time.advance(Duration.ofMillis(4200));
        assertThat(loading).hasSize(32);

        endAll(Ending.INCONCLUSIVE);
        assertThat(loading).hasSize(4);
    }

    @Test
    void aCallerRunsAtHalfOfMaxWaitIfTheUpstreamShowsNoCongestion() {
        limit.expectMaxWait(Duration.ofMillis(600));
        call(100);
        time.advance(Duration.ofMillis(250));
        assertThat(loading).hasSize(4);
        time.advance(Duration.ofMillis(150));
        assertThat(loading).hasSize(100);
    }

    @Test
    void aCongestedUpstreamKeepsItsLimitAtMaxWaitAndForRefreshes() {
        limit.expectMaxWait(Duration.ofMillis(600));
        limit.heard(CAPACITY_EIGHT, FleetDemand.NONE);
        call(100);
        time.advance(Duration.ofSeconds(1));

        assertThat(budget.limit()).isEqualTo(11);
        assertThat(loading).hasSize(11);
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
        assertThat(loading).hasSize(7);

        List.copyOf(loading.subList(0, 3)).forEach(Permit::release);
        assertThat(budget.running()).isEqualTo(4);
    }

    @Test
    void aFewMillisecondsAreNoCongestion() {
        limit.heard(table(0, 1, 1, 2, 3, 4), FleetDemand.NONE);

        assertThat(budget.limit()).isGreaterThan(46);
    }

    @Test
    void onlyALimitInUseIsReported() {
        assertThat(limit.wantsToReport()).isFalse();
        call(6);
        assertThat(limit.wantsToReport()).isTrue();
        assertThat(limit.report().demand()).isEqualTo(6);

        endAll(Ending.RETURNED);
        endAll(Ending.RETURNED);
        assertThat(limit.report().newest().upTo(30).loads()).isBetween(5.5, 6.0);
        time.advance(Duration.ofSeconds(1));
        assertThat(limit.report().demand()).isZero();
        time.advance(Duration.ofSeconds(1));
        assertThat(limit.wantsToReport()).isFalse();
    }

    @Test
    void sharesFollowDemandAndAreEvenInAnOutage() {
        limit.fleetIs(4, true);
        limit.heard(CAPACITY_EIGHT, new FleetDemand(90, 10, 10, 2));
        call(90);
        assertThat(loading).as("until the others have had time to report").hasSize(3);
        limit.heard(CAPACITY_EIGHT, new FleetDemand(90, 10, 10, 2));
        assertThat(loading).hasSize(9);

        limit.fleetIs(4, false);
        endAll(Ending.INCONCLUSIVE);
        assertThat(loading).hasSize(3);
        assertThat(new FleetDemand(1, 500, 500, 10).share(11, 4)).isEqualTo(1);
    }

    @Test
    void aTableSurvivesItsTextAndDamagedTextIsEmpty() {
        assertThat(FoundLimit.of(LoadTimes.parse(CAPACITY_EIGHT.format()), false)
                        .loads())
                .isEqualTo(11);
        assertThat(List.of("", "1 2 3", "1 2 3 4 x", "1 2 3 NaN 1", "1 -2 3 4 1", "1 2 3 Infinity 1"))
                .allMatch(text -> LoadTimes.parse(text).isEmpty());
    }
}
