package io.stampede.spring.call;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.Mode;
import io.stampede.StampedeBatch;
import io.stampede.StampedeEvict;
import io.stampede.StampedeSafe;
import io.stampede.core.store.Count;
import io.stampede.fixture.EveryMode;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Node;
import io.stampede.testing.Slow;
import java.security.KeyPairGenerator;
import java.time.DayOfWeek;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.data.jpa.domain.Specification;
import org.springframework.http.MediaType;
import reactor.core.publisher.Mono;

/** Arguments whose content and {@code equals} disagree, and arguments that cannot be keys. */
@Slow
class EqualArgumentsTest extends FleetTest {

    static class Customer {
        final long id;
        final DayOfWeek region = DayOfWeek.MONDAY;
        final String name;
        transient String password = "hunter2";
        Runnable listener;

        Customer(long id, String name) {
            this.id = id;
            this.name = name;
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Customer customer && id == customer.id && region == customer.region;
        }

        @Override
        public int hashCode() {
            return Objects.hash(id, region);
        }
    }

    @SuppressWarnings("serial")
    static class Filter extends LinkedHashMap<String, String> {
        final int page;

        Filter(int page) {
            this.page = page;
        }
    }

    static class Shop {
        private final AtomicInteger loads;

        Shop(AtomicInteger loads) {
            this.loads = loads;
        }

        @StampedeSafe(name = "one", ttl = "1h")
        int one(Object argument) {
            return loads.incrementAndGet();
        }

        @StampedeEvict(name = "one")
        void save(Object argument) {}

        @StampedeSafe(name = "two", ttl = "1h")
        int two(Customer customer, String language) {
            return loads.incrementAndGet();
        }

        @StampedeEvict(name = "two", key = "{#customer, 'en'}")
        void saveEnglish(Customer customer) {}

        @StampedeSafe(name = "found", ttl = "1h")
        int find(Specification<Object> specification, Object work) {
            return (Integer) ((Supplier<?>) work).get();
        }

        @StampedeSafe(name = "futures", ttl = "1h")
        CompletableFuture<Integer> future(Object argument) {
            return CompletableFuture.completedFuture(loads.incrementAndGet());
        }

        @StampedeSafe(name = "monos", ttl = "1h")
        Mono<Integer> mono(Object argument) {
            return Mono.fromSupplier(loads::incrementAndGet);
        }

        @StampedeSafe(name = "many", ttl = "1h")
        @StampedeBatch
        Map<Object, Integer> many(List<Object> ids) {
            Map<Object, Integer> found = new HashMap<>();
            ids.forEach(id -> found.put(
                    id instanceof Customer given ? new Customer(given.id, "from the database") : id,
                    loads.incrementAndGet()));
            return found;
        }
    }

    private final AtomicInteger loads = new AtomicInteger();

    private List<Node> nodes(Mode mode) {
        return app(mode == Mode.LOCAL ? Mode.LEASE : mode, Shop.class, ConcurrentMapCacheManager.class)
                .properties("stampede.defaults.mode=" + mode)
                .bean(AtomicInteger.class, loads)
                .start(2);
    }

    private Node node(String... properties) {
        return app(Mode.LOCAL, Shop.class, ConcurrentMapCacheManager.class)
                .properties(properties)
                .bean(AtomicInteger.class, loads)
                .start();
    }

    @EveryMode
    void anEvictionReachesEqualArgumentsOnEveryNode(Mode mode) {
        List<Node> nodes = nodes(mode);
        Shop reader = nodes.get(0).bean(Shop.class);
        Node writer = nodes.get(1);
        Cache bridge = writer.bean(CacheManager.class).getCache("one");
        int neighbour = reader.one(new Customer(2, "Bob"));

        for (Consumer<Customer> evict : List.<Consumer<Customer>>of(
                writer.bean(Shop.class)::save,
                writer.cache("one")::evict,
                writer.cache("one")::expire,
                bridge::evict,
                customer -> bridge.put(customer, -1))) {
            int old = reader.one(new Customer(1, "Ann"));
            assertThat(reader.one(new Customer(1, "Ann"))).isEqualTo(old);
            assertThat(reader.one(new Customer(1, "Annie"))).isNotEqualTo(old);

            evict.accept(new Customer(1, "Anna"));

            assertThat(reader.one(new Customer(1, "Ann"))).isGreaterThan(old);
        }
        assertThat(writer.bean(Shop.class).one(new Customer(1, "Anna"))).isEqualTo(-1);
        assertThat(reader.one(new Customer(2, "Bob"))).isEqualTo(neighbour);
        assertThat(writer.count("one", Count.EVICTED_ALL)).isZero();

        int english = reader.two(new Customer(1, "Ann"), "en");
        int french = reader.two(new Customer(1, "Ann"), "fr");
        writer.bean(Shop.class).saveEnglish(new Customer(1, "Anna"));
        assertThat(reader.two(new Customer(1, "Ann"), "en")).isNotEqualTo(english);
        assertThat(reader.two(new Customer(1, "Ann"), "fr")).isEqualTo(french);
        assertThat(sharedRedis().cli("KEYS", prefix + "*")).contains(prefix).doesNotContain("hunter2");
    }

    @Test
    void pagesOfAMapHaveTheirOwnEntriesAndAnEqualMapEvictsThemAll() {
        Shop shop = node().bean(Shop.class);

        assertThat(List.of(shop.one(new Filter(1)), shop.one(new Filter(2)), shop.one(new Filter(1))))
                .containsExactly(1, 2, 1);
        shop.save(Map.of());
        assertThat(List.of(shop.one(new Filter(1)), shop.one(new Filter(2)))).containsExactly(3, 4);
    }

    @Test
    void aSetThatIgnoresCaseIsEvictedByAnotherSpelling() {
        Shop shop = node().bean(Shop.class);
        Set<String> lower = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        Set<String> upper = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        lower.add("a");
        upper.add("A");
        shop.one(lower);

        shop.save(upper);

        assertThat(shop.one(lower)).isEqualTo(2);
    }

    @Test
    void aMediaTypeIsOneKeyWhetherOrNotItHasBeenPrinted() {
        Shop shop = node().bean(Shop.class);
        MediaType printed = new MediaType("text", "csv");
        assertThat(printed).hasToString("text/csv");

        assertThat(List.of(shop.one(new MediaType("text", "csv")), shop.one(printed), shop.one(MediaType.IMAGE_PNG)))
                .containsExactly(1, 1, 2);
        shop.save(printed);
        assertThat(List.of(shop.one(new MediaType("text", "csv")), shop.one(MediaType.IMAGE_PNG)))
                .containsExactly(3, 2);
    }

    @Test
    void fillingAMissThroughTheBridgeEvictsNothing() {
        Cache bridge = node().bean(CacheManager.class).getCache("one");

        for (Object key : List.of(new Filter(1), new Filter(2), (Runnable) () -> {})) {
            assertThat(bridge.get(key)).isNull();
            bridge.put(key, 7);
        }

        assertThat(bridge.get(new Filter(1), Integer.class)).isEqualTo(7);
    }

    @EveryMode
    void anArgumentThatCannotBeAKeyGetsAnAnswer(Mode mode) throws Exception {
        Node node = app(mode, Shop.class).bean(AtomicInteger.class, loads).start();
        Shop shop = node.bean(Shop.class);
        Runnable lambda = () -> {};
        Object publicKey = KeyPairGenerator.getInstance("EC").generateKeyPair().getPublic();
        Object module = Object.class.getModule();

        assertThat(List.of(shop.one(lambda), shop.one(lambda), shop.one(publicKey), shop.one(module)))
                .containsExactly(1, 2, 3, 4);
        assertThat(node.cache("one").get(lambda, () -> 0)).isZero();
        assertThat(node.cache("one").contains(lambda)).isFalse();
        assertThat(List.of(shop.future(lambda).join(), shop.mono(lambda).block()))
                .containsExactly(5, 6);
        assertThat(shop.many(List.of(lambda, "a", module))).isEqualTo(Map.of(lambda, 7, "a", 8, module, 9));
        assertThat(shop.many(List.of(lambda, "a"))).isEqualTo(Map.of(lambda, 10, "a", 8));
        Supplier<Integer> nested = () -> shop.find(null, (Supplier<Integer>) () -> 42);
        assertThat(shop.find(null, nested)).isEqualTo(42);

        assertThat(node.count("one", Count.BYPASSED_BY_KEY)).isEqualTo(5);
        assertThat(node.count("monos", Count.BYPASSED_BY_KEY)).isEqualTo(1);
    }

    @Test
    void callsWithUnusableKeysKeepToTheBudget() {
        Node node = node("stampede.upstreams.db.concurrency=1", "stampede.caches.found.upstream=db");
        Shop shop = node.bean(Shop.class);
        Specification<Object> all = (root, query, builder) -> null;
        CompletableFuture<Void> running = new CompletableFuture<>();
        CompletableFuture<Integer> answer = new CompletableFuture<>();

        Caller<Integer> first = call(() -> shop.find(all, (Supplier<Integer>) () -> {
            running.complete(null);
            return answer.join();
        }));
        running.join();
        Caller<Integer> second =
                call(() -> shop.find(all, (Supplier<Integer>) () -> 2)).awaitWaiting();
        answer.complete(1);

        assertThat(results(List.of(first, second))).containsExactly(1, 2);
    }

    @Test
    void anEvictionByAnUnusableKeyIsNotLost() {
        Shop shop = node().bean(Shop.class);
        Customer observed = new Customer(1, "Ann");
        observed.listener = () -> {};
        shop.one(new Customer(1, "Ann"));

        shop.save(observed);

        assertThat(shop.one(new Customer(1, "Ann"))).isEqualTo(2);
    }

    @Test
    void aBatchMayAnswerUnderEqualIds() {
        Customer ann = new Customer(1, "Ann");

        assertThat(node().bean(Shop.class).many(List.of(ann))).isEqualTo(Map.of(ann, 1));
    }
}
