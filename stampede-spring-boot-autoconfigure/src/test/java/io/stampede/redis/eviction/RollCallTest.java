package io.stampede.redis.eviction;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.redis.eviction.RollCall.Absent;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class RollCallTest {

    private static final long SECOND = 1_000_000;

    private final RollCall rollCall = new RollCall();

    @Test
    void itClosesWhenAllHaveBeenInSyncSinceItOpened() {
        rollCall.open(100 * SECOND, 100 * SECOND);
        assertThat(rollCall.check(Map.of("a", 99 * SECOND), 101 * SECOND).nodes())
                .isEmpty();
        assertThat(rollCall.isOpen()).isTrue();

        assertThat(rollCall.check(Map.of("a", 101 * SECOND), 102 * SECOND).nodes())
                .isEmpty();
        assertThat(rollCall.isOpen()).isFalse();
    }

    @Test
    void aNodeThatTakesTooLongIsLost() {
        rollCall.open(100 * SECOND, 100 * SECOND);

        assertThat(rollCall.check(Map.of("a", 99 * SECOND, "b", 103 * SECOND), 104 * SECOND))
                .isEqualTo(new Absent(List.of("a"), true));
        assertThat(rollCall.isOpen()).isFalse();
    }

    @Test
    void aNodeThatFallsSilentWithNoOutageIsOnlyForgotten() {
        assertThat(rollCall.check(Map.of("a", 80 * SECOND, "b", 90 * SECOND), 100 * SECOND))
                .isEqualTo(new Absent(List.of("a"), false));
    }

    @Test
    void aNewNodeLeavesASilentOneToThoseThatSawTheOutage() {
        Map<String, Long> others = Map.of("a", 10 * SECOND, "b", 99 * SECOND);
        rollCall.join(100 * SECOND);

        assertThat(rollCall.check(others, 104 * SECOND).nodes()).isEmpty();
    }

    @Test
    void patienceCountsFromWhenThisNodeLearntOfTheFault() {
        rollCall.open(90 * SECOND, 100 * SECOND);

        assertThat(rollCall.check(Map.of("a", 89 * SECOND, "b", 91 * SECOND), 103 * SECOND)
                        .nodes())
                .isEmpty();
        assertThat(rollCall.check(Map.of("a", 89 * SECOND, "b", 91 * SECOND), 104 * SECOND)
                        .nodes())
                .containsExactly("a");
    }
}
