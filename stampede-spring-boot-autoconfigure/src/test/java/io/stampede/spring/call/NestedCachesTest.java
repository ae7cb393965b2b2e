package io.stampede.spring.call;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.Mode;
import io.stampede.StampedeBatch;
import io.stampede.StampedeSafe;
import io.stampede.core.load.LoadContext;
import io.stampede.fixture.App;
import io.stampede.fixture.Database;
import io.stampede.fixture.EveryMode;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Gate;
import io.stampede.fixture.Node;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;
import reactor.core.publisher.Mono;

/** Groups that an entry joins during or after its load: those of inner entries, and the tags of its result. */
class NestedCachesTest extends FleetTest {

    /** Redis cannot hold this, so it stays in the process. */
    record Held(String text, Runnable callback) {}

    static class Layers {
        private final Database database;

        Layers(Database database) {
            this.database = database;
        }

        @Bean
        PlatformTransactionManager transactionManager() {
            return new DataSourceTransactionManager(new DriverManagerDataSource("jdbc:h2:mem:"));
        }

        @StampedeSafe(name = "rows", ttl = "10m", tags = "'row:' + #id")
        public String row(long id) {
            return database.read(id);
        }

        @StampedeSafe(name = "lazyRows", ttl = "10m")
        public Mono<String> lazyRow(long id) {
            return Mono.fromCallable(() -> database.read(id));
        }

        @StampedeSafe(name = "parts", ttl = "10m", key = "#id")
        public String part(long id, Supplier<String> body) {
            return body.get();
        }

        @StampedeSafe(name = "pages", ttl = "10m", key = "#id")
        public String page(long id, Supplier<String> body) {
            return body.get();
        }

        @StampedeSafe(name = "held", ttl = "10m", key = "#id")
        public Held held(long id, Supplier<String> body) {
            return new Held(body.get(), () -> {});
        }

        @StampedeSafe(name = "lazyPages", ttl = "10m", key = "#id")
        public Mono<String> lazyPage(long id, Supplier<Mono<String>> body) {
            return body.get();
        }

        /** An order belongs to the customer whose number is its own first digit. There is no order 0. */
        @StampedeSafe(name = "orders", ttl = "10m", tags = "'customer:' + #result.substring(0, 1)")
        public String order(long id) {
            String order = database.read(id);
            return id == 0 ? null : order;
        }

        @StampedeBatch
        @StampedeSafe(name = "lines", ttl = "10m", tags = "#result.![substring(0, 1)]")
        public Map<Long, List<String>> lines(List<Long> ids) {
            return ids.stream().collect(Collectors.toMap(id -> id, id -> List.of(database.read(id), "9")));
        }
    }

    private Node first;
    private Node second;
    private Layers here;
    private Layers there;

    private void start(Mode mode, String... properties) {
        App app = app(mode, Layers.class).properties("stampede.defaults.replica-lag=0s");
        List<Node> nodes = pair(app.properties(properties));
        first = nodes.get(0);
        second = nodes.get(1);
        here = first.bean(Layers.class);
        there = second.bean(Layers.class);
    }

    /** Three layers. The page also reads a row of its own, which counts its loads. */
    private String page(Layers layers, long id) {
        return layers.page(id, () -> {
            String part = layers.part(id, () -> layers.row(id));
            database.read("page " + id);
            return part;
        });
    }

    private long loadsOf(Object key) {
        return database.calls().stream().filter(call -> call.key().equals(key)).count();
    }

    private void change(Node node, long id) {
        database.write(id);
        node.cache("rows").evict(id);
    }

    @ParameterizedTest
    @CsvSource({
        "LOCAL, LOCAL, LOCAL, true",
        "LEASE, LEASE, LEASE, true",
        "XFETCH, XFETCH, XFETCH, false",
        "LEASE, LOCAL, LEASE, true",
        "LEASE, LEASE, LOCAL, true",
        "LEASE, LOCAL, LOCAL, true"
    })
    void evictingAnInnerEntryEvictsThoseAroundItAndNoOthers(Mode mode, Mode inner, Mode outer, boolean copies) {
        start(
                mode,
                "stampede.caches.rows.mode=" + inner,
                "stampede.caches.pages.mode=" + outer,
                "stampede.defaults.near-cache=" + copies);
        // The first page is built on hits, and all later ones on misses.
        there.part(1, () -> there.row(1));
        List.of(here, there).forEach(layers -> List.of(1L, 2L).forEach(id -> page(layers, id)));
        long loadsOfOther = loadsOf("page 2");
        List<Consumer<Node>> evictions = List.of(
                node -> node.cache("rows").evict(1L),
                node -> node.stampede().evictTag("row:1"),
                node -> node.cache("rows").expire(1L),
                node -> node.cache("rows").clear());

        for (int i = 0; i < evictions.size(); i++) {
            assertThat(List.of(page(here, 2), page(there, 2))).containsOnly("2:v1");
            assertThat(loadsOf("page 2")).isEqualTo(loadsOfOther);
            database.write(1L);
            evictions.get(i).accept(i % 2 == 0 ? first : second);

            assertThat(List.of(page(here, 1), page(there, 1))).containsOnly("1:v" + (i + 2));
        }
    }

    @EveryMode
    void aLoadWhoseInnerEntryIsEvictedIsNeitherStoredNorGivenToLaterCallers(Mode mode) {
        start(mode);
        here.row(1);
        Gate gate = database.holdNext();
        var early = call(() -> page(here, 1));
        gate.awaitArrival();

        change(second, 1);
        var late = call(() -> page(here, 1)).awaitWaiting();
        gate.open();

        assertThat(List.of(early.get(), late.get(), page(there, 1))).containsExactly("1:v1", "1:v2", "1:v2");
        assertThat(loadsOf("page 1")).isEqualTo(2);
    }

    @EveryMode
    void joinersShareALoadWhoseInnerEntriesStay(Mode mode) {
        start(mode);
        here.row(1);
        Gate gate = database.holdNext();
        var leader = call(() -> page(here, 1));
        gate.awaitArrival();

        change(second, 2);
        var joiner = call(() -> here.part(7, () -> page(here, 1))).awaitWaiting();
        gate.open();

        assertThat(List.of(leader.get(), joiner.get(), page(there, 1))).containsOnly("1:v1");
        assertThat(loadsOf("page 1")).isOne();
        change(second, 1);
        assertThat(here.part(7, () -> page(here, 1))).isEqualTo("1:v2");
    }

    @EveryMode
    void anInnerCallThatThrowsCounts(Mode mode) {
        start(mode);
        Supplier<String> body = () -> {
            try {
                return here.row(1);
            } catch (IllegalStateException e) {
                return "none";
            }
        };
        database.failsWith(IllegalStateException::new);
        assertThat(here.page(1, body)).isEqualTo("none");
        database.failsWith(null);

        change(second, 1);

        assertThat(here.page(1, body)).isEqualTo("1:v2");
    }

    @EveryMode
    void pastTheLimitAnEntryDependsOnTheWholeCache(Mode mode) {
        start(mode);
        Consumer<Integer> readPageOf = rows -> here.page(rows, () -> {
            LongStream.range(0, rows).forEach(here::row);
            return database.read("page " + rows);
        });
        List.of(128, 129).forEach(readPageOf);
        List.of(128, 129).forEach(readPageOf);

        change(second, 500);
        List.of(128, 129).forEach(readPageOf);

        assertThat(List.of(loadsOf("page 128"), loadsOf("page 129"))).containsExactly(1L, 2L);
    }

    @ParameterizedTest
    @CsvSource({"true", "false"})
    void aValueThatStaysInTheProcess(boolean copies) {
        start(Mode.LEASE, "stampede.defaults.near-cache=" + copies);
        assertThat(here.held(1, () -> here.row(1)).text()).isEqualTo("1:v1");
        assertThat(here.held(1, () -> "again").text()).isEqualTo("1:v1");

        change(second, 1);

        assertThat(here.held(1, () -> here.row(1)).text()).isEqualTo("1:v2");
    }

    @Test
    void anInnerCacheThatSharesNoEvictionsStillReachesAnOuterEntryInRedis() {
        start(Mode.LEASE, "stampede.caches.rows.mode=LOCAL", "stampede.caches.rows.fleet-evictions=false");
        page(here, 1);

        change(first, 1);

        assertThat(List.of(page(here, 1), page(there, 1))).containsOnly("1:v2");
    }

    @EveryMode
    void aPublishersBodyAndItsSubscriptionsCount(Mode mode) {
        start(mode);
        Supplier<Mono<String>> body = () -> {
            String eager = here.row(1);
            return here.lazyRow(2).map(lazy -> eager + " " + lazy);
        };
        here.row(1);
        here.lazyPage(1, body).block();
        assertThat(there.lazyPage(1, () -> Mono.just("again")).block()).isEqualTo("1:v1 2:v1");

        change(second, 1);
        Mono<String> built = here.lazyPage(1, body);
        change(second, 1);
        assertThat(built.block()).isEqualTo("1:v2 2:v1");
        assertThat(here.lazyPage(1, body).block()).isEqualTo("1:v3 2:v1");

        database.write(2L);
        second.cache("lazyRows").evict(2L);
        assertThat(here.lazyPage(1, body).block()).isEqualTo("1:v3 2:v2");
    }

    @EveryMode
    void aTransactionSeesItsOwnEvictionOfAnInnerEntry(Mode mode) {
        start(mode);
        page(here, 1);

        new TransactionTemplate(first.bean(PlatformTransactionManager.class)).executeWithoutResult(status -> {
            assertThat(List.of(page(here, 2), page(here, 2), page(here, 3))).containsExactly("2:v1", "2:v1", "3:v1");
            change(first, 1);
            change(first, 2);
            assertThat(List.of(page(here, 1), page(here, 2))).containsExactly("1:v2", "2:v2");
        });

        assertThat(List.of(page(there, 1), page(there, 2), page(there, 3))).containsExactly("1:v2", "2:v2", "3:v1");
        assertThat(List.of(loadsOf("page 2"), loadsOf("page 3"))).containsExactly(3L, 1L);
    }

    @EveryMode
    void aRefreshedEntryReachesAllNodesAndKeepsItsInnerEntries(Mode mode) {
        start(mode);
        List.of(here, there).forEach(layers -> page(layers, 1));

        first.stampede().refresh(() -> here.page(1, () -> here.row(2)));
        assertThat(there.page(1, () -> "again")).isEqualTo("2:v1");

        change(second, 2);
        assertThat(there.page(1, () -> there.row(2))).isEqualTo("2:v2");
    }

    @EveryMode
    void anOuterEntryIsLoadedOnceMoreAfterTheReplicaLag(Mode mode) {
        start(mode, "stampede.defaults.replica-lag=300ms");
        page(here, 1);
        first.cache("rows").evict(1L);
        page(here, 1);

        database.write(1L);

        await().until(() -> page(here, 1).equals("1:v2"));
    }

    @EveryMode
    void aLoadThatMustNotBeStoredKeepsThoseAroundItFromBeingStored(Mode mode) {
        start(mode);

        here.page(
                1,
                () -> here.part(1, () -> {
                    LoadContext.current().doNotStore();
                    return "first";
                }));

        assertThat(here.page(1, () -> here.part(1, () -> "second"))).isEqualTo("second");
    }

    @EveryMode
    void aTagFromTheResultEvictsItsEntries(Mode mode) {
        start(mode);
        Runnable readAll = () -> {
            List.of(0L, 11L, 12L, 21L).forEach(here::order);
            there.lines(List.of(13L, 23L));
            here.page(1, () -> here.order(11) + database.read("page"));
        };
        readAll.run();
        assertThat(database.loads()).isEqualTo(7);

        second.stampede().evictTag("customer:1");
        readAll.run();
        assertThat(database.loads()).isEqualTo(7 + 3);

        first.stampede().evictTag("2");
        readAll.run();
        assertThat(List.of(loadsOf(13L), loadsOf(23L))).containsExactly(1L, 2L);

        first.stampede().evictTag("9");
        readAll.run();
        assertThat(database.loads()).isEqualTo(7 + 3 + 1 + 2);
    }

    @EveryMode
    void aTagFromTheResultFencesTheLoadAndItsLaterJoiners(Mode mode) {
        start(mode);
        Gate gate = database.holdNext();
        var early = call(() -> here.order(11));
        gate.awaitArrival();

        database.write(11L);
        second.stampede().evictTag("customer:1");
        var late = call(() -> here.order(11)).awaitWaiting();
        gate.open();

        assertThat(List.of(early.get(), late.get(), there.order(11))).containsExactly("11:v1", "11:v2", "11:v2");
        assertThat(database.loads()).isEqualTo(2);
    }
}
