package io.stampede.monitor.endpoint;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.stampede.Mode;
import io.stampede.fixture.EveryMode;
import io.stampede.fixture.Node;
import io.stampede.fixture.Products;
import io.stampede.objects.key.Keys;
import java.math.BigDecimal;
import java.time.DayOfWeek;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** What {@code key=} takes. */
class NamingKeysTest extends OperatorTest {

    record Query(String text, int page) {}

    private static final UUID ID = new UUID(1, 2);
    private static final List<Class<?>> LONG_AND_STRING = List.of(long.class, String.class);

    static Stream<Arguments> typed() {
        return Stream.of(
                arguments("42", List.of(long.class), 42),
                arguments("42", List.of(String.class), "42"),
                arguments("42", List.of(Object.class), 42),
                arguments("\"42\"", List.of(Object.class), "42"),
                arguments("ada lovelace", List.of(String.class), "ada lovelace"),
                arguments("ada@example.com", List.of(Object.class), "ada@example.com"),
                arguments("[a]", List.of(String.class), "[a]"),
                arguments("5\" nail", List.of(String.class), "5\" nail"),
                arguments("null", List.of(String.class), null),
                arguments("\"null\"", List.of(String.class), "null"),
                arguments("x".repeat(300), List.of(String.class), "x".repeat(300)),
                arguments(ID.toString(), List.of(UUID.class), ID),
                arguments("MONDAY", List.of(DayOfWeek.class), DayOfWeek.MONDAY),
                arguments("2030-01-31", List.of(LocalDate.class), LocalDate.of(2030, 1, 31)),
                arguments("1.50", List.of(BigDecimal.class), new BigDecimal("1.50")),
                arguments("[ 1, \"a b\" ]", List.of(List.class), List.of(1, "a b")),
                arguments("[ 42 , \"a, b\" ]", LONG_AND_STRING, List.of(42, "a, b")),
                arguments("[42, dark red]", LONG_AND_STRING, List.of(42, "dark red")),
                arguments("[]", List.of(), List.of()));
    }

    @ParameterizedTest
    @MethodSource("typed")
    void aKeyMayBeTypedLooselyWhereItsTypeSettlesIt(String text, List<Class<?>> types, Object value) {
        assertThat(KeyParser.parse(text, types)).isEqualTo(Keys.of(value));
    }

    @Test
    void everyKeyIsReadBackAsItIsPrinted() {
        for (Object value : List.of(
                -7,
                true,
                'c',
                1.5,
                "a \"b\"\\\n$1 ]",
                "x".repeat(300),
                ID,
                DayOfWeek.MONDAY,
                new Query("a b", 2),
                Set.of(1, 2),
                Map.of("k", List.of(1)),
                new byte[] {1})) {
            Object key = Keys.of(value);
            assertThat(KeyParser.parse(Keys.print(key), List.of(value.getClass())))
                    .isEqualTo(key);
            assertThat(KeyParser.parse(Keys.print(key), List.of(Object.class))).isEqualTo(key);
            Object list = Keys.of(Arrays.asList(value, null));
            assertThat(KeyParser.parse(Keys.print(list), List.of(value.getClass(), Long.class)))
                    .isEqualTo(list);
        }
    }

    static Stream<Arguments> impossible() {
        return Stream.of(
                arguments("abc", List.of(long.class)),
                arguments("\"42\"", List.of(long.class)),
                arguments("[42]", List.of(long.class)),
                arguments("42", List.of(Query.class)),
                arguments("[[1]", List.of(List.class)),
                arguments("42", LONG_AND_STRING),
                arguments("[42]", LONG_AND_STRING),
                arguments("[42,\"a]", LONG_AND_STRING));
    }

    @ParameterizedTest
    @MethodSource("impossible")
    void aKeyThatTheCacheCannotHaveIsRefused(String text, List<Class<?>> types) {
        assertThatExceptionOfType(RefusedRequestException.class).isThrownBy(() -> KeyParser.parse(text, types));
    }

    @Test
    void aFingerprintIsSteadyOnItsNodeAndMeansNothingOnAnother() {
        List<Node> nodes = items("management.endpoint.stampede.show-keys=never").start(2);
        nodes.forEach(node -> readKeys(node, 2, 0));
        nodes.get(0).bean(Items.class).find(1);
        String fingerprint = keys(report(nodes.get(0), "items")).get(0);

        assertThat(keys(report(nodes.get(0), "items", fingerprint, null, null))).containsExactly(fingerprint);
        assertThat(keys(report(nodes.get(1), "items"))).doesNotContain(fingerprint);
        assertThat(delete(nodes.get(1), "items", fingerprint)).isEqualTo(404);
        assertThat(delete(nodes.get(0), "items", fingerprint)).isEqualTo(204);
        assertThat(nodes.get(0).cache("items").contains(1)).isFalse();
        assertThat(nodes.get(0).cache("items").contains(0)).isTrue();
    }

    @Test
    void aKeyWithoutItsTenantShowsAllTenantsAndEvictsNone() {
        Node node = items().with(Tenants.class).start();
        Arrays.asList("acme", "zenith", null)
                .forEach(tenant ->
                        Tenants.as(tenant, () -> node.bean(Items.class).find(42)));

        assertThat(keys(report(node, "items", "42", null, null)))
                .containsExactlyInAnyOrder("\"acme\"/42", "\"zenith\"/42", "null/42");
        assertThat(delete(node, "items", "42")).isEqualTo(400);
        assertThat(report(node, "items").entries()).isEqualTo(3);

        assertThat(delete(node, "items", "\"acme\" / 42")).isEqualTo(204);
        assertThat(delete(node, "items", "null/42")).isEqualTo(204);
        assertThat(report(node, "items").entries()).isEqualTo(1);
        assertThat(Tenants.as("zenith", () -> node.cache("items").contains(42))).isTrue();

        assertThat(delete(node, "items", null)).isEqualTo(204);
        assertThat(report(node, "items").entries()).isZero();
    }

    @EveryMode
    void aDeleteReachesNodesThatHoldAKeyWhichThisOneNeverSaw(Mode mode) {
        List<Node> nodes = pair(watched(app(mode, Products.class)));
        Products products = nodes.get(0).bean(Products.class);
        products.find(1);
        assertThat(report(nodes.get(0), "products").entries()).isEqualTo(1);
        database.write(1L);

        assertThat(delete(nodes.get(1), "products", "1")).isEqualTo(204);

        assertThat(products.find(1)).isEqualTo("1:v2");
    }
}
