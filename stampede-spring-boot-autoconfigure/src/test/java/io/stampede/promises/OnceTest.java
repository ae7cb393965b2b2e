package io.stampede.promises;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.awaitility.Awaitility.await;

import io.stampede.Mode;
import io.stampede.StampedeSafe;
import io.stampede.core.store.Count;
import io.stampede.fixture.Database;
import io.stampede.fixture.EveryMode;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Gate;
import io.stampede.fixture.Node;
import io.stampede.fixture.Products;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.beans.factory.ObjectProvider;

class OnceTest extends FleetTest {

    @ParameterizedTest
    @CsvSource({"LOCAL, 1, 1", "LEASE, 4, 1", "XFETCH, 4, 4"})
    void twoHundredCallersOfAColdKeyShareItsLoads(Mode mode, int size, int loads) {
        List<Node> nodes = app(mode, Products.class).start(size);
        Gate gate = database.holdAll();

        var callers = callers(200, i -> nodes.get(i % size).bean(Products.class).find(1));
        await().until(() -> database.running() == loads
                && callers.stream().filter(Caller::isWaiting).count() == 200 - loads);
        gate.open();

        assertThat(results(callers)).containsOnly("1:v1");
        assertThat(database.loads()).isEqualTo(loads);
        assertThat(sum(nodes, Count.MISS)).isEqualTo(loads);
        assertThat(sum(nodes, Count.COALESCED)).isEqualTo(200 - loads);
    }

    private static long sum(List<Node> nodes, Count count) {
        return nodes.stream().mapToLong(node -> node.count("products", count)).sum();
    }

    @EveryMode
    void twoHundredCallersOfDifferentKeysAllLoadAtOnce(Mode mode) {
        Products products = app(mode, Products.class).start().bean(Products.class);
        Gate gate = database.holdAll();

        var callers = callers(200, products::find);
        await().until(() -> database.running() == 200);
        gate.open();

        assertThat(results(callers)).hasSize(200).startsWith("0:v1", "1:v1").doesNotHaveDuplicates();
    }

    @Test
    void aLeaseIsRenewedWhileItsLoadRuns() {
        List<Node> nodes = app(Mode.LEASE, Products.class)
                .properties("stampede.defaults.lease.duration=600ms")
                .start(2);
        Gate gate = database.holdNext();
        var holder = call(() -> nodes.get(0).bean(Products.class).find(1));
        gate.awaitArrival();
        var waiter = call(() -> nodes.get(1).bean(Products.class).find(1)).awaitWaiting();

        await().during(Duration.ofSeconds(2)).until(() -> database.loads() == 1);
        gate.open();

        assertThat(List.of(holder.get(), waiter.get())).containsOnly("1:v1");
        assertThat(database.loads()).isOne();
    }

    @EveryMode
    void aMethodMayCallItselfForOtherKeys(Mode mode) {
        Recursive recursive = app(mode, Recursive.class)
                .properties("stampede.defaults.upstream=db", "stampede.upstreams.db.concurrency=1")
                .start()
                .bean(Recursive.class);

        assertThat(recursive.depth(20)).isEqualTo(20);
        assertThat(recursive.depth(19)).isEqualTo(19);
        assertThat(database.loads()).isEqualTo(21);
    }

    @EveryMode
    void aLoadThatNeedsItselfFailsAtOnce(Mode mode) {
        Recursive recursive = app(mode, Recursive.class).start().bean(Recursive.class);

        assertThatIllegalStateException()
                .isThrownBy(() -> recursive.cycle(true))
                .withMessageContaining("cycle");
    }

    @EveryMode
    void twoThreadsThatNeedEachOtherFailAndDoNotHang(Mode mode) {
        Recursive recursive = app(mode, Recursive.class).start().bean(Recursive.class);
        Gate gate = database.holdAll();

        var callers = callers(2, i -> recursive.cycle(i == 0));
        await().until(() -> database.running() == 2);
        gate.open();

        assertThat(callers).allSatisfy(caller -> assertThat(caller.failure()).hasMessageContaining("cycle"));
    }

    static class Recursive {
        private final ObjectProvider<Recursive> self;
        private final Database database;

        Recursive(ObjectProvider<Recursive> self, Database database) {
            this.self = self;
            this.database = database;
        }

        @StampedeSafe(ttl = "1m")
        int depth(int n) {
            database.read(n);
            return n == 0 ? 0 : 1 + self.getObject().depth(n - 1);
        }

        @StampedeSafe(ttl = "1m")
        String cycle(boolean side) {
            return database.read(side) + self.getObject().cycle(!side);
        }
    }
}
