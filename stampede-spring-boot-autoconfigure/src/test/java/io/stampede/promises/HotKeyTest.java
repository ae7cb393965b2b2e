package io.stampede.promises;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.stampede.Mode;
import io.stampede.Refresh;
import io.stampede.core.policy.Policy;
import io.stampede.fixture.FleetTest;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * One key that is read 300 times a second and takes 400 ms to load. Without protection, each expiry would start 120
 * loads. These tests run on fake time, and {@code scripts/benchmark rig hot-key} checks the same in real time on Redis.
 */
class HotKeyTest extends FleetTest {

    private static final Duration TTL = Duration.ofSeconds(6);
    private static final int CYCLES = 400;

    @ParameterizedTest
    @CsvSource({"CALLER, 1", "BACKGROUND, 0"})
    void oneLoadACycleReplacesTheValueWhileOtherCallersAreServed(Refresh refresh, int waitersPerLoad) {
        HotKeySimulation.Result result = new HotKeySimulation(policy(Mode.LOCAL, refresh), 1).run(CYCLES);

        assertThat(result.loads()).isEqualTo(CYCLES);
        assertThat(result.readsThatWaited()).isEqualTo(CYCLES * waitersPerLoad);
        assertThat(result.oldestServed()).isGreaterThan(TTL.dividedBy(2)).isLessThan(TTL);
    }

    /**
     * Once a refresh has begun, XFetch lets another e - 1 reads win their draw, on average, before it ends. A node runs
     * one load at a time, so with n nodes the mean is 1 + (n - 1)(e - 1) / (n + e - 1), which stays below e = 2.72.
     */
    @Test
    void xfetchOnFourNodesLoadsAsOftenAsItsTheoryPredicts() {
        HotKeySimulation.Result result = new HotKeySimulation(policy(Mode.XFETCH, Refresh.CALLER), 4).run(CYCLES);

        assertThat((double) result.loads() / CYCLES).isCloseTo(1 + 3 * (Math.E - 1) / (3 + Math.E), within(0.15));
        assertThat(result.readsThatWaited()).isEqualTo(result.loads());
        assertThat(result.oldestServed()).isLessThan(TTL);
    }

    /** The settings that an application gets when it names only these. */
    private Policy policy(Mode mode, Refresh refresh) {
        return app(mode)
                .properties(
                        "stampede.caches.hot.programmatic=true",
                        "stampede.caches.hot.ttl=" + TTL,
                        "stampede.caches.hot.refresh=" + refresh)
                .startAtOnce()
                .engine("hot")
                .policy();
    }
}
