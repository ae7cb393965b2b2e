package io.stampede.objects.codec;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.redis.codec.Fixtures;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import kotlin.Pair;
import kotlin.Unit;
import kotlin.collections.ArraysKt;
import kotlin.collections.CollectionsKt;
import kotlin.collections.MapsKt;
import kotlin.collections.SetsKt;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class KotlinValuesTest {

    static Stream<Object> values() {
        List<Object> list = CollectionsKt.createListBuilder();
        list.add(1);
        Map<Object, Object> map = MapsKt.createMapBuilder();
        map.put("a", 1L);
        return Stream.of(
                new Pair<>(1, "a"),
                Unit.INSTANCE,
                CollectionsKt.emptyList(),
                SetsKt.emptySet(),
                MapsKt.emptyMap(),
                CollectionsKt.build(list),
                MapsKt.build(map),
                CollectionsKt.asReversed(List.of(1, 2)),
                ArraysKt.asList(new int[] {1, 2}));
    }

    @ParameterizedTest
    @MethodSource("values")
    void aHitEqualsTheMiss(Object value) throws CodecException {
        assertThat(Fixtures.copy(value)).isEqualTo(value);
    }
}
