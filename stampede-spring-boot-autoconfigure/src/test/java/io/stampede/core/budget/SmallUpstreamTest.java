package io.stampede.core.budget;

import static io.stampede.core.budget.SimulatedUpstream.Overload.QUEUES;
import static io.stampede.core.budget.SimulatedUpstream.Overload.REFUSES;
import static io.stampede.core.budget.SimulatedUpstream.Overload.THRASHES;
import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.core.budget.SimulatedFleet.Call;
import io.stampede.core.budget.SimulatedUpstream.Overload;
import io.stampede.core.policy.Limits;
import io.stampede.testing.Slowest;
import java.util.List;
import java.util.function.DoubleSupplier;
import java.util.function.LongFunction;
import java.util.function.ToDoubleFunction;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * An automatic limit protects a small upstream from a burst of cold keys. Loads take 400 ms on average. Each test runs on
 * one node and on four, with even load times and with log-normal ones whose sigma is 0.7, for 20 seeds.
 *
 * <p>A target holds for 19 seeds of the 20. Where the limit falls short of that, the test holds the median to the target and
 * the worst seed to a looser bound, and docs/performance.md says so.
 */
@Slowest
@ParameterizedClass(name = "{0} nodes, sigma {1}")
@CsvSource({"1, 0", "1, 0.7", "4, 0", "4, 0.7"})
class SmallUpstreamTest {

    private static final double LOAD = 0.4;
    private static final int MEDIAN = 10;
    private static final int ALL_BUT_ONE = 18;
    private static final int WORST = 19;

    private final int nodes;
    private final double sigma;
    private final boolean even;

    /** A finished burst, and its time over that of the same burst with a declared concurrency of 8. */
    private record Burst(SimulatedFleet fleet, double slowdown) {}

    SmallUpstreamTest(int nodes, double sigma) {
        this.nodes = nodes;
        this.sigma = sigma;
        even = sigma == 0;
    }

    private static <T> List<T> seeds(LongFunction<T> run) {
        return LongStream.range(0, 20).mapToObj(run).toList();
    }

    private static <T> double[] sorted(List<T> runs, ToDoubleFunction<T> figure) {
        return runs.stream().mapToDouble(figure).sorted().toArray();
    }

    /** Each load is for one of the caches, whose mean load times are given. */
    private SimulatedFleet read(SimulatedFleet fleet, int keys, int threads, double... caches) {
        DoubleSupplier work = () -> caches[fleet.random.nextInt(caches.length)]
                * Math.exp(sigma * fleet.random.nextGaussian() - sigma * sigma / 2);
        return fleet.read(keys, threads, work);
    }

    private SimulatedFleet automatic(Overload overload, int slots, long seed) {
        return new SimulatedFleet(nodes, Limits.AUTOMATIC, overload, slots, seed);
    }

    private List<Burst> bursts(Overload overload, int slots, int keys, double... caches) {
        return seeds(seed -> {
            SimulatedFleet fleet = read(automatic(overload, slots, seed), keys, 800, caches);
            SimulatedFleet told = new SimulatedFleet(1, new Limits(8, null, keys), overload, slots, seed);
            return new Burst(
                    fleet, fleet.finish() / read(told, keys, 800, caches).finish());
        });
    }

    private static void assertProtected(List<Burst> bursts, double meanDemand, double slowdown) {
        assertThat(sorted(bursts, burst -> burst.fleet.upstream.meanDemand())[ALL_BUT_ONE])
                .as("mean demand")
                .isLessThanOrEqualTo(meanDemand);
        assertThat(sorted(bursts, Burst::slowdown)[ALL_BUT_ONE])
                .as("time until warm")
                .isLessThanOrEqualTo(slowdown);
        assertThat(sorted(bursts, burst -> burst.fleet.upstream.peakDemand())[ALL_BUT_ONE])
                .as("peak demand")
                .isLessThanOrEqualTo(64);
    }

    @Test
    void anUpstreamThatQueuesPastEight() {
        assertProtected(bursts(QUEUES, 8, 1000, LOAD), even ? 15 : 12.5, even ? 1.22 : 1.32);
    }

    @Test
    void anUpstreamThatLosesThroughputPastEight() {
        assertProtected(bursts(THRASHES, 8, 1000, LOAD), 13.75, even ? 1.31 : 1.37);
    }

    @Test
    void fiveCachesThatNameOneUpstream() {
        assertProtected(bursts(QUEUES, 8, 1000, 0.2, 0.3, 0.4, 0.5, 0.6), even ? 35 : 45, even ? 1.22 : 1.27);
    }

    @Test
    void anUpstreamThatRunsTwo() {
        double[] meanDemand = sorted(bursts(QUEUES, 2, 1000, LOAD), burst -> burst.fleet.upstream.meanDemand());

        assertThat(meanDemand[even ? ALL_BUT_ONE : MEDIAN]).isLessThanOrEqualTo(even ? 6.6 : 7.5);
        assertThat(meanDemand[WORST]).isLessThanOrEqualTo(12);
    }

    /** The nodes hear of each other's decisions only after many of these loads have ended. */
    @Test
    void loadsThatAreQuickerThanTheHeartbeat() {
        List<Burst> bursts = bursts(QUEUES, 8, 4000, 0.03);

        assertThat(sorted(bursts, burst -> burst.fleet.upstream.meanDemand())[MEDIAN])
                .isLessThanOrEqualTo(15);
        assertThat(sorted(bursts, Burst::slowdown)[WORST]).isLessThanOrEqualTo(1.25);
    }

    private List<SimulatedFleet> failingBursts(Overload overload) {
        List<SimulatedFleet> fleets = seeds(seed -> read(automatic(overload, 8, seed), 2000, 200, LOAD));
        fleets.forEach(SimulatedFleet::finish);
        return fleets;
    }

    /** With uneven loads, the slowest one in a few hundred times out if it meets a trial of a higher limit. */
    @Test
    void anUpstreamThatTimesOutPastEight() {
        double[] failures = sorted(failingBursts(THRASHES), fleet ->
                (double) fleet.calls.stream().filter(Call::failed).count());

        assertThat(failures[WORST]).isLessThanOrEqualTo(even ? 0 : 10);
    }

    /** In a fleet, a try of a higher limit can fail calls until every node has seen that for itself. */
    @Test
    void anUpstreamThatRefusesCallsPastEight() {
        double[] failingShare = sorted(
                failingBursts(REFUSES),
                fleet -> fleet.calls.stream()
                        .filter(call -> call.began() > 2)
                        .mapToDouble(call -> call.failed() ? 1 : 0)
                        .average()
                        .orElseThrow());

        assertThat(failingShare[nodes == 1 ? ALL_BUT_ONE : MEDIAN]).isLessThan(0.05);
        assertThat(failingShare[WORST]).isLessThan(1.0 / 3);
    }

    /** The first node takes the whole limit, so the others' first loads are refused. */
    @Test
    void anUpstreamThatRefusesCallsWhileTheSharesSettle() {
        double[] limits = sorted(
                seeds(seed -> {
                    SimulatedFleet fleet = automatic(REFUSES, 8, seed).readUnevenly(1_000_000, 50, () -> LOAD);
                    fleet.runUntil(() -> false, 10);
                    return fleet.limit();
                }),
                limit -> limit);

        assertThat(limits[ALL_BUT_ONE]).isLessThanOrEqualTo(8);
    }

    @Test
    void theLimitFollowsAnUpstreamThatShrinksAndRecovers() {
        record LoadTimes(double down, double up) {}
        List<LoadTimes> runs = seeds(seed -> {
            SimulatedFleet fleet = read(automatic(QUEUES, 32, seed), 1_000_000, 800, LOAD);
            fleet.runUntil(() -> false, fleet.random.nextDouble(30, 40));
            assertThat(fleet.limit()).isGreaterThan(12);
            fleet.upstream.resize(8);
            double down = fleet.runUntil(() -> fleet.limit() <= 12, 60);
            fleet.runUntil(() -> false, fleet.random.nextDouble(30, 40));
            fleet.upstream.resize(32);
            return new LoadTimes(down / LOAD, fleet.runUntil(() -> fleet.limit() >= 32, 60) / LOAD);
        });

        for (double[] loadTimes : List.of(sorted(runs, LoadTimes::down), sorted(runs, LoadTimes::up))) {
            assertThat(loadTimes[MEDIAN]).isLessThanOrEqualTo(20);
            assertThat(loadTimes[WORST]).isLessThanOrEqualTo(50);
        }
    }
}
