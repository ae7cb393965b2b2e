package io.stampede.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.StampedeSafe;
import io.stampede.core.store.Backend.ConnectionState;
import io.stampede.fixture.Database;
import io.stampede.fixture.Gate;
import io.stampede.fixture.Node;
import io.stampede.testing.RedisProxy;
import io.stampede.testing.RedisServer;
import io.stampede.testing.Slowest;
import java.time.Duration;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A command that is slow or lost concerns only its caller, for as long as the heartbeats are answered. */
@Slowest
class SlowCommandTest extends FaultTest {

    private static final String ONE_SECOND = "stampede.redis.timeout=1s";

    private final RedisServer redis = ownRedis();
    private final RedisProxy network = closing(new RedisProxy(redis));

    @Test
    void callersWhoseReadIsLostShareOneLoadThatEvictionsStillReach() {
        Node node = products(network.properties()).properties(ONE_SECOND).start();
        Node other = products(redis.properties()).start();
        awaitCopies(List.of(node, other));
        network.holdConnectionThatSends(entry(1));
        Gate load = database.holdNext();

        List<Caller<String>> callers = callers(20, i -> find(node, 1));
        await("all but one wait for the load")
                .until(() -> callers.stream().filter(Caller::isWaiting).count() == 19);
        assertThat(node.redis().state()).isEqualTo(ConnectionState.UP);
        load.open();

        assertThat(results(callers)).containsOnly("1:v1");
        assertThat(find(node, 1)).isEqualTo("1:v1");
        assertThat(database.loads()).isOne();
        update(other, 1);
        assertThat(find(node, 1)).isEqualTo("1:v2");

        find(other, 2);
        await("the silent connection is replaced").until(() -> {
            update(other, 2);
            find(other, 2);
            int before = database.loads();
            find(node, 2);
            return database.loads() == before;
        });
        assertThat(node.redis().outages()).isZero();
    }

    @Test
    void aLoadAfterALostReadIsNeitherJoinedNorKeptOnceItIsEvicted() {
        Node node = products(network.properties()).properties(ONE_SECOND).start();
        Node other = products(redis.properties()).start();
        awaitCopies(List.of(node, other));
        network.holdConnectionThatSends(entry(1));
        Gate load = database.holdNext();
        Caller<String> before = call(() -> find(node, 1));
        load.awaitArrival();

        update(other, 1);
        Caller<String> after = call(() -> find(node, 1)).awaitWaiting();
        load.open();

        assertThat(before.get()).isEqualTo("1:v1");
        assertThat(after.get()).isEqualTo("1:v2");
        assertThat(find(node, 1)).isEqualTo("1:v2");
        assertThat(database.peak()).isOne();
    }

    @Test
    void aLostEvictionIsReplayedBeforeItsKeyIsReadAgain() {
        Node node =
                products(network.properties()).properties(ONE_SECOND, NO_COPIES).start();
        Node other = products(redis.properties()).properties(NO_COPIES).start();
        find(other, 1);
        network.holdConnectionThatSends(entry(1));

        update(node, 1);

        await("the eviction is replayed").until(() -> {
            assertThat(find(node, 1)).isEqualTo("1:v2");
            return node.redis().state() == ConnectionState.UP;
        });
        assertThat(find(other, 1)).isEqualTo("1:v2");
        assertThat(node.redis().outages()).isZero();
    }

    /** Forty callers at once put far more than a timeout's worth of bytes in the queue. */
    @ParameterizedTest
    @ValueSource(strings = {"lettuce", "jedis"})
    void largeValuesAreNoOutage(String client) {
        Node node = app(Documents.class)
                .onRedis(redis.properties())
                .properties(NO_COPIES, "stampede.redis.timeout=250ms", client(client))
                .start();
        Documents documents = node.bean(Documents.class);
        LongStream.range(0, 40).forEach(documents::find);
        long began = System.nanoTime();

        results(callers(40, i -> {
            for (int read = 0; read < 10; read++) {
                assertThat(documents.find(i).length()).isGreaterThan(Documents.SIZE);
            }
            return true;
        }));

        System.out.println("400 reads of 1 MB took "
                + Duration.ofNanos(System.nanoTime() - began).toMillis() + " ms");
        assertThat(node.redis().outages()).isZero();
        assertThat(database.loads()).isEqualTo(40);
    }

    public static class Documents {

        static final int SIZE = 1 << 20;

        private final Database database;

        Documents(Database database) {
            this.database = database;
        }

        @StampedeSafe(ttl = "10m")
        public String find(long id) {
            return database.read(id) + "x".repeat(SIZE);
        }
    }
}
