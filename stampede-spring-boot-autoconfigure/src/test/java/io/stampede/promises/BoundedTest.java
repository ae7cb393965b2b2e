package io.stampede.promises;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import io.stampede.Mode;
import io.stampede.StampedeCache;
import io.stampede.UpstreamBusyException;
import io.stampede.core.concurrent.Time;
import io.stampede.core.store.Count;
import io.stampede.fixture.EveryMode;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Gate;
import io.stampede.fixture.ManualTime;
import io.stampede.fixture.Node;
import io.stampede.fixture.Products;
import io.stampede.testing.Slow;
import io.stampede.testing.Slowest;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** The deadlines and sizes. The budget has tests of its own. */
@Slow
class BoundedTest extends FleetTest {

    @EveryMode
    void oneWaiterTakesOverFromAHungLoad(Mode mode) {
        Node node = app(mode, Products.class)
                .properties("stampede.defaults.load-timeout=1s")
                .start();
        Products products = node.bean(Products.class);
        Gate never = database.holdNext();
        call(() -> products.find(1));
        never.awaitArrival();
        database.write(1L);

        assertThat(results(callers(10, i -> products.find(1)))).containsOnly("1:v2");

        assertThat(database.loads()).isEqualTo(2);
        assertThat(node.engine("products").loadsRunningFor(Duration.ofSeconds(1)))
                .isOne();
        never.open();
        await().until(() -> node.count("products", Count.FENCED_WRITE) == 1);
        assertThat(products.find(1)).isEqualTo("1:v2");
    }

    @Test
    void anotherNodeTakesOverFromAHungLeaseHolder() {
        List<Node> nodes = app(Mode.LEASE, Products.class)
                .properties("stampede.defaults.load-timeout=500ms")
                .start(2);
        Gate never = database.holdNext();
        call(() -> nodes.get(0).bean(Products.class).find(1));
        never.awaitArrival();

        assertThat(results(callers(10, i -> nodes.get(1).bean(Products.class).find(1))))
                .containsOnly("1:v1");
        assertThat(database.loads()).isEqualTo(2);
    }

    @EveryMode
    void aLoadThatIsSlowerThanItsTimeoutIsStillStored(Mode mode) {
        Products products = app(mode, Products.class)
                .properties("stampede.defaults.load-timeout=200ms")
                .start()
                .bean(Products.class);
        Gate first = database.holdNext();
        Gate second = database.holdNext();
        var slow = call(() -> products.find(1));
        first.awaitArrival();
        call(() -> products.find(1));
        second.awaitArrival();
        var waiter = call(() -> products.find(1)).awaitWaiting();

        first.open();

        assertThat(List.of(slow.get(), waiter.get(), products.find(1))).containsOnly("1:v1");
        assertThat(database.loads()).isEqualTo(2);
    }

    @EveryMode
    void waitersGiveUpAtMaxWaitWithoutFallingOnTheUpstream(Mode mode) {
        Products products = app(mode, Products.class)
                .properties("stampede.defaults.load-timeout=100ms", "stampede.defaults.max-wait=1s")
                .start()
                .bean(Products.class);
        database.holdAll();

        var callers = callers(20, i -> products.find(1));
        await().until(() -> callers.stream().filter(Caller::isDone).count() == 18);

        assertThat(callers.stream().filter(Caller::isDone).map(Caller::failure))
                .allSatisfy(failure -> assertThat(failure)
                        .isInstanceOf(UpstreamBusyException.class)
                        .hasMessageContaining("stampede.caches.products.max-wait"));
        assertThat(database.loads()).isEqualTo(2);
    }

    @EveryMode
    void waitersWithAStaleValueTakeItWhenTheLoadHangs(Mode mode) {
        Node node = app(mode, Products.class)
                .properties("stampede.defaults.load-timeout=500ms", "stampede.defaults.stale-if-error=1h")
                .start();
        Products products = node.bean(Products.class);
        products.find(1);
        database.write(1L);
        node.cache("products").expire(1);
        Gate never = database.holdNext();
        call(() -> products.find(1));
        never.awaitArrival();

        assertThat(call(() -> products.find(1)).awaitWaiting().get()).isEqualTo("1:v1");
        assertThat(database.loads()).isEqualTo(2);
    }

    @EveryMode
    void anInterruptedCallerHarmsNobodyElse(Mode mode) {
        Products products = app(mode, Products.class).start().bean(Products.class);
        Gate gate = database.holdNext();
        var leader = call(() -> products.find(1));
        gate.awaitArrival();
        var waiters = IntStream.range(0, 3)
                .mapToObj(i -> call(() -> products.find(1)).awaitWaiting())
                .toList();

        waiters.get(0).interrupt();
        assertThat(waiters.get(0).failure()).isInstanceOf(CancellationException.class);
        leader.interrupt();

        assertThat(leader.failure()).hasCauseInstanceOf(InterruptedException.class);
        assertThat(List.of(waiters.get(1).get(), waiters.get(2).get(), products.find(1)))
                .containsOnly("1:v1");
        assertThat(database.loads()).isEqualTo(2);
    }

    @Test
    void anInterruptionThatTheMethodHasWrappedReachesNoWaiter() {
        StampedeCache cache = app(Mode.LOCAL)
                .properties("stampede.caches.rows.programmatic=true", "stampede.caches.rows.ttl=1m")
                .start()
                .cache("rows");
        Gate gate = new Gate();
        Caller<String> leader = call(() -> cache.get(1, () -> {
            gate.pass();
            throw new IllegalStateException(new InterruptedException());
        }));
        gate.awaitArrival();
        Caller<String> waiter = call(() -> cache.get(1, () -> "own")).awaitWaiting();
        gate.open();

        assertThat(leader.failure()).hasCauseInstanceOf(InterruptedException.class);
        assertThat(waiter.get()).isEqualTo("own");
    }

    @EveryMode
    void aKeyThatIsEvictedAllTheTimeIsLoadedOncePerMinInterval(Mode mode) {
        List<Node> nodes = pair(app(mode, Products.class).properties("stampede.defaults.lease.min-interval=500ms"));
        nodes.get(0).bean(Products.class).update(1);

        OpenLoop run = OpenLoop.run(100, Duration.ofSeconds(2), i -> {
            Products products = nodes.get(i / 2 % 2).bean(Products.class);
            if (i % 2 == 0) {
                products.update(1);
            }
            return products.find(1);
        });

        assertThat(database.loads()).isBetween(2, 1 + (int) (run.seconds() / 0.5));
    }

    @Test
    @Slowest
    void aMillionKeysLeaveNothingBehindButMaximumSize() {
        Node node = app(Products.class)
                .properties("stampede.defaults.maximum-size=1000")
                .start();
        StampedeCache cache = node.cache("products");
        RuntimeException failure = new IllegalStateException();
        long before = usedHeap();

        for (long id = 0; id < 1_000_000; id++) {
            boolean fails = id % 100 == 0;
            long key = id;
            Throwable thrown = catchThrowable(() -> cache.get(key, () -> {
                if (fails) {
                    throw failure;
                }
                return "value";
            }));
            assertThat(thrown == failure).isEqualTo(fails);
        }

        assertThat(node.engine("products").keys()).isLessThanOrEqualTo(1000);
        assertThat(usedHeap() - before).isLessThan(8_000_000);
    }

    private static long usedHeap() {
        System.gc();
        return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
    }

    @Test
    void expiredEntriesAreFreedWithoutBeingRead() {
        ManualTime time = new ManualTime();
        Node node = app(Products.class).bean(Time.class, time).start();
        LongStream.range(0, 100).forEach(node.bean(Products.class)::find);

        time.advance(Duration.ofMinutes(9));
        assertThat(node.engine("products").keys()).isEqualTo(100);
        time.advance(Duration.ofMinutes(3));

        assertThat(node.engine("products").keys()).isZero();
    }
}
