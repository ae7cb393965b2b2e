package io.stampede.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.Mode;
import io.stampede.core.store.Backend.ConnectionState;
import io.stampede.faults.OutageTtlTest.Reader;
import io.stampede.fixture.App;
import io.stampede.fixture.Gate;
import io.stampede.fixture.Node;
import io.stampede.testing.RedisProxy;
import io.stampede.testing.RedisServer;
import io.stampede.testing.Slowest;
import java.time.Duration;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** One node alone is cut off from Redis, evicts, and never comes back. To the others that looks like a crash. */
class SilentNodeTest extends FaultTest {

    private static final Duration PATIENCE = Duration.ofSeconds(40);

    private final RedisServer redis = ownRedis();
    private final RedisProxy network = closing(new RedisProxy(redis));

    @AfterEach
    void mendNetwork() {
        network.mend();
    }

    private Node writer() {
        return products(network.properties()).properties(IMPATIENT).start();
    }

    private App reader() {
        return app(Reader.class).onRedis(redis.properties()).properties(PATIENT);
    }

    private void cutOff(Node writer) {
        network.holdAll();
        awaitState(ConnectionState.DOWN, List.of(writer));
    }

    private static void awaitProduct(Reader reader, long id, String row) {
        await("the reader gets " + row)
                .atMost(PATIENCE)
                .until(() -> reader.product(id).equals(row));
    }

    @Test
    void whatItEvictedIsLoadedAgainInEveryModeAndOtherCachesAreKept() {
        Node writer = writer();
        List<Reader> readers = List.of(
                reader().start().bean(Reader.class),
                reader().properties(NO_COPIES).start().bean(Reader.class),
                reader().properties("stampede.defaults.mode=" + Mode.LOCAL)
                        .start()
                        .bean(Reader.class));
        for (int i = 0; i < readers.size(); i++) {
            readers.get(i).product(i);
            readers.get(i).country(10 + i);
        }
        cutOff(writer);

        LongStream.range(0, 3).forEach(id -> update(writer, id));
        writer.context().close();

        for (int i = 0; i < readers.size(); i++) {
            awaitProduct(readers.get(i), i, i + ":v2");
            readers.get(i).country(10 + i);
            assertThat(loadsOf(10 + i)).isOne();
        }
    }

    @Test
    @Slowest
    void theReloadsTakeHalfOfTheBudgetAndNobodyElseWaits() {
        Node writer = writer();
        Node node = reader().properties("stampede.defaults.upstream=db", "stampede.upstreams.db.concurrency=4")
                .start();
        Reader reader = node.bean(Reader.class);
        LongStream.range(0, 5).forEach(reader::product);
        cutOff(writer);
        LongStream.range(0, 5).forEach(id -> update(writer, id));
        awaitProduct(reader, 4, "4:v2");
        awaitFleetOf(List.of(node));
        Gate loads = database.holdAll();

        List<Caller<String>> reloading = callers(2, reader::product);
        await("two reloads run").until(() -> database.running() == 2);

        assertThat(List.of(reader.product(0), reader.product(2), reader.product(3)))
                .containsExactly("0:v1", "2:v1", "3:v1");
        loads.open();
        assertThat(results(reloading)).containsExactly("0:v2", "1:v2");
    }

    @Test
    @Slowest
    void itsLaterEvictionsAndItsUnreadKeysStillCountOnceItIsOffTheList() {
        Node writer = writer();
        Reader reader = reader().start().bean(Reader.class);
        LongStream.of(1, 2).forEach(reader::product);
        cutOff(writer);
        LongStream.of(1, 2).forEach(id -> update(writer, id));
        awaitProduct(reader, 1, "1:v2");

        update(writer, 1);
        writer.context().close();
        await("the node is off the list")
                .atMost(PATIENCE)
                .pollInterval(Duration.ofMillis(200))
                .until(() -> !redis.cli("HGET", key("nodes"), "lost").isBlank());

        assertThat(reader().start().bean(Reader.class).product(2)).isEqualTo("2:v2");
        awaitProduct(reader, 1, "1:v3");
    }
}
