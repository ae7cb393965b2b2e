package io.stampede.core.concurrent;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import java.util.stream.DoubleStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class EntropyTest {

    @Test
    void twoProcessesWithOneSeedShareNoNumberOnceTheyHaveStarted() {
        assertThat(afterAStart()).doesNotHaveDuplicates().doesNotContainAnyElementsOf(afterAStart());
    }

    private static List<Long> afterAStart() {
        Entropy.renew();
        return new Random(1).longs(1000).map(Entropy::mix).boxed().toList();
    }

    @Test
    void numbersKeepToTheirRanges() {
        assertThat(LongStream.generate(Entropy::nextId).limit(1000))
                .allMatch(id -> id.toString().matches("[1-9][0-9]{0,17}"));
        assertThat(DoubleStream.generate(Entropy::nextDouble).limit(1000))
                .allMatch(number -> number >= 0 && number < 1)
                .anyMatch(number -> number < 0.1)
                .anyMatch(number -> number > 0.9);
    }
}
