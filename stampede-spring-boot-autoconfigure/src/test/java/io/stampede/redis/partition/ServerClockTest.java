package io.stampede.redis.partition;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import org.junit.jupiter.api.Test;

/** The node's times are in nanoseconds, and Redis's in microseconds. */
class ServerClockTest {

    private static final long MILLISECOND = 1_000_000;
    private static final long OFFSET = 1_700_000_000_000_000L;

    private final ServerClock clock = new ServerClock();

    @Test
    void aScriptIsTakenToHaveRunJustBeforeItsReplyArrived() {
        clock.observe(OFFSET + 5_000, 0, 10 * MILLISECOND);

        assertThat(clock.at(10 * MILLISECOND)).isEqualTo(OFFSET + 4_999);
    }

    @Test
    void aQuickReplyImprovesTheEstimateAndASlowOneDoesNotSpoilIt() {
        clock.observe(OFFSET + 5_000, 0, 10 * MILLISECOND);
        clock.observe(OFFSET + 21_000, 20 * MILLISECOND, 22 * MILLISECOND);
        clock.observe(OFFSET + 31_000, 30 * MILLISECOND, 90 * MILLISECOND);

        assertThat(clock.at(22 * MILLISECOND)).isEqualTo(OFFSET + 20_999);
    }

    @Test
    void anOldEstimateAllowsForDrift() {
        clock.observe(OFFSET + 1, 0, 0);

        assertThat(clock.at(10_000 * MILLISECOND)).isEqualTo(OFFSET + 10_000_000 - 1_000);
    }

    @Test
    void aClockThatGoesBackIsFollowedAtOnce() {
        clock.observe(OFFSET, 0, MILLISECOND);

        clock.observe(OFFSET - 60_000_000, 2 * MILLISECOND, 3 * MILLISECOND);

        assertThat(clock.at(3 * MILLISECOND)).isEqualTo(OFFSET - 60_000_001);
        assertThat(clock.firstSeen()).isEqualTo(OFFSET);
    }

    @Test
    void theEstimateIsNeverAheadOfRedis() {
        Random random = new Random(1);
        long now = -500 * MILLISECOND;
        for (int i = 0; i < 10_000; i++) {
            long ran = now + random.nextLong(5 * MILLISECOND);
            long received = ran + random.nextLong(5 * MILLISECOND);
            clock.observe(OFFSET + Math.floorDiv(ran, 1000), now, received);
            now = received + random.nextLong(250 * MILLISECOND);

            long truth = OFFSET + Math.floorDiv(now, 1000);
            assertThat(clock.at(now)).isBetween(truth - 5_100, truth);
        }
    }
}
