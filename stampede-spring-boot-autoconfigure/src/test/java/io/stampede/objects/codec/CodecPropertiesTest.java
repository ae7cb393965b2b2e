package io.stampede.objects.codec;

import static io.stampede.redis.codec.Fixtures.CODECS;
import static io.stampede.redis.codec.Fixtures.copy;
import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.redis.codec.Fixtures.Animal;
import io.stampede.redis.codec.Fixtures.Box;
import io.stampede.redis.codec.Fixtures.Product;
import io.stampede.redis.codec.Fixtures.Size;
import java.time.Instant;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.springframework.data.domain.PageImpl;

class CodecPropertiesTest {

    @Provide
    Arbitrary<Object> values() {
        return Arbitraries.recursive(CodecPropertiesTest::leaves, CodecPropertiesTest::holders, 0, 3);
    }

    private static Arbitrary<Object> leaves() {
        Arbitrary<String> strings =
                Arbitraries.strings().withCharRange('\0', '\uffff').ofMaxLength(40);
        Arbitrary<Size> sizes = Arbitraries.of(Size.class);
        Arbitrary<Instant> instants = Arbitraries.longs()
                .between(-5_000_000_000_000L, 5_000_000_000_000L)
                .map(Instant::ofEpochMilli);
        Arbitrary<ZoneId> zones = Arbitraries.of("Europe/Berlin", "Australia/Lord_Howe", "+05:45", "UTC")
                .map(ZoneId::of);
        return Arbitraries.oneOf(List.of(
                strings,
                sizes,
                instants,
                Arbitraries.bytes(),
                Arbitraries.integers(),
                Arbitraries.longs(),
                Arbitraries.doubles(),
                Arbitraries.bigDecimals(),
                strings.map(Animal::new),
                Combinators.combine(instants, zones).as(Instant::atZone),
                Combinators.combine(Arbitraries.longs(), strings.injectNull(0.2), Arbitraries.bigDecimals(), sizes)
                        .as(Product::new)));
    }

    private static Arbitrary<Object> holders(Arbitrary<Object> parts) {
        Arbitrary<List<Object>> lists = parts.list().ofMaxSize(4);
        Arbitrary<Map<Object, Object>> maps = Arbitraries.maps(parts, parts).ofMaxSize(3);
        return Arbitraries.oneOf(List.of(
                parts.injectNull(0.1).map(Box::new),
                parts.map(Optional::of),
                parts.map(part -> List.of(part, part)),
                lists.map(ArrayList::new),
                lists.map(List::copyOf),
                lists.map(HashSet::new),
                lists.map(Set::copyOf),
                lists.map(Collections::unmodifiableList),
                lists.map(PageImpl::new),
                maps.map(HashMap::new),
                maps.map(LinkedHashMap::new),
                maps.map(Map::copyOf)));
    }

    @Property(seed = "3", tries = 2000, edgeCases = net.jqwik.api.EdgeCasesMode.NONE)
    void generatedValuesRoundTrip(@ForAll("values") Object value) throws CodecException {
        Object copy = copy(value);

        assertThat(copy).isEqualTo(value).hasSameClassAs(value);
    }

    @Property(seed = "5", tries = 5000, edgeCases = net.jqwik.api.EdgeCasesMode.NONE)
    void mutatedBytesAreReadOrRefusedAndHarmNothing(@ForAll("values") Object value, @ForAll long seed)
            throws CodecException {
        Codec codec = CODECS.of(Box.class);
        byte[] bytes = codec.encode(new Box<>(value)).bytes();

        try {
            Object decoded = codec.decode(Mutations.mutate(bytes, new Random(seed)));
            assertThat(decoded == null || decoded instanceof Box<?>).isTrue();
        } catch (CodecException e) {
            assertThat(e.getCause() instanceof Error).isFalse();
        }

        assertThat(codec.decode(bytes)).isEqualTo(new Box<>(value));
    }
}
