package io.stampede.objects.codec;

import static io.stampede.redis.codec.Fixtures.ANY;
import static io.stampede.redis.codec.Fixtures.CODECS;
import static io.stampede.redis.codec.Fixtures.MAX_BYTES;
import static io.stampede.redis.codec.Fixtures.generic;
import static io.stampede.redis.codec.Fixtures.product;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stampede.redis.codec.Fixtures.Animal;
import io.stampede.redis.codec.Fixtures.Card;
import io.stampede.redis.codec.Fixtures.Cash;
import io.stampede.redis.codec.Fixtures.Dog;
import io.stampede.redis.codec.Fixtures.Product;
import io.stampede.testing.Slow;
import java.lang.reflect.Type;
import java.nio.file.Path;
import java.time.DayOfWeek;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Slow
class ShapeTest {

    private static final String ORDER = "record Order(java.util.Map<String, Line[]> lines) {}";

    @TempDir
    Path directory;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            class Line { int count; }                    | class Line { int amount; }                    | true
            class Line { int count; }                    | class Line { long count; }                    | true
            class Line { int count; }                    | class Line { int count; transient int sum; }  | true
            class Line { java.util.List<Long> ids; }     | class Line { java.util.List<String> ids; }    | true
            class Line { int count; }                    | record Line(int count) {}                     | true
            record Line(int a, int b) {}                 | record Line(int b, int a) {}                  | true
            enum Line { A, B }                           | enum Line { A, B, C }                         | true
            class Line extends B {} class B { int a; }   | class Line extends B {} class B { int b; }    | true
            sealed interface Line {} record A(int a) implements Line {} | sealed interface Line {} record A() implements Line {} | true
            enum Line { A, B }                           | enum Line { B, A {} }                         | false
            class Line { int a; int b; }                 | class Line { int b, a; static int c; void d() {} } | false
            """)
    void theVariantChangesExactlyWhenWhatIsStoredDoes(String before, String after, boolean changes) throws Exception {
        try (Deployment old = new Deployment(directory, ORDER, before);
                Deployment next = new Deployment(directory, ORDER, after)) {
            String oldVariant = old.codecs().of(old.type("Order")).variant();
            String nextVariant = next.codecs().of(next.type("Order")).variant();

            assertThat(!oldVariant.equals(nextVariant)).isEqualTo(changes);
        }
    }

    @Test
    void anotherVersionOfARuntimeClassHasAnotherShapeAndIsNotRead() throws Exception {
        try (Deployment old = new Deployment(directory, "record Line(int count) {}");
                Deployment next = new Deployment(directory, "record Line(int amount) {}")) {
            Codec oldCodec = old.codecs("shop").of(Object.class);
            Codec nextCodec = next.codecs("shop").of(Object.class);

            Encoded oldValue = oldCodec.encode(old.make("Line", 1));

            assertThat(nextCodec.variant()).isEqualTo(oldCodec.variant());
            assertThat(nextCodec.encode(next.make("Line", 1)).shape()).isNotEqualTo(oldValue.shape());
            assertThatThrownBy(() -> nextCodec.decode(oldValue.bytes()))
                    .isInstanceOf(CodecException.class)
                    .hasMessageContaining("another version of shop.Line");
        }
    }

    @Test
    void afterARestartValuesBelongToTheNewClassLoader() throws Exception {
        try (Deployment old = new Deployment(directory, "record Line(int count) {}");
                Deployment restarted = new Deployment(directory, "record Line(int count) {}")) {
            byte[] asObject = old.codecs("shop")
                    .of(Object.class)
                    .encode(old.make("Line", 1))
                    .bytes();
            byte[] asLine = old.codecs()
                    .of(old.type("Line"))
                    .encode(old.make("Line", 1))
                    .bytes();
            Codecs codecs = restarted.codecs("shop");

            assertThat(codecs.of(Object.class).decode(asObject)).isEqualTo(restarted.make("Line", 1));
            assertThat(codecs.of(restarted.type("Line")).decode(asLine)).isEqualTo(restarted.make("Line", 1));
            assertThatThrownBy(() -> codecs.of(Object.class).encode(old.make("Line", 1)))
                    .hasMessageContaining("another class loader");
        }
    }

    @Test
    void theShapeStandsForTheClassesBeyondTheDeclaredOnesAndTheJdks() throws CodecException {
        Codec animals = CODECS.of(generic(List.class, Animal.class));

        assertThat(animals.encode(List.of(new Animal("Tom"))).shape()).isEmpty();
        assertThat(animals.encode(List.of(new Dog("Rex", 1))).shape()).matches("[0-9a-f]{16}");
        assertThat(ANY.encode(List.of(DayOfWeek.MONDAY, new String[0])).shape()).isEmpty();
        assertThat(ANY.encode(List.of(new Card("1"), new Cash(1))).shape())
                .isEqualTo(ANY.encode(Set.of(new Cash(2), new Card("2"))).shape());
    }

    record Ranked<T extends Comparable<T>>(T best, List<? extends Product> products) {}

    @Test
    void variablesAndWildcardsGoByTheirBounds() throws Exception {
        Codecs none = new Codecs(getClass().getClassLoader(), List.of(), MAX_BYTES, () -> value -> false);
        Type wildcard = Ranked.class.getDeclaredField("products").getGenericType();
        Codec ranked = none.of(Ranked.class);
        Ranked<String> value = new Ranked<>("a", List.of(product(1)));

        assertThat(none.of(wildcard).variant())
                .isEqualTo(none.of(generic(List.class, Product.class)).variant())
                .isNotEqualTo(none.of(generic(List.class, String.class)).variant());
        assertThat(ranked.decode(ranked.encode(value).bytes())).isEqualTo(value);
    }
}
