package io.stampede.budget;

import static io.stampede.budget.SimulatedUpstream.LOAD;
import static io.stampede.budget.SimulatedUpstream.Overload.QUEUES;
import static io.stampede.budget.SimulatedUpstream.Overload.REJECTS;
import static io.stampede.budget.SimulatedUpstream.Overload.THRASHES;
import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.testing.Slow;
import java.util.Arrays;
import java.util.function.LongToDoubleFunction;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * What an automatic limit achieves on a {@link SimulatedFleet} with 1,000 cold keys. Each test runs with even load times,
 * and with log-normal ones whose sigma is 0.7. An unlucky run of the latter can mislead any estimate for a while, so a
 * target must hold for 19 in 20 of their seeds, and for every seed of the even ones.
 */
@Slow
class AutomaticLimitTargetsTest {

    private static final int KEYS = 1000;
    private static final int NO_LIMIT = 10_000;

    private static double worst(double sigma, LongToDoubleFunction run) {
        double[] results =
                LongStream.range(0, sigma == 0 ? 10 : 40).mapToDouble(run).toArray();
        Arrays.sort(results);
        return results[results.length - 1 - results.length / 20];
    }

    private static SimulatedUpstream warmed(SimulatedUpstream upstream, int caches, int keys, long seed) {
        SimulatedFleet.automatic(upstream, caches, seed).warm(keys);
        return upstream;
    }

    private static double timeOverToldEight(SimulatedUpstream.Overload overload, double sigma, long seed) {
        double found = SimulatedFleet.automatic(new SimulatedUpstream(overload, 8, sigma, seed), 1, seed)
                .warm(KEYS);
        return found
                / SimulatedFleet.told(8, new SimulatedUpstream(overload, 8, sigma, seed))
                        .warm(KEYS);
    }

    private static SimulatedUpstream pool(int slots, double sigma, long seed) {
        return new SimulatedUpstream(QUEUES, slots, sigma, seed);
    }

    @ParameterizedTest
    @ValueSource(doubles = {0, 0.7})
    void anUpstreamThatQueuesIsKeptBusyWithLittleDemand(double sigma) {
        assertThat(worst(
                        sigma,
                        seed -> warmed(pool(8, sigma, seed), 1, KEYS, seed).meanDemand()))
                .isLessThanOrEqualTo(20);
        assertThat(worst(sigma, seed -> warmed(pool(8, sigma, seed), 1, KEYS, seed).peak))
                .isLessThanOrEqualTo(48);
        assertThat(worst(sigma, seed -> timeOverToldEight(QUEUES, sigma, seed))).isLessThanOrEqualTo(1.1);
    }

    @ParameterizedTest
    @ValueSource(doubles = {0, 0.7})
    void anUpstreamThatThrashesGetsWarm(double sigma) {
        assertThat(worst(sigma, seed -> timeOverToldEight(THRASHES, sigma, seed)))
                .isLessThanOrEqualTo(1.25);
        assertThat(worst(
                        sigma, seed -> warmed(new SimulatedUpstream(THRASHES, 8, sigma, seed), 1, KEYS, seed).failures))
                .isLessThan(KEYS / 100.0);
    }

    @ParameterizedTest
    @ValueSource(doubles = {0, 0.7})
    void anUpstreamThatShrinksUntilEveryLoadTimesOutIsLeftToRecover(double sigma) {
        assertThat(worst(sigma, seed -> {
                    SimulatedUpstream upstream = new SimulatedUpstream(THRASHES, NO_LIMIT, sigma, seed);
                    SimulatedFleet fleet = SimulatedFleet.automatic(upstream, 1, seed);
                    fleet.warm(100);
                    upstream.slots = 8;
                    return fleet.warm(KEYS);
                }))
                .as("seconds; a limit of 8 takes 51")
                .isLessThanOrEqualTo(120);
    }

    @ParameterizedTest
    @ValueSource(doubles = {0, 0.7})
    void anUpstreamWithRoomIsDelayedOnlyAtFirst(double sigma) {
        assertThat(worst(sigma, seed -> {
                    double found = SimulatedFleet.automatic(SimulatedUpstream.unlimited(sigma, seed), 1, seed)
                            .warm(KEYS);
                    double free = SimulatedFleet.told(NO_LIMIT, SimulatedUpstream.unlimited(sigma, seed))
                            .warm(KEYS);
                    return (found - free) / LOAD;
                }))
                .isLessThanOrEqualTo(sigma == 0 ? 8 : 20);
        assertThat(worst(
                        sigma,
                        seed -> secondBurst(SimulatedFleet.automatic(SimulatedUpstream.unlimited(sigma, seed), 1, seed))
                                / secondBurst(SimulatedFleet.told(NO_LIMIT, SimulatedUpstream.unlimited(sigma, seed)))))
                .isLessThanOrEqualTo(1.5);
    }

    private static double secondBurst(SimulatedFleet fleet) {
        fleet.warm(KEYS);
        fleet.run(5);
        return fleet.warm(KEYS);
    }

    @ParameterizedTest
    @ValueSource(doubles = {0, 0.7})
    void theLimitLeavesItsFloorWhileAnUpstreamIsSlowerAndAfterItRecovers(double sigma) {
        assertThat(worst(sigma, seed -> {
                    SimulatedUpstream upstream = SimulatedUpstream.unlimited(sigma, seed);
                    SimulatedFleet fleet = SimulatedFleet.automatic(upstream, 1, seed);
                    fleet.callersPerNode = 25;
                    fleet.begin(1_000_000);
                    fleet.run(seed % 2 == 0 ? 1 : 10);
                    upstream.slowdown = 3;
                    fleet.run(10);
                    double whileSlow = fleet.runUntil(() -> fleet.limit() >= 16, 100);
                    upstream.slowdown = 1;
                    return Math.max(whileSlow, fleet.runUntil(() -> fleet.limit() >= 100, 100));
                }))
                .as("seconds until the limit is 16 again, or 100 after the recovery")
                .isLessThanOrEqualTo(60);
    }

    @ParameterizedTest
    @ValueSource(doubles = {0, 0.7})
    void fiveCachesOnOneUpstreamDoNotDriftUpwards(double sigma) {
        assertThat(worst(
                        sigma,
                        seed -> warmed(pool(8, sigma, seed), 5, KEYS, seed).meanDemand()))
                .isLessThanOrEqualTo(40);
        assertThat(warmed(pool(8, sigma, 0), 5, 10 * KEYS, 0).meanDemand()).isLessThanOrEqualTo(40);
    }

    @ParameterizedTest
    @ValueSource(doubles = {0, 0.7})
    void anUpstreamWithTwoSlotsGetsLittleDemand(double sigma) {
        assertThat(worst(
                        sigma,
                        seed -> warmed(pool(2, sigma, seed), 1, KEYS, seed).meanDemand()))
                .isLessThanOrEqualTo(10);
    }

    @ParameterizedTest
    @ValueSource(doubles = {0, 0.7})
    void quickRejectionsDoNotPassForQuickLoads(double sigma) {
        assertThat(worst(sigma, seed -> warmed(new SimulatedUpstream(REJECTS, 8, sigma, seed), 1, KEYS, seed).peak))
                .isLessThanOrEqualTo(48);
    }

    @ParameterizedTest
    @ValueSource(doubles = {0, 0.7})
    void failuresThatDoNotDependOnTheLoadDoNotHoldTheLimitDown(double sigma) {
        assertThat(worst(sigma, seed -> {
                    SimulatedUpstream upstream = SimulatedUpstream.unlimited(sigma, seed);
                    upstream.failing = 0.2;
                    return SimulatedFleet.automatic(upstream, 1, seed).warm(KEYS);
                }))
                .as("seconds; a limit of 8 takes 62")
                .isLessThanOrEqualTo(25);
    }

    @ParameterizedTest
    @ValueSource(doubles = {0, 0.7})
    void tenThousandCallersOfASlowUpstreamWithRoomAllBeginWithinMaxWait(double sigma) {
        for (long seed = 0; seed < 8; seed++) {
            SimulatedUpstream upstream = SimulatedUpstream.unlimited(sigma, seed);
            upstream.slowdown = 12;
            SimulatedFleet fleet = SimulatedFleet.automatic(upstream, 1, seed);
            fleet.callersPerNode = 2500;
            fleet.warm(10_000);

            assertThat(fleet.loaded).isEqualTo(10_000);
            assertThat(fleet.longestWait).isLessThan(60);
        }
    }
}
