package io.stampede.spring.call;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.Mode;
import io.stampede.StampedeSafe;
import io.stampede.fixture.App;
import io.stampede.fixture.Database;
import io.stampede.fixture.EveryMode;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Gate;
import io.stampede.fixture.Node;
import io.stampede.fixture.Tenant;
import io.stampede.testing.Slow;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.springframework.beans.factory.annotation.Autowired;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Asynchronous methods that read a thread local of which Stampede knows nothing: there is no scope and no decorator. */
@Slow
class ThreadStateTest extends FleetTest {

    static class Orders {
        @Autowired
        Database database;

        @StampedeSafe(name = "orders", ttl = "1m")
        CompletableFuture<String> future(int id) {
            String tenant = Tenant.name();
            return CompletableFuture.supplyAsync(
                    () -> tenant + " " + database.read(id), task -> new Thread(task).start());
        }

        @StampedeSafe(name = "orders", ttl = "1m")
        Mono<String> mono(int id) {
            return Mono.defer(() -> Mono.fromFuture(future(id)));
        }
    }

    private App withOnePermit(Mode mode) {
        return app(mode, Orders.class)
                .properties("stampede.defaults.upstream=db", "stampede.upstreams.db.concurrency=1");
    }

    private static String read(Orders orders, int id) {
        return Tenant.as(
                "acme",
                () -> id % 2 == 0 ? orders.future(id).join() : orders.mono(id).block());
    }

    @EveryMode
    void aLoadThatWaitsForRedisAndAPermitHasItsCallersThreadLocals(Mode mode) {
        Node node = withOnePermit(mode).start();
        Orders orders = node.bean(Orders.class);
        Gate gate = database.holdAll();

        var callers = callers(20, id -> read(orders, id));
        await().until(() -> node.engine("orders").upstream().budget().queued() == 19);
        gate.open();

        assertThat(results(callers)).allMatch(order -> order.startsWith("acme "));
        assertThat(IntStream.range(0, 20)).allMatch(node.cache("orders")::contains);
    }

    @EveryMode
    void soHasARefresh(Mode mode) {
        Node node = withOnePermit(mode)
                .properties("stampede.defaults.stale-while-revalidate=1m", "stampede.defaults.refresh=caller")
                .start();
        Orders orders = node.bean(Orders.class);

        for (int id : List.of(0, 1)) {
            node.cache("orders").put(id, "old");
            node.cache("orders").expire(id);
            assertThat(await().until(() -> read(orders, id), order -> !order.equals("old")))
                    .startsWith("acme ");
        }
    }

    @EveryMode
    void callersWhoHaveLeftTheirThreadsShareOneLoadThatIsNotStored(Mode mode) {
        Node node = app(mode, Orders.class)
                .properties("stampede.defaults.load-timeout=500ms")
                .start();
        Orders orders = node.bean(Orders.class);
        database.holdNext();
        Tenant.as("acme", () -> orders.future(1));
        await().until(() -> database.loads() == 1);

        var waiters = IntStream.range(0, 5)
                .mapToObj(i -> Tenant.as("acme", () -> orders.future(1)))
                .toList();
        database.takes(Duration.ofMillis(200));
        waiters.forEach(CompletableFuture::join);

        assertThat(database.loads()).isEqualTo(2);
        assertThat(node.cache("orders").contains(1)).isFalse();
        assertThat(read(orders, 1)).isEqualTo("acme 1:v1");
    }

    @EveryMode
    void aCallerWhoStillHasTheirThreadDoesNotJoinSuchALoad(Mode mode) {
        Orders orders = app(mode, Orders.class)
                .properties("stampede.defaults.load-timeout=500ms")
                .start()
                .bean(Orders.class);
        database.holdNext();
        Gate second = database.holdNext();
        Tenant.as("acme", () -> orders.future(1));
        Tenant.as("acme", () -> orders.future(1));
        second.awaitArrival();

        var late = Tenant.as("acme", () -> orders.future(1));
        second.open();

        assertThat(late.join()).isEqualTo("acme 1:v1");
    }

    @EveryMode
    void anEventLoopQueuesWithoutBlockingAndItsLoadsAreStored(Mode mode) {
        Node node = withOnePermit(mode).start();
        Orders orders = node.bean(Orders.class);
        Gate gate = database.holdAll();

        var queued = Mono.fromCallable(
                        () -> List.of(orders.future(0), orders.mono(1).toFuture(), orders.future(2)))
                .subscribeOn(Schedulers.parallel())
                .block();
        gate.open();
        queued.forEach(CompletableFuture::join);

        assertThat(IntStream.range(0, 3)).allMatch(node.cache("orders")::contains);
    }
}
