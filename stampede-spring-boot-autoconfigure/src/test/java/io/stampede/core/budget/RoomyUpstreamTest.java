package io.stampede.core.budget;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.core.budget.SimulatedFleet.Call;
import io.stampede.testing.Slowest;
import java.util.List;
import java.util.Random;
import java.util.function.DoublePredicate;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * An automatic limit does no harm to an upstream with room, whose calls take the same time however many run. No call is
 * rejected, and in 19 seeds of 20 the judged callers' 99th percentile is within twice that with no limit, plus 300 ms.
 */
@Slowest
@ParameterizedClass(name = "{0} nodes")
@ValueSource(ints = {1, 4})
class RoomyUpstreamTest {

    private final int nodes;

    RoomyUpstreamTest(int nodes) {
        this.nodes = nodes;
    }

    /** @param workload starts the callers, and returns those who are judged if they arrive after {@code from} */
    private void assertHarmless(int seeds, double from, Function<SimulatedFleet, List<Call>> workload) {
        List<Long> harmed = LongStream.range(0, seeds)
                .filter(seed -> {
                    SimulatedFleet fleet = SimulatedFleet.withRoom(nodes, seed);
                    List<Call> judged = workload.apply(fleet);
                    fleet.finish();
                    assertThat(fleet.rejectedNone()).as("seed %d", seed).isTrue();
                    return p99(judged, from, call -> call.ended() - call.arrived())
                            > 2 * p99(judged, from, Call::work) + 0.3;
                })
                .boxed()
                .toList();
        assertThat(harmed).as("the seeds that miss the bound").hasSizeLessThanOrEqualTo(seeds / 20);
    }

    private static double p99(List<Call> calls, double from, ToDoubleFunction<Call> figure) {
        double[] sorted = calls.stream()
                .filter(call -> call.arrived() >= from)
                .mapToDouble(figure)
                .sorted()
                .toArray();
        return sorted[sorted.length * 99 / 100];
    }

    @Test
    void halfOfTheLoadsAreSlow() {
        assertHarmless(20, 20, fleet -> {
            List<Call> quick = fleet.flow(20, 0, 120, 0.001);
            fleet.flow(20, 0, 120, 2);
            return quick;
        });
    }

    @Test
    void oneTenantBecomesSlow() {
        assertHarmless(20, 0, fleet -> {
            List<Call> others = fleet.flow(50, 0, 60, 0.02);
            fleet.flow(10, 10, 60, 3);
            return others;
        });
    }

    @Test
    void aJobAddsSlowLoads() {
        assertHarmless(20, 0, fleet -> {
            List<Call> users = fleet.flow(20, 0, 60, 0.02);
            fleet.flow(50, 10, 30, 1);
            return users;
        });
    }

    @Test
    void fiveLoadsInSixThrow() {
        assertHarmless(20, 0, fleet -> {
            List<Call> goodKeys = fleet.flow(20, 0, 60, 0.2);
            fleet.flow(100, 0, 60, at -> 0.2, at -> true);
            return goodKeys;
        });
    }

    @Test
    void nineteenLoadsInTwentyThrowAtOnce() {
        assertHarmless(20, 5, fleet -> {
            List<Call> goodKeys = fleet.flow(50, 0, 20, 0.5);
            fleet.flow(950, 0, 20, at -> 0.002, at -> true);
            return goodKeys;
        });
    }

    @Test
    void allLoadsAreSlowForAWhile() {
        assertHarmless(20, 0, fleet -> fleet.flow(50, 0, 60, at -> at > 10 && at < 40 ? 1 : 0.05, at -> false));
    }

    @Test
    void allLoadsTimeOutForAWhile() {
        DoublePredicate down = at -> at > 10 && at < 20;
        assertHarmless(20, 20, fleet -> fleet.flow(50, 0, 60, at -> down.test(at) ? 2 : 0.2, down));
    }

    @Test
    void aNewNodeGetsAThousandCallsASecond() {
        for (long seed = 0; seed < 20; seed++) {
            SimulatedFleet fleet = SimulatedFleet.withRoom(nodes, seed);
            fleet.flow(1000, 0, 12, 1);
            fleet.finish();

            assertThat(fleet.calls)
                    .as("seed %d", seed)
                    .allMatch(call -> call.waited() <= (call.began() < 8 ? 4 : 0.001));
        }
    }

    @Test
    void tenThousandCallersOfASlowUpstreamAllBeginWithinMaxWait() {
        SimulatedFleet fleet = SimulatedFleet.withRoom(nodes, 0).read(10_000, 10_000, () -> 15);
        fleet.finish();

        assertThat(fleet.rejectedNone()).isTrue();
    }

    /** Up to four flows, each with a rate, a load time and failures of its own, which change for up to 30 s. */
    @Test
    void anyMixOfFlowsAfterWarmUp() {
        assertHarmless(100, 20, fleet -> {
            Random random = fleet.random;
            for (int flow = 0, flows = random.nextInt(1, 5); flow < flows; flow++) {
                double from = flow == 0 || random.nextBoolean() ? 0 : random.nextDouble(60);
                double changes = random.nextDouble(80);
                double changesBack = changes + random.nextDouble(30);
                DoublePredicate changed = at -> at > changes && at < changesBack;
                double work = anyMagnitude(random, 0.001, 3);
                double changedWork = random.nextBoolean() ? work : anyMagnitude(random, 0.001, 3);
                double failing = random.nextInt(3) == 0 ? random.nextDouble() : 0;
                double changedFailing = random.nextInt(4) == 0 ? 1 : failing;
                double sigma = random.nextDouble(0.7);
                fleet.flow(
                        anyMagnitude(random, 2, 100),
                        from,
                        100,
                        at -> (changed.test(at) ? changedWork : work) * Math.exp(sigma * random.nextGaussian()),
                        at -> random.nextDouble() < (changed.test(at) ? changedFailing : failing));
            }
            return fleet.calls;
        });
    }

    private static double anyMagnitude(Random random, double least, double most) {
        return least * Math.pow(most / least, random.nextDouble());
    }
}
