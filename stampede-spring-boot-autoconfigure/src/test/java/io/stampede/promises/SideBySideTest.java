package io.stampede.promises;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.Expiring;
import io.stampede.Mode;
import io.stampede.StampedeSafe;
import io.stampede.core.store.Count;
import io.stampede.fixture.Database;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Gate;
import io.stampede.fixture.Node;
import io.stampede.testing.Slow;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.core.io.InputStreamResource;
import org.springframework.http.ResponseEntity;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Callers whose results are not cached never go in single file, on a node or across nodes. */
@Slow
class SideBySideTest extends FleetTest {

    record Token(Duration timeToLive) implements Expiring {}

    static class Results {
        @Autowired
        Database database;

        @StampedeSafe(name = "downloads", ttl = "1m")
        ResponseEntity<InputStreamResource> download(int id) {
            byte[] bytes = database.read(id).getBytes(UTF_8);
            return ResponseEntity.ok(new InputStreamResource(new ByteArrayInputStream(bytes)));
        }

        @StampedeSafe(name = "streams", ttl = "1m")
        Object stream(int id) {
            return Stream.of(database.read(id));
        }

        @StampedeSafe(ttl = "1m", unless = "#result.endsWith('v1')")
        String rejected(int id) {
            return database.read(id);
        }

        @StampedeSafe(name = "nothing", ttl = "1m")
        String nothing(int id) {
            database.read(id);
            return null;
        }

        @StampedeSafe(ttl = "1m")
        Token spent(int id) {
            database.read(id);
            return new Token(Duration.ZERO);
        }
    }

    private static String body(Node node) {
        try {
            return node.bean(Results.class).download(1).getBody().getContentAsString(UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Object inWritingTransaction(Node node, int id) {
        return new TransactionTemplate(new JdbcTransactionManager(new DriverManagerDataSource("jdbc:h2:mem:")))
                .execute(status -> node.bean(Results.class).rejected(id));
    }

    /** Holds one load until all other callers wait for it, and then expects so many loads to run at the same time. */
    private <T> List<T> afterOneLoad(List<Node> nodes, int waiters, int atOnce, Function<Node, T> read) {
        int before = database.loads();
        Gate first = database.holdNext();
        Gate rest = database.holdAll();
        var leader = call(() -> read.apply(nodes.get(0)));
        first.awaitArrival();
        var others = callers(waiters, i -> read.apply(nodes.get(i % nodes.size())));
        others.forEach(Caller::awaitWaiting);
        first.open();
        leader.get();
        await().until(database::running, running -> running == atOnce);
        assertThat(database.loads() - before).isEqualTo(1 + atOnce);
        rest.open();
        return results(others);
    }

    @ParameterizedTest
    @EnumSource(names = {"LOCAL", "LEASE"})
    void eachCallerLoadsAStreamOfTheirOwnAndAllDoSoAtOnce(Mode mode) {
        Node node = app(mode, Results.class).start();

        assertThat(afterOneLoad(List.of(node), 20, 20, SideBySideTest::body)).containsOnly("1:v1");
        assertThat(afterOneLoad(
                        List.of(node), 20, 20, each -> ((Stream<?>) each.bean(Results.class).stream(1)).count()))
                .containsOnly(1L);

        assertThat(node.count("downloads", Count.UNSTORABLE)).isEqualTo(21);
        assertThat(node.count("streams", Count.UNSTORABLE)).isEqualTo(21);
        assertThat(node.count("downloads", Count.KEPT_IN_PROCESS)).isZero();
    }

    @Test
    void theirLoadsKeepToTheBudget() {
        Node node = app(Mode.LOCAL, Results.class)
                .properties("stampede.defaults.upstream=db", "stampede.upstreams.db.concurrency=4")
                .start();

        assertThat(afterOneLoad(List.of(node), 20, 4, SideBySideTest::body)).containsOnly("1:v1");
        assertThat(database.peak()).isEqualTo(4);
        assertThat(database.loads()).isEqualTo(21);
    }

    @Test
    void twoHundredCallersOfASlowLoadOnTwoNodesAllGetTheirStream() {
        List<Node> nodes = app(Mode.LEASE, Results.class)
                .properties("stampede.defaults.max-wait=10s")
                .start(2);
        database.takes(Duration.ofMillis(400));

        assertThat(results(callers(200, i -> body(nodes.get(i % 2))))).containsOnly("1:v1");
        assertThat(database.loads()).isEqualTo(200);
    }

    @Test
    void nodesLoadAResultThatIsNotStoredSideBySideUntilOneIsStored() {
        List<Node> nodes = app(Mode.LEASE, Results.class)
                .properties("stampede.caches.nothing.null-ttl=0s")
                .start(3);

        // The three on the leader's node may not have its result. On each other node one of three leads.
        afterOneLoad(nodes, 9, 5, node -> node.bean(Results.class).rejected(1));
        afterOneLoad(nodes, 9, 2, node -> node.bean(Results.class).nothing(1));
        afterOneLoad(nodes, 9, 2, node -> node.bean(Results.class).spent(1));
        // The two on the leader's node load for themselves. On each other node one of two leads.
        afterOneLoad(nodes, 6, 4, node -> inWritingTransaction(node, 2));

        int before = database.loads();
        database.write(2);
        nodes.forEach(node -> assertThat(node.bean(Results.class).rejected(2)).isEqualTo("2:v2"));
        assertThat(database.loads()).isEqualTo(before + 1);
    }

    @Test
    void callersOutsideATransactionShareOneMoreLoadAfterItsResultWasRejected() {
        Node node = app(Mode.LOCAL, Results.class).start();
        Gate first = database.holdNext();
        var leader = call(() -> inWritingTransaction(node, 1));
        first.awaitArrival();
        var others = callers(20, i -> node.bean(Results.class).rejected(1));
        others.forEach(Caller::awaitWaiting);
        database.write(1);
        first.open();

        assertThat(leader.get()).isEqualTo("1:v1");
        assertThat(results(others)).containsOnly("1:v2");
        assertThat(database.loads()).isEqualTo(2);
    }
}
