package io.stampede.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.Mode;
import io.stampede.StampedeSafe;
import io.stampede.core.store.Backend.ConnectionState;
import io.stampede.fixture.App;
import io.stampede.fixture.Database;
import io.stampede.fixture.Gate;
import io.stampede.fixture.Node;
import io.stampede.testing.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceTransactionManagerAutoConfiguration;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** In an outage, a cache that something evicts loads its values again after {@code outage-ttl}. */
class OutageTtlTest extends FaultTest {

    private static final Duration OUTAGE_TTL = Duration.ofMillis(300);

    private final RedisServer redis = ownRedis();

    /** Reads the products, and has no method that evicts them. */
    static class Reader {

        private final Database database;

        Reader(Database database) {
            this.database = database;
        }

        @StampedeSafe(name = "products", ttl = "10m")
        public String product(long id) {
            return database.read(id);
        }

        @StampedeSafe(name = "countries", ttl = "10m")
        public String country(long id) {
            return database.read(id);
        }
    }

    private static App brief(App app) {
        return app.properties(IMPATIENT, "stampede.redis.outage-ttl=" + OUTAGE_TTL.toMillis() + "ms");
    }

    private void beginOutage(List<Node> nodes) {
        redis.kill();
        awaitState(ConnectionState.DOWN, nodes);
        await("the leases have run out")
                .until(() -> nodes.stream().noneMatch(node -> node.redis().servesNearCopies()));
    }

    @ParameterizedTest
    @EnumSource(names = {"LEASE", "LOCAL"})
    void anotherNodesWriteShowsDuringTheOutageAndOtherCachesAreLeftAlone(Mode mode) {
        String inMode = "stampede.defaults.mode=" + mode;
        Node writer = brief(products(redis.properties())).properties(inMode).start();
        Node node = brief(app(Reader.class).onRedis(redis.properties()))
                .properties(inMode)
                .start();
        Reader reader = node.bean(Reader.class);
        if (mode == Mode.LOCAL) {
            update(writer, 9); // a LOCAL cache with no evicting method does without Redis until it hears of an eviction
        }
        beginOutage(List.of(writer, node));
        reader.country(2);
        assertThat(reader.product(1)).isEqualTo("1:v1");

        update(writer, 1);
        Database.pause(OUTAGE_TTL);

        assertThat(node.cache("products").getIfPresent(1)).isNull();
        assertThat(node.cache("countries").getIfPresent(2)).isNotNull();
        assertThat(reader.product(1)).isEqualTo("1:v2");
        assertThat(reader.country(2)).isEqualTo("2:v1");
        assertThat(loadsOf(2)).isOne();
    }

    @ParameterizedTest
    @EnumSource(names = {"LEASE", "LOCAL"})
    void aWriteTransactionLoadsItsOwnValueAgainToo(Mode mode) {
        String inMode = "stampede.defaults.mode=" + mode;
        Node writer = brief(products(redis.properties())).properties(inMode).start();
        Node node = brief(products(redis.properties()))
                .properties(inMode)
                .autoConfigured(DataSourceAutoConfiguration.class, DataSourceTransactionManagerAutoConfiguration.class)
                .start();
        beginOutage(List.of(writer, node));

        new TransactionTemplate(node.bean(PlatformTransactionManager.class)).executeWithoutResult(status -> {
            assertThat(find(node, 1)).isEqualTo("1:v1");
            update(writer, 1);
            Database.pause(OUTAGE_TTL);

            assertThat(find(node, 1)).isEqualTo("1:v2");
        });
    }

    @Test
    void reloadsTakeHalfOfTheBudgetAndTheOtherCallersGetTheOldValue() {
        Node node = brief(products(redis.properties()))
                .properties("stampede.defaults.upstream=db", "stampede.upstreams.db.concurrency=4")
                .start();
        beginOutage(List.of(node));
        LongStream.range(0, 4).forEach(id -> find(node, id));
        LongStream.range(0, 4).forEach(database::write);
        Database.pause(OUTAGE_TTL);
        Gate loads = database.holdAll();

        List<Caller<String>> reloading = callers(2, id -> find(node, id));
        await("two reloads run").until(() -> database.running() == 2);
        assertThat(find(node, 0)).isEqualTo("0:v1");
        assertThat(find(node, 2)).isEqualTo("2:v1");
        assertThat(find(node, 3)).isEqualTo("3:v1");
        List<Caller<String>> missing = callers(2, id -> find(node, 10 + id));
        await("the other half is free for misses").until(() -> database.running() == 4);
        loads.open();

        assertThat(results(reloading)).containsExactly("0:v2", "1:v2");
        assertThat(results(missing)).containsExactly("10:v1", "11:v1");
        await("the others are reloaded in their turn").until(() -> find(node, 2).equals("2:v2"));
    }
}
