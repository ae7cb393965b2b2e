package io.stampede.objects.key;

import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

class KeysPropertiesTest {

    record Pair(Object left, Object right) {}

    enum Size {
        SMALL,
        LARGE {}
    }

    static class Base {
        final Object content;

        Base(Object content) {
            this.content = content;
        }
    }

    static final class Bean extends Base {
        final Size size;
        final boolean open;

        Bean(Object content, Size size) {
            super(content);
            this.size = size;
            open = size == Size.SMALL;
        }
    }

    /** From so few pieces, and those the ones that keys are written with, values often come close to colliding. */
    @Provide
    Arbitrary<Object> values() {
        Arbitrary<Object> text = Arbitraries.of(
                        "", "a", ",", "\"", "\\", "[", "]", ":", "/", "1", "null", "\n", "\uD800", "?", "x".repeat(130))
                .list()
                .ofMaxSize(3)
                .map(pieces -> String.join("", pieces));
        Arbitrary<Object> leaves = Arbitraries.oneOf(
                        text, Arbitraries.<Object>of(0L, 1L, -1L, 11L, true, 1.0, '1', Optional.empty()))
                .injectNull(0.05);
        return Arbitraries.recursive(
                () -> leaves,
                inner -> Arbitraries.oneOf(
                        inner,
                        inner.list().ofMaxSize(2).map(list -> list),
                        inner.list().ofMaxSize(2).map(HashSet::new),
                        Combinators.combine(inner, inner).as(Collections::singletonMap),
                        Combinators.combine(inner, inner).as(Pair::new)),
                0,
                3);
    }

    @Provide
    Arbitrary<List<Object>> crowds() {
        return values().list().ofSize(100);
    }

    @Property(seed = "1", tries = 150)
    void unequalArgumentsNeverShareAKey(@ForAll("crowds") List<Object> values) {
        Map<String, Object> byText = new HashMap<>();
        for (Object value : values) {
            String text =
                    new String(Keys.print(Keys.of(value)).getBytes(StandardCharsets.UTF_8), StandardCharsets.UTF_8);
            if (byText.containsKey(text)) {
                assertThat(value).isEqualTo(byText.get(text));
            }
            byText.put(text, value);
        }
        assertThat(values.stream().map(Keys::of).distinct()).hasSameSizeAs(new HashSet<>(values));
    }

    @Property(seed = "2")
    void equalArgumentsAlwaysDo(@ForAll("values") Object value) {
        assertThat(Keys.of(rebuilt(value))).isEqualTo(Keys.of(value));
    }

    @Property(seed = "3")
    void aPrintedKeyIsOneLineThatReadsBack(@ForAll("values") Object value, @ForAll("values") Object scope) {
        Object key = Keys.scoped(scope instanceof String text ? text : null, Keys.of(value));

        assertThat(Keys.print(key)).doesNotContain("\n");
        assertThat(Keys.parse(Keys.print(key))).isEqualTo(key);
    }

    @Property(seed = "4")
    void aKeyMadeFromPiecesIsTheKeyOfItsText(@ForAll("values") Object value, @ForAll long number, @ForAll int small) {
        for (Object flat : List.of(
                new Object[] {value, number, small},
                new Pair(number, value),
                new Pair(new UUID(number, small), "x".repeat(Math.floorMod(small, 300))),
                new Bean(value, Size.LARGE),
                new Bean(Arrays.asList(value, null, List.of(), new Pair(small, Size.SMALL)), Size.SMALL),
                new Pair(new Bean(new long[] {number}, null), (short) small),
                Collections.nCopies(Math.floorMod(small, 40), number),
                Collections.nCopies(Math.floorMod(small, 2000), number),
                List.of(number % 10, number % 1100, number % 1_100_000, number / 1000 * 1000),
                List.of(
                        "a\"]," + small,
                        -number,
                        Long.MIN_VALUE,
                        BigInteger.valueOf(number).pow(2),
                        1.5),
                "x".repeat(Math.floorMod(small, 300)) + (number % 2 == 0 ? "" : "\n"),
                Size.values()[small & 1],
                new UUID(number, small))) {
            Object parsed = Keys.parse(new KeyWriter().text(flat));

            assertThat(Keys.of(flat)).isEqualTo(parsed).hasSameHashCodeAs(parsed);
            assertThat(parsed).isEqualTo(Keys.of(flat));
            assertThat(Keys.print(Keys.of(flat))).isEqualTo(Keys.print(parsed));
        }
    }

    /** The same content, in other classes and in the opposite order. */
    private static Object rebuilt(Object value) {
        if (value instanceof Set<?> set) {
            List<Object> reversed = new ArrayList<>();
            set.forEach(element -> reversed.add(0, rebuilt(element)));
            return new LinkedHashSet<>(reversed);
        }
        if (value instanceof List<?> list) {
            return list.stream().map(KeysPropertiesTest::rebuilt).toArray();
        }
        if (value instanceof Map<?, ?> map) {
            Map<Object, Object> copy = new LinkedHashMap<>();
            map.forEach((key, mapped) -> copy.put(rebuilt(key), rebuilt(mapped)));
            return copy;
        }
        if (value instanceof Pair pair) {
            return new Pair(rebuilt(pair.left), rebuilt(pair.right));
        }
        return value instanceof Long number ? (Object) number.intValue() : value;
    }
}
