package io.stampede.faults;

import static io.stampede.faults.Logs.BACK;
import static io.stampede.faults.Logs.OUT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.stampede.UpstreamBusyException;
import io.stampede.core.store.Backend.ConnectionState;
import io.stampede.fixture.Gate;
import io.stampede.fixture.Node;
import io.stampede.testing.RedisProxy;
import io.stampede.testing.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Up: Redis down, frozen or absent at start-up fails no call. Loads fall back to once per node. */
class UpTest extends FaultTest {

    enum Outage {
        KILLED,
        FROZEN,
        OUT_OF_MEMORY,
        READ_ONLY,
        LOADING
    }

    private final RedisServer redis =
            ownRedis("enable-debug-command yes", "loading-process-events-interval-bytes 1024");

    @ParameterizedTest
    @CsvSource({
        "KILLED, lettuce",
        "KILLED, jedis",
        "FROZEN, lettuce",
        "FROZEN, jedis",
        "OUT_OF_MEMORY, lettuce",
        "READ_ONLY, lettuce",
        "LOADING, jedis"
    })
    void anOutageUnderLoadFailsNoCall(Outage outage, String client) {
        List<Node> nodes = products(redis.properties())
                .properties(IMPATIENT, client(client))
                .start(2);
        nodes.forEach(node -> find(node, 1));
        Logs logs = closing(new Logs());

        try (Traffic ignored = new Traffic(nodes, 2)) {
            Runnable end = begin(outage);
            awaitState(ConnectionState.DOWN, nodes);

            assertThat(results(callers(20, i -> find(nodes.get(i % 2), 2)))).containsOnly("2:v1");
            assertThat(loadsOf(2)).isEqualTo(2);
            update(nodes.get(0), 1);
            assertThat(find(nodes.get(0), 1)).isEqualTo("1:v2");
            assertThat(logs.lines()).containsExactly(OUT, OUT);

            end.run();
            await("sharing resumes")
                    .atMost(Duration.ofSeconds(5))
                    .until(() -> nodes.stream().allMatch(node -> node.redis().state() == ConnectionState.UP));
        }

        assertThat(find(nodes.get(1), 1)).isEqualTo("1:v2");
        assertSharing(nodes);
        assertThat(logs.lines()).containsExactly(OUT, OUT, BACK, BACK);
    }

    /** Returns what ends it. */
    private Runnable begin(Outage outage) {
        return switch (outage) {
            case KILLED -> {
                redis.kill();
                yield redis::restart;
            }
            case FROZEN -> {
                redis.freeze();
                yield redis::thaw;
            }
            case OUT_OF_MEMORY -> {
                redis.cli("CONFIG", "SET", "maxmemory", "1");
                yield () -> redis.cli("CONFIG", "SET", "maxmemory", "0");
            }
            case READ_ONLY -> {
                redis.cli(
                        "REPLICAOF",
                        "127.0.0.1",
                        "" + ownRedis("repl-diskless-sync-delay 600").port());
                yield () -> redis.cli("REPLICAOF", "NO", "ONE");
            }
            case LOADING -> {
                redis.cli("CONFIG", "SET", "key-load-delay", "2000", "rdbcompression", "no");
                redis.cli("DEBUG", "POPULATE", "1200", "filler", "1024");
                Caller<String> reload = call(() -> redis.cli("DEBUG", "RELOAD"));
                await("Redis is loading").until(() -> redis.cli("PING").contains("LOADING"));
                yield reload::get;
            }
        };
    }

    @ParameterizedTest
    @CsvSource({"KILLED, lettuce", "KILLED, jedis", "FROZEN, lettuce"})
    void aNodeStartsWithoutRedisAndJoinsLater(Outage outage, String client) {
        Runnable end = begin(outage);
        Logs logs = closing(new Logs());
        Node early = products(redis.properties()).properties(client(client)).start();

        assertThat(results(callers(10, i -> find(early, 1)))).containsOnly("1:v1");
        assertThat(database.loads()).isOne();

        end.run();
        Node late = products(redis.properties()).start();
        awaitState(ConnectionState.UP, List.of(early));
        assertSharing(List.of(early, late));
        assertThat(logs.lines()).containsExactly(Logs.STARTED, OUT, Logs.STARTED, BACK);
    }

    @Test
    void flushesUnderLoadAreNoOutage() {
        List<Node> nodes = products(redis.properties()).start(2);
        Logs logs = closing(new Logs());

        try (Traffic ignored = new Traffic(nodes, 2)) {
            for (List<String> flush : List.of(List.of("SCRIPT", "FLUSH"), List.of("FLUSHALL"))) {
                redis.cli(flush.toArray(String[]::new));
                assertSharing(nodes);
            }
        }

        assertThat(logs.lines()).isEmpty();
    }

    @Test
    void evictionsAreReplayedButNotWrites() {
        RedisProxy network = closing(new RedisProxy(redis));
        Node cutOff = products(network.properties()).properties(IMPATIENT).start();
        Node other = products(redis.properties()).start();
        LongStream.of(1, 2, 3).forEach(id -> find(other, id));
        network.holdAll();

        update(cutOff, 1);
        cutOff.cache("products").put(2, "put while cut off");
        assertThat(find(cutOff, 2)).isEqualTo("put while cut off");
        assertThat(find(cutOff, 4)).isEqualTo("4:v1");
        update(other, 4);
        assertThat(cutOff.redis().awaitingReplay()).isEqualTo(2);
        network.mend();
        awaitState(ConnectionState.UP, List.of(cutOff));

        for (Node node : List.of(other, cutOff)) {
            assertThat(LongStream.of(1, 2, 3, 4).mapToObj(id -> find(node, id)))
                    .containsExactly("1:v2", "2:v1", "3:v1", "4:v2");
        }
        assertThat(loadsOf(3)).isOne();
        assertThat(cutOff.redis().awaitingReplay()).isZero();
    }

    @ParameterizedTest
    @CsvSource({"10000, 1", "50000, 2"})
    void pastTheBoundTheWholeCacheIsEvicted(int evictions, int loadsOfAnUntouchedKey) {
        Node node = products(redis.properties()).start();
        LongStream.of(0, 1, evictions).forEach(id -> find(node, id));
        Runnable end = begin(Outage.OUT_OF_MEMORY);
        awaitState(ConnectionState.DOWN, List.of(node));

        LongStream.rangeClosed(1, evictions).forEach(id -> update(node, id));
        assertThat(node.redis().awaitingReplay()).isBetween(1, 10_000);
        end.run();
        awaitState(ConnectionState.UP, List.of(node));

        assertThat(LongStream.of(0, 1, evictions).mapToObj(id -> find(node, id)))
                .containsExactly("0:v1", "1:v2", evictions + ":v2");
        assertThat(loadsOf(0)).isEqualTo(loadsOfAnUntouchedKey);
    }

    @Test
    void aLoadFromBeforeAnOutageIsNotTrustedInIt() {
        RedisProxy network = closing(new RedisProxy(redis));
        Node node = products(network.properties()).properties(NO_COPIES).start();
        Node other = products(redis.properties()).properties(NO_COPIES).start();
        Gate load = database.holdNext();
        Caller<String> before = call(() -> find(node, 1));
        load.awaitArrival();
        network.holdSubscriptions();
        update(other, 1);
        begin(Outage.OUT_OF_MEMORY);
        awaitState(ConnectionState.DOWN, List.of(node));

        Caller<String> during = call(() -> find(node, 1)).awaitWaiting();
        load.open();

        assertThat(before.get()).isEqualTo("1:v1");
        assertThat(during.get()).isEqualTo("1:v2");
        assertThat(database.peak()).isOne();
    }

    @Test
    void aLoadFromAnOutageIsNotTrustedAfterIt() {
        Runnable end = begin(Outage.OUT_OF_MEMORY);
        Node node = products(redis.properties()).start();
        Gate load = database.holdNext();
        Caller<String> during = call(() -> find(node, 1));
        load.awaitArrival();
        database.write(1L);
        end.run();
        awaitState(ConnectionState.UP, List.of(node));

        Caller<String> after = call(() -> find(node, 1)).awaitWaiting();
        load.open();

        assertThat(during.get()).isEqualTo("1:v1");
        assertThat(after.get()).isEqualTo("1:v2");
        assertThat(database.peak()).isOne();
    }

    @Test
    void onRedisFailureFailRunsNoLoadUntilRedisIsBack() {
        Node node = products(redis.properties())
                .properties("stampede.caches.products.on-redis-failure=fail")
                .start();
        Runnable end = begin(Outage.OUT_OF_MEMORY);

        assertThatThrownBy(() -> find(node, 1))
                .isInstanceOf(UpstreamBusyException.class)
                .hasMessageContaining("stampede.caches.products.on-redis-failure");
        assertThat(database.loads()).isZero();

        end.run();
        awaitState(ConnectionState.UP, List.of(node));
        assertThat(find(node, 1)).isEqualTo("1:v1");
    }
}
