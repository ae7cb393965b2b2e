package io.stampede.promises;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.Mode;
import io.stampede.StampedeSafe;
import io.stampede.core.store.Backend;
import io.stampede.core.store.Count;
import io.stampede.fixture.App;
import io.stampede.fixture.Database;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Gate;
import io.stampede.fixture.Node;
import io.stampede.testing.RedisProxy;
import io.stampede.testing.RedisServer;
import io.stampede.testing.Slow;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;

/** A value that Redis cannot hold is cached in the process of each node, and keeps the promises there. */
@Slow
class InProcessTest extends FleetTest {

    private static final int LARGE = 2000;

    /** Its size decides whether Redis can hold it. */
    record Page(String row, List<String> padding) {
        static Page of(String row, int size) {
            return new Page(row, new ArrayList<>(List.of("x".repeat(size))));
        }
    }

    static class Pages {
        @Autowired
        Database database;

        @StampedeSafe(name = "pages", key = "#id", tags = "'page:' + #id")
        Page find(int id, int size) {
            return Page.of(database.read(id), size);
        }
    }

    private App pages(Mode mode, String... properties) {
        return app(mode, Pages.class)
                .properties("stampede.defaults.ttl=10m", "stampede.redis.max-value-size=1KB")
                .properties(properties);
    }

    private static String read(Node node, int id) {
        return read(node, id, LARGE);
    }

    private static String read(Node node, int id, int size) {
        return node.bean(Pages.class).find(id, size).row();
    }

    private void assertOneLoadANode(List<Node> nodes, int id, String row) {
        int before = database.loads();
        for (int round = 0; round < 3; round++) {
            nodes.forEach(node -> assertThat(read(node, id)).isEqualTo(row));
        }
        assertThat(database.loads() - before).isEqualTo(nodes.size());
    }

    @ParameterizedTest
    @CsvSource({"LEASE,true", "XFETCH,false"})
    void itCostsOneLoadANodeAndEveryKindOfEvictionReachesIt(Mode mode, boolean nearCache) {
        List<Node> nodes =
                pages(mode, "stampede.defaults.near-cache=" + nearCache).start(2);
        Node evictor = nodes.get(0);
        List<IntConsumer> evictions = List.of(
                id -> evictor.cache("pages").evict(id),
                id -> evictor.cache("pages").expire(id),
                id -> evictor.cache("pages").clear(),
                id -> evictor.stampede().evictTag("page:" + id));
        for (int id = 0; id < evictions.size(); id++) {
            assertOneLoadANode(nodes, id, id + ":v1");
            database.write(id);
            evictions.get(id).accept(id);
            assertOneLoadANode(nodes, id, id + ":v2");
        }

        evictor.bean(Pages.class).find(3, LARGE).padding().clear();
        assertThat(evictor.bean(Pages.class).find(3, LARGE).padding()).hasSize(1);

        evictor.cache("pages").put(3, Page.of("put", LARGE));
        assertThat(read(evictor, 3)).isEqualTo("put");
        assertOneLoadANode(List.of(nodes.get(1)), 3, "3:v2");
        assertThat(read(evictor, 3)).isEqualTo("put");

        Gate gate = database.holdNext();
        var slow = call(() -> read(nodes.get(1), 9));
        gate.awaitArrival();
        database.write(9);
        evictor.cache("pages").evict(9);
        gate.open();
        assertThat(slow.get()).isEqualTo("9:v1");
        assertOneLoadANode(nodes, 9, "9:v2");
        assertThat(nodes.get(1).count("pages", Count.FENCED_WRITE)).isOne();
    }

    @Test
    void anExpiredValueServesInItsStaleWindowOnlyOnTheNodeThatExpiredIt() {
        List<Node> nodes =
                pages(Mode.LEASE, "stampede.defaults.stale-if-error=1m").start(2);
        assertOneLoadANode(nodes, 1, "1:v1");
        database.write(1);
        database.failsWith(IllegalStateException::new);
        nodes.get(0).cache("pages").expire(1);

        assertThat(read(nodes.get(0), 1)).isEqualTo("1:v1");
        assertThat(nodes.get(0).count("pages", Count.STALE_HIT)).isOne();
        assertThat(call(() -> read(nodes.get(1), 1)).failure()).isInstanceOf(IllegalStateException.class);
        database.failsWith(null);
        nodes.forEach(node -> await().until(() -> read(node, 1).equals("1:v2")));
    }

    @Test
    void theNewerOfAValueInRedisAndOneInTheProcessWins() {
        List<Node> nodes = pages(
                        Mode.LEASE, "stampede.defaults.near-cache=false", "stampede.defaults.stale-if-error=1m")
                .start(2);
        Node first = nodes.get(0);
        Node second = nodes.get(1);
        assertThat(read(first, 1, 1)).isEqualTo("1:v1");
        database.write(1);
        first.cache("pages").expire(1);
        assertOneLoadANode(List.of(first), 1, "1:v2");

        database.write(1);
        assertThat(read(second, 1, 1)).isEqualTo("1:v3");
        assertThat(read(first, 1)).isEqualTo("1:v3");
        assertThat(database.loads()).isEqualTo(3);
    }

    @Test
    void aNodeThatCannotUseTheValueInRedisDoesNotFightWithOneThatCan() {
        App app = pages(Mode.LEASE, "stampede.defaults.near-cache=false");
        Node strict = app.start();
        Node lenient = app.properties("stampede.redis.max-value-size=1MB").start();

        assertOneLoadANode(List.of(strict, lenient), 1, "1:v1");
        assertOneLoadANode(List.of(lenient, strict), 2, "2:v1");
    }

    @Test
    void nodesLoadSideBySideOnceTheFirstLoadHasShownThatRedisGetsNothing() {
        List<Node> nodes = pages(Mode.LEASE, "stampede.defaults.ttl=1500ms", "stampede.defaults.jitter=0")
                .start(3);
        for (int eviction = 0; eviction < 2; eviction++) {
            nodes.get(0).cache("pages").evict(1);
            Gate first = database.holdNext();
            Gate rest = database.holdAll();
            var leader = call(() -> read(nodes.get(0), 1));
            first.awaitArrival();
            var waiters = callers(10, i -> read(nodes.get(1 + i % 2), 1));
            waiters.forEach(Caller::awaitWaiting);
            assertThat(database.running()).isOne();

            first.open();
            leader.get();
            await().until(() -> database.running() == 2);
            rest.open();
            assertThat(results(waiters)).containsOnly("1:v1");
        }
        assertThat(database.loads()).isEqualTo(6);

        database.write(1);
        Database.pause(Duration.ofMillis(1550));
        Gate all = database.holdAll();
        var late = callers(12, i -> read(nodes.get(i % 3), 1));
        await().until(() -> database.running() == 3);
        all.open();
        assertThat(results(late)).containsOnly("1:v2");
        assertThat(database.loads()).isEqualTo(9);
    }

    @Test
    void afterAFailedLoadTheNodesTakeTurnsAgain() {
        List<Node> nodes = pages(Mode.LEASE).start(3);
        read(nodes.get(0), 1);
        database.failsWith(IllegalStateException::new);
        assertThat(call(() -> read(nodes.get(1), 1)).failure()).isInstanceOf(IllegalStateException.class);
        database.failsWith(null);

        Gate gate = database.holdNext();
        var leader = call(() -> read(nodes.get(1), 1));
        gate.awaitArrival();
        var waiter = call(() -> read(nodes.get(2), 1)).awaitWaiting();
        assertThat(database.loads()).isEqualTo(3);
        gate.open();
        assertThat(List.of(leader.get(), waiter.get())).containsOnly("1:v1");
    }

    /** No eviction waits for a node without near copies, so its own read must find out that it is behind. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aNodeThatMissesAnEvictionServesNoOldValueAndKeepsTheOthersIfTheLogIsWhole(boolean logIsWhole) {
        RedisServer redis = closing(RedisServer.start());
        RedisProxy network = closing(new RedisProxy(redis));
        Node evictor = onOwnRedis(redis.properties()).start();
        Node holder = onOwnRedis(network.properties())
                .properties("stampede.defaults.near-cache=false")
                .start();
        assertOneLoadANode(List.of(holder), 1, "1:v1");
        assertOneLoadANode(List.of(holder), 2, "2:v1");

        network.holdSubscriptions();
        if (!logIsWhole) {
            redis.cli(
                    "HINCRBY", prefix + ":{0}:nodes", "seq", "1"); // as an eviction that is too large for the log does
        }
        database.write(1);
        evictor.cache("pages").evict(1);

        assertThat(List.of(read(holder, 1), read(holder, 2))).containsExactly("1:v2", "2:v1");
        assertThat(database.loads()).isEqualTo(logIsWhole ? 3 : 4);
        network.mend();
    }

    @Test
    void ofTwoPutsAtOnceOnlyOneCanStay() {
        List<Node> nodes = pages(Mode.LEASE).start(2);
        for (int id = 0; id < 100; id++) {
            int key = id;
            results(callers(2, i -> {
                nodes.get(i).cache("pages").put(key, Page.of("put", LARGE));
                return true;
            }));

            assertThat(nodes.stream().map(node -> read(node, key))).contains(id + ":v1");
        }
    }

    private App onOwnRedis(String... connection) {
        return app(Pages.class)
                .onRedis(connection)
                .properties("stampede.defaults.mode=LEASE", "stampede.defaults.ttl=10m")
                .properties("stampede.redis.max-value-size=1KB", "stampede.redis.timeout=3s");
    }

    @Test
    void itCostsOneLoadANodeWithoutASubscriptionAndInAnOutage() {
        RedisServer redis = closing(RedisServer.start());
        redis.cli("ACL", "SETUSER", "default", "resetchannels");
        App app = app(Pages.class)
                .onRedis(redis.properties())
                .properties("stampede.defaults.mode=LEASE", "stampede.defaults.ttl=10m")
                .properties("stampede.redis.max-value-size=1KB", "stampede.redis.timeout=1s");
        List<Node> nodes = List.of(app.startAtOnce(), app.startAtOnce());
        nodes.forEach(node -> await().until(() -> node.redis().state() == Backend.ConnectionState.UP));

        assertOneLoadANode(nodes, 1, "1:v1");
        assertOneLoadANode(nodes, 2, "2:v1");
        database.write(1);
        nodes.get(0).cache("pages").evict(1);
        assertOneLoadANode(nodes, 1, "1:v2");
        assertThat(read(nodes.get(1), 2)).isEqualTo("2:v1");
        assertThat(database.loads()).isEqualTo(6);
        assertThat(nodes.get(1).redis().servesNearCopies()).isFalse();

        redis.kill();
        nodes.forEach(node -> await().until(() -> node.redis().state() == Backend.ConnectionState.DOWN));
        assertOneLoadANode(nodes, 3, "3:v1");
    }
}
