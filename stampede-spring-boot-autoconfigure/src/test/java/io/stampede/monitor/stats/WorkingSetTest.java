package io.stampede.monitor.stats;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.time.Duration;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WorkingSetTest {

    private final WorkingSet set = new WorkingSet(Duration.ofMinutes(1), 0);

    private void readAtRandom(int keys, int reads, long now) {
        new Random(1).ints(reads, 0, keys).forEach(id -> set.add("sku-" + id, now));
    }

    @ParameterizedTest
    @ValueSource(ints = {40, 1000, 100_000})
    void countsKeysThatHaveAllBeenRead(int keys) {
        readAtRandom(keys, 10 * keys, 0);

        assertThat(set.keys(0, 0)).isCloseTo(keys, withinPercentage(15));
        assertThat(set.isStillGrowing()).isFalse();
    }

    @Test
    void expectsTheKeysThatHaveYetToBeRead() {
        readAtRandom(10_000, 5000, 0);

        assertThat(set.keys(0, 0)).isCloseTo(10_000, withinPercentage(40));
    }

    @Test
    void saysSoWhileNoKeyRepeats() {
        readAtRandom(Integer.MAX_VALUE, 5000, 0);

        assertThat(set.isStillGrowing()).isTrue();
    }

    @Test
    void forgetsKeysThatAreNoLongerRead() {
        long later = Duration.ofMinutes(11).toNanos();
        readAtRandom(10_000, 50_000, 0);
        readAtRandom(40, 400, later);

        assertThat(set.keys(0, later)).isCloseTo(40, withinPercentage(15));
    }
}
