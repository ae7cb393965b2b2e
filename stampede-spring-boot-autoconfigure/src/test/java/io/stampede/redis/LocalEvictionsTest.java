package io.stampede.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.stampede.Mode;
import io.stampede.StampedeSafe;
import io.stampede.autoconfigure.StampedeEndpointAutoConfiguration;
import io.stampede.core.cache.TypedCache;
import io.stampede.core.store.Address;
import io.stampede.core.store.Backend;
import io.stampede.core.store.Change;
import io.stampede.core.store.Store;
import io.stampede.fixture.App;
import io.stampede.fixture.Database;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Gate;
import io.stampede.fixture.Node;
import io.stampede.fixture.Products;
import io.stampede.fixture.Tenant;
import io.stampede.monitor.endpoint.StampedeEndpoint;
import io.stampede.testing.Slow;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceTransactionManagerAutoConfiguration;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** {@code LOCAL} caches on two nodes that have a healthy Redis. */
@Slow
class LocalEvictionsTest extends FleetTest {

    /** No annotation of Stampede's evicts from the cache {@code names}. */
    static class Shop {
        private final Database database;

        Shop(Database database) {
            this.database = database;
        }

        @StampedeSafe(name = "names", ttl = "10m")
        public String name(long id) {
            return database.read(id);
        }

        @StampedeSafe(name = "tagged", ttl = "10m", tags = "'id:' + #id")
        public String tagged(long id) {
            return database.read(id);
        }

        @StampedeSafe(name = "alsoTagged", ttl = "10m", tags = "'id:' + #id")
        public String alsoTagged(long id) {
            return database.read(id);
        }

        @CacheEvict("names")
        public void rename(long id) {}
    }

    @EnableCaching
    static class SpringCaching {}

    private App shop() {
        return app(Mode.LEASE, Shop.class, Products.class, SpringCaching.class, ConcurrentMapCacheManager.class)
                .properties("stampede.defaults.mode=local");
    }

    private static String name(Node node, long id) {
        return node.bean(Shop.class).name(id);
    }

    private static TransactionTemplate transaction(Node node) {
        return new TransactionTemplate(node.bean(PlatformTransactionManager.class));
    }

    @ParameterizedTest
    @ValueSource(strings = {"lettuce", "jedis"})
    void everyKindOfEvictionReachesTheOtherNodeAndFencesItsLoads(String client) {
        List<Node> nodes = shop().autoConfigured(
                        DataSourceAutoConfiguration.class,
                        DataSourceTransactionManagerAutoConfiguration.class,
                        StampedeEndpointAutoConfiguration.class)
                .properties(
                        "spring.data.redis.client-type=" + client, "management.endpoints.web.exposure.include=stampede")
                .start(2);
        Node here = nodes.get(0);
        Node there = nodes.get(1);
        List<Consumer<Long>> evictions = List.of(
                id -> here.cache("names").evict(id),
                id -> here.cache("names").expire(id),
                id -> here.cache("names").put(id, "put"),
                id -> here.cache("names").clear(),
                id -> here.stampede().clearAll(),
                id -> here.bean(StampedeEndpoint.class).evict("names", id.toString(), null),
                id -> here.bean(StampedeEndpoint.class).evict("names", null, null),
                id -> here.bean(Shop.class).rename(id),
                id -> here.bean(CacheManager.class).getCache("names").evict(id),
                id -> transaction(here)
                        .executeWithoutResult(status -> here.cache("names").evict(id)));

        for (int i = 0; i < evictions.size(); i++) {
            long id = i;
            Consumer<Long> eviction = evictions.get(i);
            assertThat(name(there, id)).isEqualTo(id + ":v1");
            database.write(id);
            eviction.accept(id);
            Gate gate = database.holdNext();
            Caller<String> early = call(() -> name(there, id));
            gate.awaitArrival();

            database.write(id);
            eviction.accept(id);

            assertThat(name(there, id)).isEqualTo(id + ":v3");
            gate.open();
            assertThat(List.of(early.get(), name(there, id))).containsExactly(id + ":v2", id + ":v3");
            assertThat(database.loads()).isEqualTo(3 * (i + 1));
        }
        assertThat(sharedRedis().cli("KEYS", prefix + ":{0}:[egu]:*")).isBlank();
    }

    @Test
    void aPutStoresHereUnlessAnotherNodeHasEvictedSinceItsTransactionBegan() {
        List<Node> nodes = shop().autoConfigured(
                        DataSourceAutoConfiguration.class, DataSourceTransactionManagerAutoConfiguration.class)
                .start(2);
        Node here = nodes.get(0);

        transaction(here).executeWithoutResult(status -> {
            here.cache("names").put(1, "put");
            here.cache("names").put(2, "put");
            call(() -> {
                        nodes.get(1).cache("names").evict(2);
                        return true;
                    })
                    .get();
        });

        assertThat(List.of(name(here, 1), name(here, 2), name(nodes.get(1), 1))).containsExactly("put", "2:v1", "1:v1");
    }

    @Test
    void aTenantOrATagEvictsOnlyItsOwnEntries() {
        List<Node> nodes = shop().with(Tenant.class).start(2);
        Shop there = nodes.get(1).bean(Shop.class);
        Runnable readAll = () -> List.of("a", "b")
                .forEach(tenant -> Tenant.as(tenant, () -> there.name(1) + there.tagged(2) + there.tagged(3)));
        readAll.run();

        Tenant.run("a", () -> nodes.get(0).cache("names").clear());
        readAll.run();
        assertThat(database.loads()).isEqualTo(6 + 1);

        Tenant.run("b", () -> nodes.get(0).stampede().evictTag("id:2"));
        readAll.run();
        assertThat(database.loads()).isEqualTo(6 + 1 + 1);
    }

    @Test
    void aCacheThatOptsOutNeitherSendsNorHears() {
        Node hearing = shop().start();
        Node apart = shop().properties(
                        "stampede.caches.products.fleet-evictions=false",
                        "stampede.caches.tagged.fleet-evictions=false")
                .start();
        hearing.bean(Products.class).find(1);
        apart.bean(Products.class).find(2);
        apart.bean(Shop.class).tagged(3);
        apart.bean(Shop.class).alsoTagged(3);

        apart.bean(Products.class).update(1);
        hearing.bean(Products.class).update(2);
        hearing.stampede().evictTag("id:3");

        assertThat(hearing.bean(Products.class).find(1)).isEqualTo("1:v1");
        assertThat(apart.bean(Products.class).find(2)).isEqualTo("2:v1");
        apart.bean(Shop.class).tagged(3);
        assertThat(database.loads()).isEqualTo(4);
        apart.bean(Shop.class).alsoTagged(3);
        assertThat(database.loads()).isEqualTo(5);
    }

    @Test
    void valuesThatArePutWhileTheApplicationStartsAreKept() {
        Node node = shop().startAtOnce();

        node.cache("products").put(1, "put");

        assertThat(node.bean(Products.class).find(1)).isEqualTo("put");
    }

    @Test
    void severalConnectionFactoriesStopStartUpWithTheOptOut() {
        App app = app(Mode.LOCAL, Products.class)
                .prepared(context -> List.of("one", "two")
                        .forEach(name ->
                                context.getBeanFactory().registerSingleton(name, new LettuceConnectionFactory())));

        assertThatThrownBy(app::start)
                .hasMessageContainingAll("@Primary", "stampede.caches.products.fleet-evictions=false");
        assertThat(app.properties("stampede.defaults.fleet-evictions=false")
                        .start()
                        .redis())
                .isNull();
    }

    /** The commit is held up at its first put, when it has already found that its second is not outdated. */
    @Test
    void aCommitsPutDoesNotUndoALaterEviction() {
        Node node = shop().start();
        name(node, 3);
        TypedCache names = node.engine("names").typedCaches().get(0);
        Gate gate = new Gate();
        Store.PreparedValue slow = new Store.PreparedValue() {
            @Override
            public String refusal() {
                return null;
            }

            @Override
            public Object content() {
                gate.pass();
                return "slow";
            }
        };
        List<String> groups = names.cache().ownGroup();
        Change.Put second = (Change.Put) names.put(new Address(2L, groups), "older", System.nanoTime());
        Change first = new Change.Put("names", names.store(), new Address(1L, groups), slow, second.lifetime(), null);
        Backend backend = names.cache().backend();

        Caller<?> commit = call(() -> backend.apply(List.of(first, second)));
        gate.awaitArrival();
        Thread eviction = new Thread(() -> backend.apply(List.of(new Change.Evict("names", 2L))));
        eviction.start();
        await().until(() -> !eviction.isAlive() || eviction.getState() == Thread.State.BLOCKED);
        gate.open();
        commit.get();
        await().until(() -> !eviction.isAlive());

        assertThat(name(node, 2)).isEqualTo("2:v1");
    }
}
