package io.stampede.promises;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.Mode;
import io.stampede.StampedeSafe;
import io.stampede.core.concurrent.Time;
import io.stampede.fixture.App;
import io.stampede.fixture.Database;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Gate;
import io.stampede.fixture.ManualTime;
import io.stampede.fixture.Node;
import io.stampede.fixture.Products;
import io.stampede.redis.protocol.KeyLayout;
import io.stampede.testing.Slow;
import java.time.Duration;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.http.HttpStatus;
import org.springframework.web.server.ResponseStatusException;

/** A replica that lags is played by a database that takes a write only after the eviction, and the next load. */
class ReplicaLagTest extends FleetTest {

    private static final Duration LAG = Duration.ofMillis(800);

    static class Shop {
        private final Database database;

        Shop(Database database) {
            this.database = database;
        }

        @StampedeSafe(name = "offers", ttl = "10m", tags = "'offer:' + #id")
        public String offer(long id) {
            return database.read(id);
        }

        @StampedeSafe(name = "stock", ttl = "10m")
        public String stock(long id) {
            return database.read(id);
        }
    }

    private final ManualTime time = new ManualTime();

    private App fleet(Mode mode) {
        return app(Mode.LEASE, Products.class, Shop.class)
                .properties("stampede.defaults.mode=" + mode, "stampede.defaults.replica-lag=" + LAG);
    }

    private Node alone(String... properties) {
        return app(Mode.LOCAL, Products.class)
                .bean(Time.class, time)
                .properties(properties)
                .start();
    }

    private static String find(Node node, long id) {
        return node.bean(Products.class).find(id);
    }

    private static List<String> readAll(Node node) {
        return List.of(
                find(node, 1),
                node.bean(Shop.class).offer(2),
                node.bean(Shop.class).stock(3));
    }

    @Slow
    @ParameterizedTest
    @CsvSource({"LOCAL, true", "XFETCH, true", "LEASE, true", "LEASE, false"})
    void whatWasLoadedSoonAfterAnEvictionIsLoadedOnceMore(Mode mode, boolean nearCache) {
        List<Node> nodes = fleet(mode)
                .properties(
                        mode == Mode.LOCAL ? new String[0] : new String[] {"stampede.defaults.near-cache=" + nearCache})
                .start(2);
        Node evictor = nodes.get(0);
        Node other = nodes.get(1);
        int loadsOfAll = mode == Mode.LOCAL ? 6 : 3;
        readAll(other);
        evictor.cache("products").evict(1L);
        evictor.stampede().evictTag("offer:2");
        evictor.cache("stock").clear();

        assertThat(readAll(other)).isEqualTo(readAll(evictor)).containsExactly("1:v1", "2:v1", "3:v1");
        LongStream.of(1, 2, 3).forEach(database::write);
        assertThat(database.loads()).isEqualTo(3 + loadsOfAll);

        for (int round = 0; round < 2; round++) {
            Database.pause(LAG.plusMillis(20));
            assertThat(readAll(evictor)).isEqualTo(readAll(other)).containsExactly("1:v2", "2:v2", "3:v2");
            assertThat(database.loads()).isEqualTo(3 + 2 * loadsOfAll);
        }
    }

    @Slow
    @Test
    void aNodeThatStartsAfterTheEvictionLearnsOfItFromRedis() {
        App app = fleet(Mode.LEASE).properties("stampede.defaults.replica-lag=2s");
        app.start().cache("products").evict(1L);
        Node late = app.start();
        find(late, 1);
        database.write(1L);

        Database.pause(Duration.ofSeconds(2));

        assertThat(find(late, 1)).isEqualTo("1:v2");
    }

    @Slow
    @ParameterizedTest
    @ValueSource(strings = {"LOCAL", "LEASE"})
    void aKeyThatSharesOnlyItsBucketWithAnEvictedKeyIsNotLoadedAgain(Mode mode) {
        KeyLayout layout = new KeyLayout(prefix, false);
        int bucket = layout.entry("products", 1L).bucket();
        long neighbour = mode == Mode.LOCAL
                ? 1 + 4096
                : LongStream.iterate(2, id -> id + 1)
                        .filter(id -> layout.entry("products", id).bucket() == bucket)
                        .findFirst()
                        .orElseThrow();
        List<Node> nodes = fleet(mode).start(2);
        nodes.get(0).cache("products").evict(1L);
        find(nodes.get(1), neighbour);

        Database.pause(LAG.plusMillis(20));
        find(nodes.get(1), neighbour);

        assertThat(database.loads()).isOne();
    }

    @ParameterizedTest
    @CsvSource({"1900, 1:v2", "2100, 1:v1"})
    void theLagIsTwoSecondsByDefault(long loadedAfterMillis, String later) {
        Node node = alone();
        node.cache("products").evict(1L);
        time.advance(Duration.ofMillis(loadedAfterMillis));
        find(node, 1);
        database.write(1L);

        time.advance(Duration.ofMillis(90));
        assertThat(find(node, 1)).isEqualTo("1:v1");
        time.advance(Duration.ofMillis(20));
        assertThat(find(node, 1)).isEqualTo(later);
    }

    @Test
    void aReadThatCannotLoadFindsNothingUntilTheValueHasBeenLoadedOnceMore() {
        Node node = alone();
        node.cache("products").evict(1L);
        find(node, 1);
        database.write(1L);
        assertThat(node.cache("products").getIfPresent(1L)).isNotNull();

        time.advance(Duration.ofSeconds(3));

        assertThat(node.cache("products").getIfPresent(1L)).isNull();
        find(node, 1);
        assertThat(node.cache("products").getIfPresent(1L).get()).isEqualTo("1:v2");
    }

    @Test
    void aLoadDoesNotBuildOnAValueThatIsBeingLoadedOnceMore() {
        Node node = alone("stampede.caches.pages.programmatic=true", "stampede.caches.pages.ttl=10m");
        node.cache("products").evict(1L);
        find(node, 1);
        database.write(1L);
        time.advance(Duration.ofSeconds(3));
        Gate reload = database.holdNext();
        Caller<String> chosen = call(() -> find(node, 1));
        reload.awaitArrival();

        Caller<String> outer = call(() -> node.cache("pages").get(1, () -> find(node, 1)));
        await().until(() -> outer.isDone() || outer.isWaiting());
        reload.open();

        assertThat(List.of(chosen.get(), outer.get())).containsOnly("1:v2");
    }

    @Test
    void aCallerWhoseCredentialsTheReloadRefusesGetsTheFreshValue() {
        Node node = alone();
        node.cache("products").evict(1L);
        find(node, 1);
        database.write(1L);
        time.advance(Duration.ofSeconds(3));

        database.failsWith(() -> new ResponseStatusException(HttpStatus.UNAUTHORIZED));
        assertThat(find(node, 1)).isEqualTo("1:v1");
        database.failsWith(null);
        assertThat(find(node, 1)).isEqualTo("1:v2");
    }

    @Test
    void zeroTurnsItOff() {
        Node node = alone("stampede.caches.products.replica-lag=0s");
        node.cache("products").evict(1L);
        find(node, 1);

        time.advance(Duration.ofMinutes(1));
        find(node, 1);

        assertThat(database.loads()).isOne();
    }

    @Test
    void aValueThatWasPutIsNotLoadedAgain() {
        Node node = alone();
        node.cache("products").evict(1L);
        node.cache("products").put(1L, "put");

        time.advance(Duration.ofSeconds(3));

        assertThat(find(node, 1)).isEqualTo("put");
    }

    @Test
    void theValueIsServedWhileNoPermitIsSpareAndWhileItIsLoadedAgain() {
        Node node = alone("stampede.defaults.upstream=db", "stampede.upstreams.db.concurrency=1");
        node.cache("products").evict(1L);
        find(node, 1);
        database.write(1L);
        time.advance(Duration.ofSeconds(3));

        Gate otherKey = database.holdNext();
        Caller<String> holder = call(() -> find(node, 2));
        otherKey.awaitArrival();
        assertThat(find(node, 1)).isEqualTo("1:v1");
        otherKey.open();
        holder.get();

        time.advance(Duration.ofSeconds(1));
        Gate reload = database.holdNext();
        Caller<String> chosen = call(() -> find(node, 1));
        reload.awaitArrival();
        assertThat(find(node, 1)).isEqualTo("1:v1");
        reload.open();
        assertThat(chosen.get()).isEqualTo("1:v2");
        assertThat(database.loads()).isEqualTo(3);
    }
}
