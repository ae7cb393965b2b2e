package io.stampede.core.policy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The product's own timing code, in virtual time. */
class TimingTest {

    private static final long SECOND = 1_000_000_000;
    private static final long TTL = 60 * SECOND;
    private static final double DELTA = 0.4 * SECOND;
    private static final double READS_PER_NANO = 300.0 / SECOND;

    private final Random random = new Random(1);

    @ParameterizedTest
    @ValueSource(doubles = {1, 2})
    void xfetchLoadsAndStartsEarlyAsItsFormulasSay(double beta) {
        Timing timing = new Timing(Policies.of("ttl=60s", "mode=XFETCH", "jitter=0", "beta=" + beta));
        double due = timing.due(TTL, DELTA, 0, 0, 0);
        int cycles = 2000;
        double loads = 0;
        double headStart = 0;

        for (int cycle = 0; cycle < cycles; cycle++) {
            double firstLoadEnds = Double.MAX_VALUE;
            for (double age = TTL - 15 * beta * DELTA; age < firstLoadEnds; age += gap()) {
                if (timing.refreshes((long) age, TTL, DELTA, due, 1 - random.nextDouble())) {
                    headStart += firstLoadEnds == Double.MAX_VALUE ? TTL - age : 0;
                    firstLoadEnds = Math.min(firstLoadEnds, age + DELTA);
                    loads++;
                }
            }
        }

        double expectedStart = beta * DELTA * (Math.log(beta * READS_PER_NANO * DELTA) + 0.577);
        assertThat(loads / cycles).isCloseTo(Math.exp(1 / beta), withinPercentage(10));
        assertThat(headStart / cycles).isCloseTo(expectedStart, withinPercentage(10));
        assertThat(timing.headStart(DELTA, READS_PER_NANO)).isCloseTo(headStart / cycles, withinPercentage(10));
    }

    private double gap() {
        return -Math.log(1 - random.nextDouble()) / READS_PER_NANO;
    }

    @Test
    void oneOutlierMovesDeltaByHalfAtMost() {
        Timing timing = new Timing(Policies.of("ttl=60s"));

        double afterOutlier = timing.nextDelta(DELTA, (long) (1.8 * SECOND));

        assertThat(afterOutlier).isEqualTo(0.6 * SECOND);
        assertThat(timing.nextDelta(afterOutlier, (long) DELTA)).isEqualTo(DELTA);
        assertThat(timing.nextDelta(DELTA, 1)).isEqualTo(DELTA / 2);
    }

    @Test
    void deltaStopsAtAFifthOfTheTtlOrAtMaxDelta() {
        assertThat(new Timing(Policies.of("ttl=60s")).nextDelta(0, TTL)).isEqualTo(12.0 * SECOND);
        assertThat(new Timing(Policies.of("ttl=60s", "max-delta=1s")).nextDelta(0, TTL))
                .isEqualTo(1.0 * SECOND);
    }

    @ParameterizedTest
    @CsvSource({"10, 12", "1000, 50", "100000, 60"})
    void autoJitterIsAsWideAsTheUpstreamNeedsWithinATenthAndAHalfOfTheTtl(int keys, double seconds) {
        double needed = new Limits(8, null, 0).timeToLoad(keys, DELTA);

        assertThat(new Timing(Policies.of("ttl=120s")).window(2 * TTL, needed)).isEqualTo(seconds * SECOND);
    }

    @Test
    void aQuotaWidensTheSpreadThatIsNeeded() {
        Limits limits = new Limits(8, new Rate(60, Duration.ofMinutes(1)), 0);

        assertThat(limits.timeToLoad(100, DELTA)).isCloseTo(100.0 * SECOND, withinPercentage(1));
    }

    @Test
    void autoJitterSparesTheFirstHalfOfTheTtl() {
        Timing timing = new Timing(Policies.of("ttl=60s", "mode=LEASE", "beta=100"));
        double due = timing.due(TTL, DELTA, 0.99, 0.5 * TTL, 1.0 * TTL);

        assertThat(timing.refreshes(TTL / 2 - 1, TTL, DELTA, due, 1e-9)).isFalse();
        assertThat(timing.refreshes(TTL / 2, TTL, DELTA, due, 1)).isTrue();
    }

    @Test
    void onlyASingleLoaderRefreshesAheadAndByAFifthOfTheTtlAtMost() {
        Timing lease = new Timing(Policies.of("ttl=60s", "mode=LEASE"));

        assertThat(lease.due(TTL, DELTA, 0, 0, 1.0 * SECOND)).isEqualTo(54.2 * SECOND);
        assertThat(lease.due(TTL, DELTA, 0, 0, 30.0 * SECOND)).isEqualTo(48.0 * SECOND);
        assertThat(new Timing(Policies.of("ttl=60s", "mode=XFETCH")).due(TTL, DELTA, 0, 0, 1.0 * SECOND))
                .isEqualTo(60.0 * SECOND);
    }

    @Test
    void theShortCutForYoungEntriesHidesNoRefresh() {
        for (String jitter : List.of("0", "30%", "auto")) {
            Timing timing = new Timing(Policies.of("ttl=60s", "mode=XFETCH", "jitter=" + jitter));
            double due = timing.due(TTL, DELTA, 1, timing.window(TTL, Double.MAX_VALUE), 0);
            long earliest = (long) (due + DELTA * Math.log(0x1p-53)) + 1;

            assertThat(timing.refreshes(earliest, TTL, DELTA, due, 0x1p-53)).isTrue();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"XFETCH", "LEASE"})
    void anEntryComesInReachJustWhenTheLuckiestReadWouldRefreshIt(String mode) {
        Timing timing = new Timing(Policies.of("ttl=60s", "jitter=30%", "mode=" + mode));
        for (int i = 0; i < 20_000; i++) {
            long age = random.nextLong(TTL);
            long reads = 1 + random.nextLong(1L << random.nextInt(12));
            double delta = random.nextDouble(DELTA);
            double jitterPosition = random.nextDouble();
            double window = timing.window(TTL, 0);
            double due = timing.due(TTL, delta, jitterPosition, window, (double) age / reads);

            assertThat(timing.isInReach(age, TTL, delta, jitterPosition, window, reads))
                    .isEqualTo(timing.refreshes(age, TTL, delta, due, Math.exp(-37)));
        }
    }

    @Test
    void pausesDoubleUpToACeiling() {
        assertThat(IntStream.of(1, 2, 3, 100).mapToObj(failures -> Timing.pause(failures, 0)))
                .containsExactly(SECOND / 2, SECOND, 2 * SECOND, 10 * SECOND);
        assertThat(Timing.pause(2, 0.5)).isEqualTo(SECOND + SECOND / 4);
    }
}
