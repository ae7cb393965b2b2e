package io.stampede.objects.codec;

import static io.stampede.redis.codec.Fixtures.product;
import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.redis.codec.Fixtures.Animal;
import io.stampede.redis.codec.Fixtures.Box;
import io.stampede.redis.codec.Fixtures.Dog;
import io.stampede.redis.codec.Fixtures.Person;
import io.stampede.redis.codec.Fixtures.Size;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.Date;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class ImmutablesTest {

    static final class Loop {
        final Loop self = this;
        final Object content;

        Loop(Object content) {
            this.content = content;
        }
    }

    static Stream<Arguments> immutable() {
        return Stream.of(
                        null,
                        "a",
                        "a".repeat(100),
                        1,
                        'c',
                        BigDecimal.ONE,
                        new UUID(1, 2),
                        Instant.EPOCH,
                        Instant.EPOCH.atZone(ZoneId.of("Asia/Tokyo")),
                        Size.LARGE,
                        product(1),
                        new Animal("Tom"),
                        List.of(product(1)),
                        Set.of(1, 2, 3),
                        Map.of("a", Optional.of(1)),
                        Stream.of(1, null).toList(),
                        Collections.emptyList(),
                        new Loop("a"))
                .map(value -> Arguments.of(value));
    }

    @SuppressWarnings("JavaUtilDate")
    static Stream<Arguments> mutable() {
        Runnable lambda = () -> {};
        return Stream.of(
                        new int[0],
                        new String[0],
                        new Date(0),
                        new AtomicInteger(),
                        new ArrayList<>(),
                        Arrays.asList(1, 2),
                        Collections.unmodifiableList(new ArrayList<>()),
                        new Dog("Rex", 1),
                        new Person("Ann"),
                        new Box<>(new byte[0]),
                        List.of(new Date(0)),
                        Map.of("a", new HashMap<>()),
                        Optional.of(new BitSet()),
                        new Loop(new Date(0)),
                        new RoundTripTest.Tags(),
                        new UnsupportedValuesTest.Connection(),
                        lambda,
                        new Random(1))
                .map(value -> Arguments.of(value));
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("immutable")
    void whatNobodyCanChangeIsShared(Object value) {
        assertThat(Immutables.isDeeplyImmutable(value)).isTrue();
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("mutable")
    void whatSomebodyCouldChangeIsNot(Object value) {
        assertThat(Immutables.isDeeplyImmutable(value)).isFalse();
    }

    @Test
    void sharedPartsAreTestedOnceAndGreatDepthIsGivenUpOn() {
        Object value = "core";
        for (int depth = 0; depth < 60; depth++) {
            value = List.of(value, value);
        }
        assertThat(Immutables.isDeeplyImmutable(value)).isTrue();

        for (int depth = 0; depth < 100_000; depth++) {
            value = new Box<>(value);
        }
        assertThat(Immutables.isDeeplyImmutable(value)).isFalse();
    }
}
