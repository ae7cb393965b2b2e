package io.stampede.promises;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.awaitility.Awaitility.await;

import io.stampede.Mode;
import io.stampede.StampedeCache;
import io.stampede.StampedeEvict;
import io.stampede.StampedeSafe;
import io.stampede.core.store.Count;
import io.stampede.fixture.Database;
import io.stampede.fixture.EveryMode;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Gate;
import io.stampede.fixture.Node;
import io.stampede.fixture.Products;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

class EvictedTest extends FleetTest {

    @EveryMode
    void anEvictionReachesEveryNodesCopy(Mode mode) {
        List<Node> nodes = pair(app(mode, Products.class));
        Products here = nodes.get(0).bean(Products.class);
        Products there = nodes.get(1).bean(Products.class);

        for (int version = 1; version <= 50; version++) {
            assertThat(List.of(here.find(1), there.find(1), there.find(1))).containsOnly("1:v" + version);
            here.update(1);
        }
        assertThat(database.loads()).isEqualTo(50);
    }

    @EveryMode
    void aLoadThatRacesAnyKindOfEvictionIsNeitherStoredNorJoined(Mode mode) {
        List<Node> nodes = pair(app(mode, Products.class));
        Products products = nodes.get(0).bean(Products.class);
        StampedeCache elsewhere = nodes.get(1).cache("products");
        List<Consumer<Long>> evictions = List.of(
                elsewhere::evict,
                elsewhere::expire,
                id -> elsewhere.clear(),
                id -> nodes.get(1).stampede().clearAll());

        for (int i = 0; i < evictions.size(); i++) {
            long id = i;
            Gate gate = database.holdNext();
            var early = call(() -> products.find(id));
            gate.awaitArrival();
            var joiner = call(() -> products.find(id)).awaitWaiting();
            database.write(id);
            evictions.get(i).accept(id);

            assertThat(products.find(id)).isEqualTo(id + ":v2");
            gate.open();
            assertThat(List.of(early.get(), joiner.get())).allMatch(row -> row.startsWith(id + ":"));
            assertThat(nodes.get(1).bean(Products.class).find(id)).isEqualTo(id + ":v2");
        }
        assertThat(database.loads()).isEqualTo(2 * evictions.size());
        assertThat(nodes.get(0).count("products", Count.FENCED_WRITE)).isEqualTo(evictions.size());
    }

    @EveryMode
    void aPutFencesARunningLoad(Mode mode) {
        List<Node> nodes = pair(app(mode, Products.class));
        Products products = nodes.get(0).bean(Products.class);
        Gate gate = database.holdNext();
        var early = call(() -> products.find(1));
        gate.awaitArrival();

        nodes.get(1).cache("products").put(1, "put");
        gate.open();

        assertThat(early.get()).isEqualTo("1:v1");
        assertThat(products.find(1)).isEqualTo("put");
    }

    @EveryMode
    void evictionsNeverPutMoreThanTwoLoadsOfAKeyOnTheUpstream(Mode mode) {
        Products products = app(mode, Products.class).start().bean(Products.class);
        Gate gate = database.holdAll();
        for (int running = 1; running <= 2; running++) {
            int expected = running;
            call(() -> products.find(1));
            await().until(() -> database.running() == expected);
            products.update(1);
        }

        var late = callers(10, i -> products.find(1));
        late.forEach(Caller::awaitWaiting);
        gate.open();

        assertThat(results(late)).containsOnly("1:v3");
        assertThat(database.loads()).isEqualTo(3);
        assertThat(database.peak()).isEqualTo(2);
    }

    @EveryMode
    void anEntryStoredRightAfterAClearSurvives(Mode mode) {
        List<Node> nodes = pair(app(mode, Products.class));
        nodes.get(0).bean(Products.class).find(1);

        nodes.get(0).cache("products").clear();
        nodes.get(0).cache("products").put(2, "kept");

        assertThat(nodes.get(1).cache("products").contains(1)).isFalse();
        assertThat(nodes.get(1).bean(Products.class).find(2)).isEqualTo("kept");
    }

    @EveryMode
    void anEvictedValueIsNotServedFromAStaleWindowButAnExpiredOneIs(Mode mode) {
        Node node = app(mode, Products.class)
                .properties("stampede.defaults.stale-if-error=1h")
                .start();
        Products products = node.bean(Products.class);
        products.find(1);
        products.find(2);
        database.failsWith(IllegalStateException::new);

        node.cache("products").evict(1);
        node.cache("products").expire(2);

        assertThatIllegalStateException().isThrownBy(() -> products.find(1));
        assertThat(products.find(2)).isEqualTo("2:v1");
        assertThat(node.count("products", Count.STALE_HIT)).isOne();
    }

    @EveryMode
    void anEvictionReachesEveryMethodOfTheName(Mode mode) {
        Shop shop = app(mode, Shop.class).start().bean(Shop.class);
        assertThat(shop.name(1)).isEqualTo("1:v1");
        assertThat(shop.maybeName(1)).contains("1:v1");
        assertThat(shop.names(1)).containsExactly("1:v1");
        assertThat(database.loads()).as("one load for each value type").isEqualTo(2);

        shop.rename(new Item(1));

        assertThat(shop.maybeName(1)).contains("1:v2");
        assertThat(shop.names(1)).containsExactly("1:v2");
    }

    @EveryMode
    void evictionsFollowTheirConditionsAndAlsoAnException(Mode mode) {
        Node node = app(mode, Shop.class).start();
        Shop shop = node.bean(Shop.class);
        StampedeCache cache = node.cache("shop");
        List.of(1, 2, 3, 4).forEach(shop::name);

        assertThatIllegalStateException().isThrownBy(() -> shop.fail(4));
        assertThat(cache.contains(4)).isFalse();
        shop.move(2, 3, false);
        assertThat(List.of(cache.contains(1), cache.contains(2), cache.contains(3)))
                .containsExactly(true, false, true);

        shop.move(2, 3, true);
        assertThat(cache.contains(3)).isFalse();
        shop.reset();
        assertThat(cache.contains(1)).isFalse();
    }

    @EveryMode
    void aPutOfTheWrongTypeIsRefusedAndEvicts(Mode mode) {
        Node node = app(mode, Products.class).start();
        node.bean(Products.class).find(1);

        assertThatIllegalArgumentException()
                .isThrownBy(() -> node.cache("products").put(1, 5))
                .withMessageContainingAll("java.lang.String", "java.lang.Integer");
        assertThat(node.cache("products").get(1, () -> 5)).isEqualTo(5);

        assertThat(node.bean(Products.class).find(1)).isEqualTo("1:v1");
        assertThat(database.loads()).isEqualTo(2);
    }

    record Item(long id) {}

    static class Shop {
        private final Database database;

        Shop(Database database) {
            this.database = database;
        }

        @StampedeSafe(name = "shop", ttl = "1m")
        String name(long id) {
            return database.read(id);
        }

        @StampedeSafe(name = "shop", ttl = "60s")
        Optional<String> maybeName(long id) {
            return Optional.of(database.read(id));
        }

        @StampedeSafe(name = "shop", ttl = "PT1M")
        List<String> names(int id) {
            return List.of(database.read((long) id));
        }

        @StampedeEvict(name = "shop", key = "#item.id")
        void rename(Item item) {
            database.write(item.id());
        }

        @StampedeEvict(name = "shop")
        void fail(int id) {
            throw new IllegalStateException("no " + id);
        }

        @StampedeEvict(name = "shop", key = "#from")
        @StampedeEvict(name = "shop", key = "#to", condition = "#result")
        boolean move(long from, long to, boolean moved) {
            return moved;
        }

        @StampedeEvict(name = "shop", allEntries = true)
        void reset() {}
    }
}
