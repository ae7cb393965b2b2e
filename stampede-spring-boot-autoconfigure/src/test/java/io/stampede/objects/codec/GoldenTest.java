package io.stampede.objects.codec;

import static io.stampede.redis.codec.Fixtures.ANY;
import static io.stampede.redis.codec.Fixtures.CODECS;
import static io.stampede.redis.codec.Fixtures.generic;
import static io.stampede.redis.codec.Fixtures.product;
import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.codec.EdgeCases;
import io.stampede.redis.codec.Fixtures;
import io.stampede.redis.codec.Fixtures.Box;
import io.stampede.redis.codec.Fixtures.Card;
import io.stampede.redis.codec.Fixtures.Dog;
import io.stampede.redis.codec.Fixtures.Payment;
import io.stampede.redis.codec.Fixtures.Product;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.DayOfWeek;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.core.io.ClassPathResource;
import org.springframework.data.redis.serializer.RedisSerializer;

/** Pins the stored format. A failure here means that entries of earlier releases would be lost or misread. */
class GoldenTest {

    /** The values of {@code golden.hex}, line by line. New ones go at the end of {@link EdgeCases}. */
    static List<Object> values() throws IOException {
        Dog dog = new Dog("Rex", 3);
        return Stream.of(
                        Arrays.<Object>asList(
                                null, product(1), List.of(dog, dog), new Box<>(new Card("1")), new Product[] {null}),
                        Fixtures.builtIns(),
                        EdgeCases.values())
                .flatMap(List::stream)
                .toList();
    }

    static Stream<Arguments> storedValues() throws IOException {
        List<String> lines = new ClassPathResource("golden.hex", GoldenTest.class)
                .getContentAsString(StandardCharsets.US_ASCII)
                .lines()
                .toList();
        List<Object> values = values();
        assertThat(lines).hasSameSizeAs(values);
        return IntStream.range(0, lines.size()).mapToObj(i -> Arguments.of(values.get(i), lines.get(i)));
    }

    @ParameterizedTest
    @MethodSource("storedValues")
    void storedBytesAreReadAndWrittenAsEver(Object value, String hex) throws CodecException {
        Object read = ANY.decode(HexFormat.of().parseHex(hex));

        if (value == null) {
            assertThat(read).isNull();
        } else {
            Fixtures.assertSame(read, value);
        }
        assertThat(HexFormat.of().formatHex(ANY.encode(value).bytes())).isEqualTo(hex);
    }

    @Test
    void declaredClassesAreReadByTheirNumbers() throws CodecException {
        byte[] bytes = HexFormat.of()
                .parseHex(
                        "015f57bc82a661d584557f32950000580180020200000002186b6574746c650d02040207c68102144c415247450000");

        assertThat(CODECS.of(generic(List.class, Product.class)).decode(bytes)).isEqualTo(List.of(product(1)));
    }

    @Test
    void aSerializersBytesAreRead() throws CodecException {
        byte[] bytes = HexFormat.of().parseHex("01c59f017af8b5b01f2d407c630000016869");

        assertThat(SerializerCodecTest.codec(String.class, RedisSerializer.string())
                        .decode(bytes))
                .isEqualTo("hi");
    }

    @Test
    void variantsAndShapesStayTheSame() throws CodecException {
        assertThat(ANY.variant()).isEqualTo("91c59db358e87105");
        assertThat(CODECS.of(long.class).variant()).isEqualTo("8d296d09cf1bc8f3");
        assertThat(CODECS.of(generic(List.class, Product.class)).variant()).isEqualTo("a661d584557f3295");
        assertThat(CODECS.of(generic(Map.class, DayOfWeek.class, Payment.class)).variant())
                .isEqualTo("2ffd1d03c0862b03");
        assertThat(ANY.encode(new Dog("Rex", 3)).shape()).isEqualTo("9a7559c6a679e0f4");
    }
}
