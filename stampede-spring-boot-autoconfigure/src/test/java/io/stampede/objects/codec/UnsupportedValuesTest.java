package io.stampede.objects.codec;

import static io.stampede.redis.codec.Fixtures.ANY;
import static io.stampede.redis.codec.Fixtures.CODECS;
import static io.stampede.redis.codec.Fixtures.copy;
import static io.stampede.redis.codec.Fixtures.product;
import static io.stampede.redis.codec.Fixtures.sealed;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stampede.redis.codec.Fixtures.Box;
import java.io.ByteArrayInputStream;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.SimpleTimeZone;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class UnsupportedValuesTest {

    static final class Connection implements AutoCloseable {
        @Override
        public void close() {}
    }

    @SuppressWarnings("serial")
    static final class Failure extends RuntimeException {}

    @SuppressWarnings("serial")
    static final class Shouting extends ArrayList<String> {
        @Override
        public boolean add(String word) {
            return super.add(word + "!");
        }
    }

    record Cents(long amount) {
        Cents {
            amount *= 100;
        }
    }

    static Stream<Arguments> notData() {
        Runnable lambda = () -> {};
        Object proxy = Proxy.newProxyInstance(
                UnsupportedValuesTest.class.getClassLoader(),
                new Class<?>[] {Runnable.class},
                (self, method, arguments) -> "");
        return Stream.of(
                        lambda,
                        proxy,
                        Thread.currentThread(),
                        Stream.of(1),
                        List.of(1).iterator(),
                        new ByteArrayInputStream(new byte[1]),
                        new Connection(),
                        new CompletableFuture<>(),
                        String.class,
                        new Failure(),
                        new Shouting(),
                        new TreeSet<>(Comparator.comparing(String::length)),
                        new SimpleTimeZone(1, "mine"))
                .map(value -> Arguments.of(new Box<>(List.of(value))));
    }

    @ParameterizedTest
    @MethodSource("notData")
    void whatIsNotDataIsNotStoredAndItsFieldIsNamed(Object value) {
        assertThatThrownBy(() -> ANY.encode(value))
                .isInstanceOf(CodecException.class)
                .hasMessageContaining("Box.content");
    }

    @Test
    void aRecordThatWouldComeBackChangedIsNotStored() {
        assertThatThrownBy(() -> ANY.encode(new Cents(1))).hasMessageContainingAll("Cents.amount", "changes");
    }

    @Test
    void whateverDepthIsWrittenIsRead() throws CodecException {
        Object deepest = "core";
        for (int depth = 1; depth < GraphWriter.MAX_DEPTH; depth++) {
            deepest = new Box<>(deepest);
        }
        Object tooDeep = new Box<>(deepest);

        assertThat(ANY.encode(copy(deepest)).bytes())
                .isEqualTo(ANY.encode(deepest).bytes());
        assertThatThrownBy(() -> ANY.encode(tooDeep)).hasMessageContaining("400 levels");
    }

    @Test
    void sizeLimitsReadingButNotWriting() throws CodecException {
        byte[] bytes = ANY.encode(new byte[100]).bytes();
        Codec exact =
                new Codecs(getClass().getClassLoader(), List.of(), bytes.length, () -> value -> false).of(Object.class);
        byte[] larger = exact.encode(new byte[101]).bytes();

        assertThat(exact.decode(bytes)).isEqualTo(new byte[100]);
        assertThatThrownBy(() -> exact.decode(larger)).hasMessageContaining("stampede.redis.max-value-size");
    }

    @Test
    void aValueOfAnotherTypeIsNotReturnedEvenUnderTheRightVariant() throws CodecException {
        Codec strings = CODECS.of(String.class);
        byte[] number = ANY.encode(1).bytes();
        assertThatThrownBy(() -> strings.decode(number)).hasMessageContaining("another type");

        ByteBuffer.wrap(number).put(5, HexFormat.of().parseHex(strings.variant()));

        assertThatThrownBy(() -> strings.decode(sealed(number))).hasMessageContaining("declared java.lang.String");
    }

    @Test
    void everyFlippedBitAndEveryTruncationIsNoticed() throws CodecException {
        byte[] bytes = ANY.encode(List.of(product(1))).bytes();
        for (int bit = 0; bit < bytes.length * 8; bit++) {
            byte[] flipped = bytes.clone();
            flipped[bit / 8] ^= (byte) (1 << (bit % 8));
            assertThatThrownBy(() -> ANY.decode(flipped)).isInstanceOf(CodecException.class);
        }
        for (int length = 0; length < bytes.length; length++) {
            byte[] cut = Arrays.copyOf(bytes, length);
            assertThatThrownBy(() -> ANY.decode(cut.length < 5 ? cut : sealed(cut)))
                    .isInstanceOf(CodecException.class);
        }
    }
}
