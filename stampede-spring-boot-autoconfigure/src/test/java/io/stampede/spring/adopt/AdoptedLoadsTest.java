package io.stampede.spring.adopt;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.Mode;
import io.stampede.StampedeCache;
import io.stampede.core.store.Count;
import io.stampede.fixture.App;
import io.stampede.fixture.Database;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Gate;
import io.stampede.fixture.Node;
import io.stampede.testing.Slowest;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** What adoption adds to each stock cache. On Redis there are two nodes. */
@Slowest
@ParameterizedClass
@EnumSource(OwnCache.class)
class AdoptedLoadsTest extends FleetTest {

    @EnableCaching
    static class Caching {}

    static class Service {

        private final Database database;

        Service(Database database) {
            this.database = database;
        }

        @Cacheable("items")
        public String find(long id) {
            return database.read(id);
        }

        @Cacheable(cacheNames = "items", sync = true)
        public String synced(long id) {
            return database.read(id);
        }

        @Cacheable("items")
        public CompletableFuture<String> future(long id) {
            return CompletableFuture.supplyAsync(() -> database.read(id), task -> new Thread(task).start());
        }

        @Cacheable(cacheNames = "items", sync = true)
        public CompletableFuture<String> syncedFuture(long id) {
            return future(id);
        }

        @Cacheable("items")
        public Mono<String> mono(long id) {
            return Mono.fromCallable(() -> database.read(id)).subscribeOn(Schedulers.boundedElastic());
        }

        @Cacheable(cacheNames = "items", sync = true)
        public Mono<String> syncedMono(long id) {
            return mono(id);
        }

        @Cacheable("lists")
        public Flux<String> flux(long id) {
            return mono(id).flux();
        }

        @Cacheable(cacheNames = "items", key = "#id", unless = "#result.startsWith('private')")
        public String loadedBy(long id, Callable<String> load) throws Exception {
            return load.call();
        }

        @CacheEvict(cacheNames = {"items", "lists"})
        public void update(long id) {
            database.write(id);
        }

        @CachePut(cacheNames = "items", key = "#id")
        public String put(long id, String value) {
            return value;
        }
    }

    private static final List<BiFunction<Service, Long, String>> READERS = List.of(
            Service::find,
            Service::synced,
            (service, id) -> service.future(id).join(),
            (service, id) -> service.syncedFuture(id).join(),
            (service, id) -> service.mono(id).block(),
            (service, id) -> service.syncedMono(id).block(),
            (service, id) -> service.flux(id).single().block());

    private final OwnCache kind;
    private List<Node> nodes;

    AdoptedLoadsTest(OwnCache kind) {
        this.kind = kind;
    }

    private void start(Duration expiry, String... properties) {
        App app = app(kind == OwnCache.REDIS ? Mode.LEASE : Mode.LOCAL, Caching.class, Service.class)
                .properties("stampede.defaults.adopt=true")
                .properties(properties)
                .prepared(context -> context.registerBean(
                        "cacheManager", CacheManager.class, () -> kind.manager(context, prefix, expiry)));
        nodes = pair(app);
    }

    private void start(String... properties) {
        start(Duration.ofMinutes(10), properties);
    }

    private Service on(int node) {
        return nodes.get(node % 2).bean(Service.class);
    }

    private long count(Count count) {
        return nodes.stream()
                .distinct()
                .mapToLong(node -> node.count("items", count))
                .sum();
    }

    @Test
    void concurrentMissesCauseOneLoadForEveryKindOfResult() {
        start();
        database.takes(Duration.ofMillis(300));
        for (int reader = 0; reader < READERS.size(); reader++) {
            BiFunction<Service, Long, String> read = READERS.get(reader);
            long id = reader;

            assertThat(results(callers(20, i -> read.apply(on(i), id)))).containsOnly(id + ":v1");
            assertThat(read.apply(on(0), id)).isEqualTo(id + ":v1");
            assertThat(database.loads()).as("loads after reader %d", reader).isEqualTo(reader + 1);
        }
    }

    @Test
    void aLoadThatBeganBeforeAnEvictionIsNotPut() {
        start();
        for (int reader = 0; reader < READERS.size(); reader++) {
            BiFunction<Service, Long, String> read = READERS.get(reader);
            long id = reader;
            Gate gate = database.holdNext();
            Caller<String> early = call(() -> read.apply(on(0), id));
            gate.awaitArrival();

            on(1).update(id);
            gate.open();

            assertThat(early.get()).isEqualTo(id + ":v1");
            assertThat(read.apply(on(1), id)).as("reader %d", reader).isEqualTo(id + ":v2");
        }
    }

    @Test
    void aLoadThatBeganBeforeAPutOrAClearDoesNotUndoIt() {
        start();
        Gate gate = database.holdAll();
        var early = callers(2, id -> on(0).find(id));
        await().until(() -> database.running() == 2);

        database.write(1L);
        nodes.get(1).bean(CacheManager.class).getCache("items").clear();
        on(1).put(0, "put");
        gate.open();
        results(early);

        assertThat(List.of(on(0).find(0), on(0).find(1))).containsExactly("put", "1:v2");
    }

    @Test
    void callersWhoHaveWaitedForARejectedResultOrAFailureLoadSideBySide() {
        start();
        for (long id = 0; id < 2; id++) {
            long key = id;
            Gate first = database.holdNext();
            Caller<String> leader = call(() -> on(0).loadedBy(key, () -> {
                database.read(key);
                if (key == 0) {
                    throw new IllegalStateException("the leader's own");
                }
                return "private to the leader";
            }));
            first.awaitArrival();
            List<Caller<String>> waiting = List.of(0, 1, 2, 3).stream()
                    .map(i -> call(() -> on(0).loadedBy(key, () -> "private " + i + " " + database.read(key)))
                            .awaitWaiting())
                    .toList();

            Gate together = database.holdAll();
            first.open();
            await().until(() -> database.loads() == 5 * (key + 1));
            together.open();

            assertThat(leader.failure() != null).isEqualTo(key == 0);
            for (int i = 0; i < waiting.size(); i++) {
                assertThat(waiting.get(i).get()).isEqualTo("private " + i + " " + key + ":v1");
            }
        }
    }

    @Test
    void aLoadedValueIsRefreshedEarlyAndAPutOneNever() {
        start(Duration.ofSeconds(2), kind == OwnCache.MAP ? "stampede.defaults.ttl=2s" : "stampede.enabled=true");
        database.takes(Duration.ofMillis(50));
        on(0).find(1);
        on(0).put(2, "put");

        long end = System.nanoTime() + Duration.ofMillis(1900).toNanos();
        while (System.nanoTime() < end) {
            assertThat(on(0).find(2)).isEqualTo("put");
            on(0).find(1);
            Database.pause(Duration.ofMillis(2));
        }
        await().until(() -> on(0).find(1).equals("1:v1") && database.loads() > 1);

        assertThat(count(Count.EARLY_REFRESH)).isPositive();
        assertThat(count(Count.MISS)).isEqualTo(1);
    }

    @Test
    void aTtlBoundsTheAgeAndAStaleWindowOutlastsIt() {
        start("stampede.defaults.ttl=300ms", "stampede.defaults.stale-if-error=1m");
        on(0).find(1);
        database.write(1L);
        Database.pause(Duration.ofMillis(400));
        assertThat(on(1).find(1)).isEqualTo("1:v2");

        database.failsWith(IllegalStateException::new);
        Database.pause(Duration.ofMillis(400));
        assertThat(on(0).find(1)).isEqualTo("1:v2");
        assertThat(count(Count.STALE_HIT)).isEqualTo(1);
    }

    @Test
    void aStaleValueIsServedWhileItIsLoadedInTheBackground() {
        start("stampede.defaults.ttl=300ms", "stampede.defaults.stale-while-revalidate=1m");
        for (int reader = 0; reader < READERS.size(); reader++) {
            BiFunction<Service, Long, String> read = READERS.get(reader);
            long id = reader;
            assertThat(read.apply(on(0), id)).isEqualTo(id + ":v1");
            database.write(id);
            Database.pause(Duration.ofMillis(400));
            Gate gate = database.holdNext();

            assertThat(read.apply(on(0), id)).isEqualTo(id + ":v1");
            gate.awaitArrival();
            gate.open();
            await("reader " + reader).until(() -> read.apply(on(0), id).equals(id + ":v2"));
        }
        assertThat(nodes.get(0).engine("items").backgroundDisabledReason()).isNull();
    }

    @Test
    void aKeyIsKeptWarmWithoutReads() {
        start("stampede.defaults.ttl=1s", "stampede.defaults.keep-warm=1m");
        on(0).find(1);
        database.write(1L);

        await().until(() -> database.loads() > 2);

        assertThat(on(1).find(1)).isEqualTo("1:v2");
        assertThat(count(Count.MISS)).isEqualTo(1);
    }

    @Test
    void theStampedeBeanActsOnTheApplicationsCache() {
        start();
        Cache own = nodes.get(1).bean(CacheManager.class).getCache("items");
        on(0).find(1);
        database.write(1L);

        nodes.get(0).stampede().refresh(() -> on(0).find(1));
        assertThat(own.get(1L).get()).isEqualTo("1:v2");

        nodes.get(0).cache("items").evict(1L);
        assertThat(own.get(1L)).isNull();

        assertThat(nodes.get(0).cache("items").<String>get(1L, () -> "direct")).isEqualTo("direct");
        assertThat(on(1).find(1)).isEqualTo("direct");

        nodes.get(0).stampede().clearAll();
        assertThat(own.get(1L)).isNull();
    }

    @Test
    void aRefreshWithAMinimumAgeSparesYoungValues() {
        start();
        READERS.forEach(reader -> assertThat(reader.apply(on(0), 1L)).isNotNull());
        int loads = database.loads();
        database.write(1L);

        nodes.get(1)
                .stampede()
                .refresh(
                        Duration.ofHours(1),
                        () -> READERS.forEach(
                                reader -> assertThat(reader.apply(on(1), 1L)).isNotNull()));
        assertThat(database.loads()).isEqualTo(loads);

        nodes.get(1).stampede().refresh(Duration.ZERO, () -> on(1).find(1));
        assertThat(on(0).find(1)).isEqualTo("1:v2");
        assertThat(database.loads()).isEqualTo(loads + 1);
    }

    @Test
    void manyKeysAreReadWithoutALoadAndEvicted() {
        start();
        StampedeCache cache = nodes.get(1).cache("items");
        List.of(1L, 2L, 3L, 4L).forEach(on(0)::find);
        cache.put(5L, null);

        cache.evictAll(List.of(1L, 2L, 3L));

        assertThat(List.of(1L, 2L, 3L)).map(cache::getIfPresent).containsOnlyNulls();
        assertThat(cache.getIfPresent(4L).get()).isEqualTo("4:v1");
        assertThat(cache.getIfPresent(5L).get()).isNull();
        assertThat(database.loads()).isEqualTo(4);
    }

    @Test
    void aBudgetHolds() {
        start("stampede.defaults.upstream=db", "stampede.upstreams.db.concurrency=2");
        database.takes(Duration.ofMillis(20));

        results(callers(28, i -> READERS.get(i % READERS.size()).apply(on(i), (long) i)));

        assertThat(database.peak()).isEqualTo(2);
        assertThat(database.loads()).isEqualTo(28);
    }

    @Test
    void nearCopiesFollowEvictionsAndPuts() {
        start("stampede.defaults.near-cache=true");
        for (int read = 0; read < 6; read++) {
            assertThat(on(read).find(1)).isEqualTo("1:v1");
        }
        if (kind == OwnCache.REDIS) {
            assertThat(sharedRedis().cli("DEL", prefix + "-own:items::1")).isEqualTo("1");
        }
        assertThat(List.of(on(0).find(1), on(1).find(1))).containsOnly("1:v1");
        assertThat(database.loads()).isEqualTo(1);

        on(0).update(1);
        assertThat(on(1).find(1)).isEqualTo("1:v2");
        assertThat(on(1).find(1)).isEqualTo("1:v2");
        on(0).put(1, "put");
        assertThat(on(1).find(1)).isEqualTo("put");
    }
}
