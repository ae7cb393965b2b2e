package io.stampede.objects.codec;

import static io.stampede.redis.codec.Fixtures.ANY;
import static io.stampede.redis.codec.Fixtures.CODECS;
import static io.stampede.redis.codec.Fixtures.copy;
import static io.stampede.redis.codec.Fixtures.generic;
import static io.stampede.redis.codec.Fixtures.product;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stampede.redis.codec.Fixtures;
import io.stampede.redis.codec.Fixtures.Animal;
import io.stampede.redis.codec.Fixtures.Box;
import io.stampede.redis.codec.Fixtures.Card;
import io.stampede.redis.codec.Fixtures.Cash;
import io.stampede.redis.codec.Fixtures.Dog;
import io.stampede.redis.codec.Fixtures.Person;
import io.stampede.redis.codec.Fixtures.Product;
import io.stampede.redis.codec.Fixtures.Size;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.PageImpl;
import org.springframework.data.domain.PageRequest;
import org.springframework.data.domain.Pageable;
import org.springframework.data.domain.SliceImpl;
import org.springframework.data.domain.Sort;
import org.springframework.util.LinkedMultiValueMap;

class RoundTripTest {

    static Stream<Arguments> values() throws IOException {
        Pageable second = PageRequest.of(
                1, 2, Sort.by(Sort.Order.desc("name").ignoreCase().nullsLast()));
        Stream<Object> ours = Stream.of(
                product(1),
                Size.LARGE,
                new Animal("Tom"),
                new Box<>(new Box<>((byte) 1)),
                List.of(new Card("1"), new Cash(2)),
                Set.of(product(1), product(2), product(3)),
                new HashSet<>(Set.of(product(1), product(2))),
                Map.of(product(1), Size.SMALL, product(2), Size.LARGE),
                new HashMap<>(Map.of("long", 1L, "int", 1, "list", List.of(2L))),
                new Product[] {product(1), null},
                EnumSet.noneOf(Size.class),
                new EnumMap<>(Size.class),
                second,
                Pageable.unpaged(),
                Sort.unsorted(),
                new PageImpl<>(List.of(product(1), product(2)), second, 9),
                Page.empty(),
                new SliceImpl<>(List.of(product(1)), second, true),
                new LinkedMultiValueMap<>(Map.of("a", List.of(1))));
        return Stream.concat(Fixtures.builtIns().stream(), ours).map(value -> Arguments.of(value));
    }

    @ParameterizedTest
    @MethodSource("values")
    void aHitEqualsTheMissWithTheSameType(Object value) throws CodecException {
        Fixtures.assertSame(copy(value), value);
        Codec declared = CODECS.of(value.getClass());
        Fixtures.assertSame(declared.decode(declared.encode(value).bytes()), value);
    }

    @Test
    void nullAndPrimitivesAreValues() throws CodecException {
        Codec primitive = CODECS.of(long.class);

        assertThat(ANY.decode(ANY.encode(null).bytes())).isNull();
        assertThat(primitive.decode(primitive.encode(7L).bytes())).isEqualTo(7L);
        assertThatThrownBy(() -> primitive.encode(null)).isInstanceOf(CodecException.class);
    }

    @Test
    void aSubclassKeepsItsOwnFields() throws CodecException {
        Codec codec = CODECS.of(generic(List.class, Animal.class));

        assertThat(codec.decode(codec.encode(List.of(new Dog("Rex", 3))).bytes()))
                .usingRecursiveComparison()
                .withStrictTypeChecking()
                .isEqualTo(List.of(new Dog("Rex", 3)));
    }

    @Test
    void collectionsKeepTheirBehaviour() throws CodecException {
        Map<String, Integer> anyCase = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        anyCase.put("a", 1);
        Map<String, Integer> recent = new LinkedHashMap<>(4, 1, true);
        recent.put("a", 1);
        recent.put("b", 2);
        Properties defaults = new Properties();
        defaults.setProperty("a", "b");

        assertThat(copy(Collections.unmodifiableMap(anyCase)).get("A")).isEqualTo(1);
        assertThat(copy(Stream.of(1).toList()).indexOf(null)).isEqualTo(-1);
        assertThat(copy(new Properties(defaults)).getProperty("a")).isEqualTo("b");
        Map<String, Integer> recentCopy = copy(recent);
        assertThat(recentCopy.get("a")).isEqualTo(1);
        assertThat(recentCopy.keySet()).containsExactly("b", "a");
    }

    @Test
    void viewsComeBackAsPlainCollections() throws CodecException {
        TreeMap<String, Integer> map = new TreeMap<>(Map.of("a", 1, "b", 2));

        assertThat(copy(new ArrayList<>(List.of(1, 2, 3)).subList(1, 3))).isEqualTo(List.of(2, 3));
        assertThat(copy(map.descendingKeySet())).containsExactly("b", "a");
        assertThat(copy(map.values())).containsExactly(1, 2);
        assertThat(copy(map.entrySet())).isEqualTo(map.entrySet());
        assertThat(copy(map.headMap("b"))).isEqualTo(Map.of("a", 1));
        assertThat(copy(Map.of("a", 1, "b", 2).keySet())).isEqualTo(Set.of("a", "b"));
    }

    @SuppressWarnings("serial")
    static final class Tags extends ArrayList<String> {
        String owner;
    }

    @Test
    void aSubclassOfACollectionKeepsContentsAndFields() throws CodecException {
        Tags tags = new Tags();
        tags.add("a");
        tags.owner = "me";

        assertThat(copy(tags)).containsExactly("a");
        assertThat(copy(tags).owner).isEqualTo("me");
    }

    @Test
    void sharedObjectsStayShared() throws CodecException {
        Dog dog = new Dog("Rex", 1);
        String text = "x".repeat(1000);

        List<Dog> dogs = copy(List.of(dog, dog));

        assertThat(dogs.get(0)).isSameAs(dogs.get(1)).isNotSameAs(dog);
        assertThat(ANY.encode(Collections.nCopies(100, text)).bytes().length).isLessThan(1300);
    }

    @Test
    void setsInACycleFindTheirElements() throws CodecException {
        Person ann = new Person("Ann");
        Person bob = new Person("Bob");
        ann.friends.add(bob);
        bob.friends.add(ann);

        Person annCopy = copy(ann);

        Person bobCopy = annCopy.friends.iterator().next();
        assertThat(annCopy.friends.contains(bob)).isTrue();
        assertThat(bobCopy.friends.contains(ann)).isTrue();
        assertThat(bobCopy.friends.iterator().next()).isSameAs(annCopy);
    }

    @Test
    void aCycleThroughARecordStaysACycle() throws CodecException {
        Box<List<Object>> box = new Box<>(new ArrayList<>());
        box.content().add(box);

        Box<List<Object>> copy = copy(box);

        assertThat(copy.content().get(0) == copy).isTrue();
    }

    static final class Quote {
        static int made;
        String discount;
        transient int unset;
        final Object lock = new Object();

        Quote() {
            made++;
        }
    }

    @Test
    void anUnsetTransientFieldIsNoObstacleAndNoConstructorRuns() throws CodecException {
        Quote quote = new Quote();
        quote.discount = "10%";
        int made = Quote.made;

        Quote copy = copy(quote);

        assertThat(copy.discount).isEqualTo("10%");
        assertThat(copy.unset).isZero();
        assertThat(copy.lock).isNotNull().isNotSameAs(quote.lock);
        assertThat(Quote.made).isEqualTo(made);
    }

    static final class Nothing {
        static final Nothing INSTANCE = new Nothing();
    }

    @Test
    void aSingletonWithoutStateStaysTheOneInstance() throws CodecException {
        assertThat(copy(Nothing.INSTANCE)).isSameAs(Nothing.INSTANCE);
    }

    record Basket(List<String> items, Set<String> tags) {
        Basket {
            items = List.copyOf(items);
            tags = new TreeSet<>(tags);
        }
    }

    @Test
    void aRecordMayCopyItsComponents() throws CodecException {
        Basket basket = new Basket(List.of("a"), Set.of("b"));

        assertThat(copy(basket)).isEqualTo(basket);
    }

    @Test
    void largeSetsAndMapsOfOrdinaryKeysAreStored() throws CodecException {
        Map<String, Integer> map =
                IntStream.range(0, 100_000).boxed().collect(Collectors.toMap(i -> "sku-" + i, i -> i));
        Set<Integer> ids = Set.copyOf(map.values());

        assertThat(copy(map).equals(map)).isTrue();
        assertThat(copy(ids).equals(ids)).isTrue();
    }

    @Test
    void manyThreadsShareOneCodec() throws Exception {
        ExecutorService threads = Executors.newFixedThreadPool(100);
        try {
            List<Callable<Product>> copies = IntStream.range(0, 10_000)
                    .<Callable<Product>>mapToObj(id -> () -> copy(product(id)))
                    .toList();

            List<Future<Product>> results = threads.invokeAll(copies);

            for (int id = 0; id < results.size(); id++) {
                assertThat(results.get(id).get()).isEqualTo(product(id));
            }
        } finally {
            threads.shutdownNow();
        }
    }
}
