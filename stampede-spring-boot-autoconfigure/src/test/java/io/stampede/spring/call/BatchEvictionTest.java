package io.stampede.spring.call;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.stampede.Mode;
import io.stampede.StampedeBatch;
import io.stampede.StampedeEvict;
import io.stampede.StampedeSafe;
import io.stampede.core.policy.SetupException;
import io.stampede.core.store.Count;
import io.stampede.fixture.EveryMode;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Node;
import io.stampede.fixture.Products;
import io.stampede.fixture.Tenant;
import io.stampede.testing.Slow;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.springframework.expression.EvaluationException;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;
import reactor.core.publisher.Mono;

/** {@code @StampedeBatch} beside {@code @StampedeEvict}, and {@code StampedeCache.evictAll}. */
@Slow
class BatchEvictionTest extends FleetTest {

    record Line(long id) {}

    static class Editor {

        @StampedeSafe(name = "names", ttl = "10m", tags = "'product:' + #id")
        String name(String language, long id) {
            return language + id;
        }

        @StampedeBatch
        @StampedeEvict(name = "products")
        void drain(Collection<Long> ids) {
            if (ids != null) {
                ids.clear();
            }
        }

        @StampedeBatch
        @StampedeEvict(name = "products", key = "#lines.id", condition = "#lines.size() > 1")
        void save(List<Line> lines) {}

        @StampedeBatch
        @StampedeEvict(name = "products")
        CompletableFuture<Void> future(List<Long> ids) {
            return CompletableFuture.completedFuture(null);
        }

        @StampedeBatch
        @StampedeEvict(name = "products", key = "#result[#names]")
        Mono<Map<String, Long>> mono(List<String> names) {
            return Mono.just(names.stream().collect(Collectors.toMap(name -> name, Long::valueOf)));
        }

        @StampedeBatch
        @StampedeEvict(name = "names")
        void translate(String language, Set<Long> ids) {}

        @StampedeBatch
        @StampedeEvict(name = "products", key = "#owner", tags = "'product:' + #ids")
        void replace(long owner, List<Long> ids) {}
    }

    private static void load(Node node) {
        LongStream.rangeClosed(1, 3).forEach(node.bean(Products.class)::find);
    }

    private static List<Long> cached(Node node) {
        return LongStream.rangeClosed(1, 3)
                .filter(id -> node.cache("products").getIfPresent(id) != null)
                .boxed()
                .toList();
    }

    private static List<Consumer<Node>> evictionsOfOneAndTwo() {
        return List.of(
                node -> node.cache("products").evictAll(List.of(1, 2L, 2L)),
                node -> node.bean(Editor.class).drain(new ArrayList<>(List.of(1L, 2L))),
                node -> node.bean(Editor.class).save(List.of(new Line(1), new Line(2))),
                node -> node.bean(Editor.class).future(List.of(1L, 2L)).join(),
                node -> node.bean(Editor.class).mono(List.of("1", "2")).block());
    }

    @EveryMode
    void evictsEachIdOfTheCallersTenantOnEveryNode(Mode mode) {
        List<Node> nodes = app(Mode.LEASE, Products.class, Editor.class, Tenant.class)
                .properties("stampede.defaults.mode=" + mode)
                .start(2);
        Node reader = nodes.get(0);
        Tenant.run("other", () -> load(reader));

        for (Consumer<Node> eviction : evictionsOfOneAndTwo()) {
            Tenant.run("acme", () -> {
                load(reader);
                eviction.accept(nodes.get(1));
                assertThat(cached(reader)).containsExactly(3L);
            });
        }
        assertThat(Tenant.as("other", () -> cached(reader))).hasSize(3);
    }

    @Test
    void aHundredKeysAreOneEvictionInRedis() {
        Node node = app(Mode.LEASE, Products.class, Editor.class).start();
        Supplier<Long> evictions = () -> Long.valueOf(sharedRedis().cli("HGET", prefix + ":{0}:nodes", "seq"));
        List<Long> ids = LongStream.range(0, 100).boxed().toList();
        long before = evictions.get();

        node.cache("products").evictAll(ids);
        node.bean(Editor.class).future(ids).join();
        node.cache("products").evictAll(List.of());

        assertThat(evictions.get()).isEqualTo(before + 2);
        assertThat(node.count("products", Count.EVICTED_KEY)).isEqualTo(200);
    }

    @Test
    void waitsForTheCommit() {
        Node node = app(Products.class, Editor.class).start();
        TransactionTemplate transaction =
                new TransactionTemplate(new JdbcTransactionManager(new DriverManagerDataSource("jdbc:h2:mem:")));

        for (Consumer<Node> eviction : evictionsOfOneAndTwo().subList(0, 3)) {
            load(node);
            transaction.executeWithoutResult(status -> {
                eviction.accept(node);
                assertThat(cached(node)).containsExactly(3L);
                assertThat(call(() -> cached(node)).get()).hasSize(3);
            });
            assertThat(cached(node)).containsExactly(3L);
        }
    }

    @Test
    void onlyKeysAndTagsThatUseTheCollectionAreWorkedOutForEachId() {
        Node node = app(Products.class, Editor.class).start();
        Editor editor = node.bean(Editor.class);
        load(node);
        List<List<?>> names = List.of(List.of("de", 1), List.of("fr", 1), List.of("de", 2), List.of("fr", 2));
        names.forEach(key -> editor.name((String) key.get(0), (int) key.get(1)));

        editor.drain(null);
        editor.save(List.of(new Line(1)));
        editor.replace(2, List.of());
        editor.replace(3, List.of(2L));
        editor.translate("de", Set.of(1L));

        assertThat(cached(node)).containsExactly(1L);
        assertThat(names).map(node.cache("names")::contains).containsExactly(false, true, false, false);
    }

    @Test
    void anIdForWhichTheKeyFailsDoesNotSaveTheOthers() {
        Node node = app(Products.class, Editor.class).start();
        load(node);

        assertThatExceptionOfType(EvaluationException.class)
                .isThrownBy(() -> node.bean(Editor.class).save(Arrays.asList(new Line(1), null, new Line(2))));

        assertThat(cached(node)).containsExactly(3L);
    }

    @Test
    void moreThanTenThousandKeysClearTheCache() {
        Node node = app(Products.class, Editor.class).start();
        List<Long> ids = LongStream.rangeClosed(10, 10_010).boxed().toList();
        load(node);

        node.cache("products").evictAll(ids.subList(0, 10_000));
        assertThat(cached(node)).hasSize(3);
        node.cache("products").evictAll(ids);
        assertThat(cached(node)).isEmpty();

        load(node);
        node.bean(Editor.class).future(ids).join();
        assertThat(cached(node)).isEmpty();
    }

    @Test
    void doesNothingWithStampedeOrTheCacheOff() {
        for (String off : List.of("stampede.enabled=false", "stampede.caches.products.enabled=false")) {
            Node node = app(Products.class, Editor.class).properties(off).start();
            load(node);

            evictionsOfOneAndTwo().forEach(eviction -> eviction.accept(node));

            assertThat(cached(node)).isEmpty();
        }
    }

    static class NoCollection {
        @StampedeBatch
        @StampedeEvict(name = "products")
        void delete(long... ids) {}
    }

    static class NoBatch {
        @StampedeEvict(name = "products")
        void delete(List<Long> ids) {}
    }

    static class OtherIds {
        @StampedeBatch
        @StampedeEvict(name = "products")
        void delete(List<Line> lines) {}
    }

    static class IdsOfResult {
        @StampedeBatch
        @StampedeEvict(name = "products", key = "#result.![id]")
        List<Line> save(List<Line> lines) {
            return lines;
        }
    }

    @Test
    void startUpRefusesWhatWouldEvictNothing() {
        Map.of(
                        NoCollection.class, "exactly one Collection",
                        NoBatch.class, "add @StampedeBatch",
                        IdsOfResult.class, "uses its collection",
                        OtherIds.class, "is made of [Line]")
                .forEach((bean, message) -> assertThatExceptionOfType(SetupException.class)
                        .isThrownBy(app(Products.class, bean)::start)
                        .withMessageContaining(message));
    }
}
