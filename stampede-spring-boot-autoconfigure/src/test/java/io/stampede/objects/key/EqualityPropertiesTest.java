package io.stampede.objects.key;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.objects.key.GeneratedClasses.Generated;
import io.stampede.testing.Slow;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.function.BiConsumer;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Keys and identities against {@code equals}, for every pair of instances of generated classes. */
@Slow
class EqualityPropertiesTest {

    record Holder(Object held, int page) {}

    private record Sample(Generated of, Object value, EvictedKey evicted) {

        boolean reaches(Sample entry) {
            Object key = entry.evicted.key();
            return key.equals(evicted.key())
                    || evicted.identity().plainKeys().contains(key)
                    || !Collections.disjoint(
                            evicted.identity().evicted(),
                            entry.evicted.identity().joined());
        }
    }

    private static final List<UnaryOperator<Object>> PLACES = List.of(
            value -> value,
            value -> List.of(1, value),
            value -> new Holder(value, 1),
            value -> Map.of("a", Optional.of(value)));

    private static final List<List<Sample>> SAMPLES = new ArrayList<>();

    @BeforeAll
    static void generate(@TempDir Path directory) throws Exception {
        Random random = new Random(1);
        for (Generated generated : GeneratedClasses.compile(directory, random, 120)) {
            UnaryOperator<Object> place = PLACES.get(random.nextInt(PLACES.size()));
            List<Sample> samples = new ArrayList<>();
            for (int i = 0; i < 96; i++) {
                Object instance = generated.instance(i < 64 ? i : random.nextInt(64), i >= 64);
                Object key = Keys.of(instance);
                assertThat(instance.toString()).isNotEmpty();
                assertThat(Keys.of(instance)).as("the key after toString").isEqualTo(key);
                Object value = place.apply(instance);
                samples.add(new Sample(generated, value, EvictedKey.of(value)));
            }
            SAMPLES.add(samples);
        }
    }

    private static void forEachPair(boolean equal, BiConsumer<Sample, Sample> check) {
        int pairs = 0;
        for (List<Sample> samples : SAMPLES) {
            for (Sample one : samples) {
                for (Sample other : samples) {
                    if (one.value.equals(other.value) == equal) {
                        check.accept(one, other);
                        pairs++;
                    }
                }
            }
        }
        assertThat(pairs).isGreaterThan(100_000);
    }

    private static void require(boolean holds, Sample one, Sample other) {
        if (!holds) {
            throw new AssertionError(one.evicted + " and " + other.evicted + " of " + one.of);
        }
    }

    @Test
    void unequalArgumentsNeverShareAnEntry() {
        forEachPair(false, (one, other) -> require(!one.evicted.key().equals(other.evicted.key()), one, other));
    }

    @Test
    void anEvictionByAnEqualArgumentAlwaysReachesTheEntry() {
        forEachPair(true, (one, other) -> require(one.reaches(other), one, other));
    }

    @Test
    void anEqualsThatPlainlyComparesFieldsEvictsNothingElse() {
        forEachPair(false, (one, other) -> require(!one.of.exact() || !one.reaches(other), one, other));
    }
}
