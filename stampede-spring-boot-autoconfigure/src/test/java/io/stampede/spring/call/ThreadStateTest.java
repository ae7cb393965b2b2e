package io.stampede.spring.call;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.Mode;
import io.stampede.StampedeBatch;
import io.stampede.StampedeSafe;
import io.stampede.fixture.App;
import io.stampede.fixture.Database;
import io.stampede.fixture.EveryMode;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Gate;
import io.stampede.fixture.Node;
import io.stampede.fixture.Tenant;
import io.stampede.fixture.WaitingThreads;
import io.stampede.testing.Slow;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.context.annotation.Bean;
import org.springframework.core.task.TaskDecorator;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Asynchronous methods that read a thread local of which Stampede knows nothing: no scope has it, and no decorator carries it. */
@Slow
class ThreadStateTest extends FleetTest {

    private static final ThreadLocal<String> REGION = new ThreadLocal<>();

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
            String tenant = Tenant.name();
            return Mono.fromCallable(() -> tenant + " " + database.read(id)).subscribeOn(Schedulers.boundedElastic());
        }

        @StampedeSafe(name = "orders", ttl = "1m")
        Mono<String> readsInPublisher(int id) {
            return Mono.defer(() -> mono(id));
        }

        @Cacheable("plain")
        Mono<String> plain(int id) {
            return readsInPublisher(id);
        }

        @StampedeSafe(name = "orders", ttl = "1m")
        Mono<String> eager(int id) {
            return Mono.just(database.read(id));
        }

        @StampedeBatch
        @StampedeSafe(name = "orders", ttl = "1m")
        Mono<Map<Integer, String>> batch(List<Integer> ids) {
            return mono(ids.get(0)).map(order -> Map.of(ids.get(0), order));
        }

        @StampedeBatch
        @StampedeSafe(name = "regions", ttl = "1m")
        Mono<Map<Integer, String>> regions(List<Integer> ids) {
            return Mono.just(Map.of(ids.get(0), "in " + REGION.get()));
        }

        @StampedeBatch
        @StampedeSafe(name = "computed", ttl = "1m", key = "T(Thread).currentThread() == null ? 0 : #ids")
        Mono<Map<Integer, String>> regionsByComputedKey(List<Integer> ids) {
            return regions(ids);
        }

        @StampedeSafe(ttl = "1m", key = "T(String).valueOf(T(java.util.Objects).hash(#id))")
        Mono<String> byHash(int id) {
            return mono(id);
        }

        @StampedeSafe(name = "orders", ttl = "1m", key = "#id")
        CompletableFuture<String> from(int id, Supplier<CompletableFuture<String>> source) {
            return source.get();
        }

        @StampedeSafe(name = "pages", ttl = "1m", unless = "#result != 'public'")
        CompletableFuture<String> privateFuture(int id) {
            return future(id);
        }

        @StampedeSafe(name = "pages", ttl = "1m", unless = "#result != 'public'")
        Mono<String> privateMono(int id) {
            return mono(id);
        }

        @StampedeSafe(name = "headers", ttl = "1m", key = "#id")
        String blocking(int id, Supplier<String> source) {
            return source.get();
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

    private static <T> T onEventLoop(Supplier<T> calls) {
        return Mono.fromSupplier(() -> Tenant.as("acme", calls))
                .subscribeOn(Schedulers.parallel())
                .block();
    }

    @ParameterizedTest
    @CsvSource({"LOCAL, CALLER", "LEASE, CALLER", "LOCAL, BACKGROUND"})
    void anEventLoopsFutureThatQueuedIsStoredOnlyUnderBackgroundLoads(Mode mode, String refresh) {
        Node node = withOnePermit(mode)
                .properties("stampede.defaults.refresh=" + refresh)
                .start();
        Orders orders = node.bean(Orders.class);
        Gate gate = database.holdAll();
        var first = onEventLoop(() -> orders.future(0));
        gate.awaitArrival();
        var queued = onEventLoop(() -> List.of(orders.mono(1).toFuture(), orders.future(2)));
        await().until(() -> node.engine("orders").upstream().budget().queued() == 2);
        gate.open();

        first.join();
        queued.forEach(CompletableFuture::join);
        assertThat(IntStream.range(0, 3).mapToObj(node.cache("orders")::contains))
                .containsExactly(true, true, refresh.equals("BACKGROUND"));
    }

    @EveryMode
    void aThreadThatMustCompleteItsOwnLoadsDoesNotBlockForAPermit(Mode mode) {
        Node node =
                withOnePermit(mode).properties("stampede.defaults.max-wait=2s").start();
        Orders orders = node.bean(Orders.class);
        CompletableFuture<String> dispatched = new CompletableFuture<>();

        var futures = IntStream.of(0, 1, 0, 1)
                .mapToObj(id -> orders.from(id, () -> dispatched))
                .toList();
        dispatched.complete("order");

        assertThat(futures).map(CompletableFuture::join).containsOnly("order");
    }

    @EveryMode
    void thatThreadStillStartsEveryLoadForWhichAPermitIsFree(Mode mode) {
        Orders orders = withOnePermit(mode)
                .properties("stampede.upstreams.db.concurrency=5")
                .start()
                .bean(Orders.class);
        Gate gate = database.holdAll();

        var futures = Tenant.as(
                "acme", () -> IntStream.range(0, 5).mapToObj(orders::future).toList());
        gate.open();

        assertThat(futures).map(CompletableFuture::join).allMatch(order -> order.startsWith("acme "));
    }

    @EveryMode
    void aSubscriberDoesNotBlockForAPermit(Mode mode) {
        Orders orders = withOnePermit(mode)
                .properties("stampede.defaults.max-wait=2s")
                .start()
                .bean(Orders.class);
        Gate gate = database.holdNext();
        var holder = call(() -> read(orders, 0));
        gate.awaitArrival();

        var queued = Tenant.as("acme", () -> orders.mono(1).toFuture());
        gate.open();

        assertThat(List.of(holder.get(), queued.join())).containsExactly("acme 0:v1", "acme 1:v1");
    }

    @EveryMode
    void aPublishersBodyRunsOnItsCallersThreadWhoeverSubscribes(Mode mode) {
        Node node = app(mode, Orders.class).start();
        Orders orders = node.bean(Orders.class);

        Mono<String> order = Tenant.as("acme", () -> orders.mono(1));

        assertThat(order.subscribeOn(Schedulers.boundedElastic()).block()).isEqualTo("acme 1:v1");
        assertThat(read(orders, 1)).isEqualTo("acme 1:v1");
        assertThat(database.loads()).isOne();
    }

    @Test
    void aBodyThatRanOnlyOnAnotherSubscribersThreadIsNotStored() {
        Node node = app(Mode.LOCAL, Orders.class).start();
        Orders orders = node.bean(Orders.class);
        read(orders, 1);
        Mono<String> madeOnAHit = Tenant.as("acme", () -> orders.mono(1));
        node.cache("orders").evict(1);

        madeOnAHit.subscribeOn(Schedulers.boundedElastic()).block();
        orders.batch(List.of(2)).subscribeOn(Schedulers.boundedElastic()).block();
        orders.batch(List.of(3)).block();

        assertThat(IntStream.of(1, 2, 3).mapToObj(node.cache("orders")::contains))
                .containsExactly(false, false, true);
    }

    @EnableCaching
    static class InProcess {
        @Bean
        CacheManager cacheManager() {
            return new ConcurrentMapCacheManager();
        }
    }

    @EveryMode
    void aPublisherAndABatchSeeTheThreadLocalsOfTheirSubscriber(Mode mode) {
        Node node = app(mode, Orders.class, InProcess.class).start();
        Orders orders = node.bean(Orders.class);

        Tenant.run("acme", () -> {
            assertThat(orders.plain(0).block()).isEqualTo("acme 0:v1");
            for (int id = 1; id < 20; id += 2) {
                assertThat(orders.readsInPublisher(id).block()).startsWith("acme ");
                assertThat(orders.batch(List.of(id + 1)).block().get(id + 1)).startsWith("acme ");
            }
        });

        assertThat(IntStream.rangeClosed(1, 20)).allMatch(node.cache("orders")::contains);
    }

    @EveryMode
    void aPublisherThatTakesOverOnAnotherThreadIsNotStored(Mode mode) {
        Node node = app(mode, Orders.class)
                .properties("stampede.defaults.load-timeout=300ms")
                .start();
        Orders orders = node.bean(Orders.class);
        Gate hung = database.holdNext();
        call(() -> read(orders, 1));
        hung.awaitArrival();

        Tenant.as("acme", () -> orders.readsInPublisher(1).block());

        assertThat(node.cache("orders").contains(1)).isFalse();
    }

    @Test
    void norIsWhatALaterSubscriberLoadsOnAnotherThread() {
        Node node = app(Mode.LOCAL, Orders.class).start();
        Orders orders = node.bean(Orders.class);
        Mono<String> kept = Tenant.as("acme", () -> orders.mono(1));
        kept.block();
        node.cache("orders").evict(1);

        kept.subscribeOn(Schedulers.boundedElastic()).block();

        assertThat(read(orders, 1)).isEqualTo("acme 1:v1");
    }

    private static void assertThatOnlyTheCallersThreadStores(Supplier<Mono<Map<Integer, String>>> batch) {
        REGION.set("north");
        try {
            assertThat(batch.get().subscribeOn(Schedulers.boundedElastic()).block())
                    .containsValue("in null");
            assertThat(batch.get().block()).containsValue("in north");
        } finally {
            REGION.remove();
        }
        assertThat(batch.get().block()).containsValue("in north");
    }

    @Test
    void norIsItWhenADecoratorCarriesTheTenant() {
        Orders orders = app(Mode.LOCAL, Orders.class, Tenant.class, Tenant.Decorator.class)
                .start()
                .bean(Orders.class);

        Tenant.run("acme", () -> assertThatOnlyTheCallersThreadStores(() -> orders.regions(List.of(1))));
    }

    @Test
    void aKeyThatCallsOnlyTheJdkMakesNoSubscriberBlock() {
        Orders orders = app(Mode.LOCAL, Orders.class).start().bean(Orders.class);
        Gate gate = database.holdNext();
        CompletableFuture<String> leader = orders.byHash(1).toFuture();
        gate.awaitArrival();

        Caller<String> impatient = call(() -> orders.byHash(1)
                .timeout(Duration.ofMillis(50), Mono.just("fallback"))
                .block());

        assertThat(impatient.get()).isEqualTo("fallback");
        gate.open();
        assertThat(leader.join()).endsWith("1:v1");
    }

    @Test
    void norIsItWhenAKeyThatMightNeedTheThreadIsTheSameThere() {
        Orders orders = app(Mode.LOCAL, Orders.class).start().bean(Orders.class);

        assertThatOnlyTheCallersThreadStores(() -> orders.regionsByComputedKey(List.of(1)));
    }

    @EveryMode
    void whatABodyReadBeforeAnEvictionIsNotStoredByALaterSubscription(Mode mode) {
        Node node = app(mode, Orders.class).start();
        Orders orders = node.bean(Orders.class);
        Mono<String> early = orders.eager(1);
        database.write(1);
        node.cache("orders").evict(1);

        early.block();

        assertThat(orders.eager(1).block()).isEqualTo("1:v2");
        assertThat(early.block()).isEqualTo("1:v2");
    }

    @Test
    void withBackgroundLoadsABodyRunsOnlyForALoad() {
        Orders orders = app(Mode.LOCAL, Orders.class)
                .properties("stampede.defaults.refresh=background")
                .start()
                .bean(Orders.class);

        List<Mono<String>> calls = List.of(orders.eager(1), orders.eager(1));

        assertThat(calls).map(Mono::block).containsOnly("1:v1");
        assertThat(database.loads()).isOne();
    }

    @Test
    void aDecoratorDoesNotLetALoadWithoutTheThreadLocalsBeStored() {
        Orders orders = withOnePermit(Mode.LOCAL)
                .bean(TaskDecorator.class, task -> task)
                .start()
                .bean(Orders.class);
        Gate gate = database.holdAll();
        var futures = Tenant.as("acme", () -> List.of(orders.future(0), orders.future(2)));
        gate.open();
        futures.forEach(CompletableFuture::join);

        assertThat(read(orders, 2)).isEqualTo("acme 2:v1");
    }

    @EveryMode
    void aCallerWhoWaitedForAPrivateResultLoadsWithTheirOwnThreadLocals(Mode mode) {
        Orders orders = app(mode, Orders.class).start().bean(Orders.class);
        List<Supplier<String>> reads = List.of(
                () -> orders.privateFuture(1).join(),
                () -> orders.privateMono(2).block());
        for (Supplier<String> read : reads) {
            Gate gate = database.holdNext();
            var ann = call(() -> Tenant.as("ann", read));
            gate.awaitArrival();
            int waits = WaitingThreads.waits();
            var bob = call(() -> Tenant.as("bob", read));
            await().until(() -> WaitingThreads.waits() > waits);
            gate.open();

            assertThat(ann.get()).startsWith("ann ");
            assertThat(bob.get()).startsWith("bob ");
        }
    }

    @Test
    void aLoadWithoutTheThreadLocalsGivesNothingToItsNestedLoadsOrToAWaiterWhoHasTheirs() {
        Node node = withOnePermit(Mode.LOCAL)
                .properties("stampede.caches.headers.upstream=none")
                .start();
        Orders orders = node.bean(Orders.class);
        Supplier<CompletableFuture<String>> nested =
                () -> CompletableFuture.completedFuture(orders.blocking(1, () -> "of " + Tenant.name()));
        Gate gate = database.holdNext();
        var queued = onEventLoop(() -> List.of(orders.future(0), orders.from(1, nested)));
        var waiter = call(() -> Tenant.as("acme", () -> orders.from(1, nested).join()))
                .awaitWaiting();
        gate.open();

        queued.forEach(CompletableFuture::join);
        assertThat(waiter.get()).isEqualTo("of acme");
    }

    @Test
    void aLoadThatIsBuiltOnSuchALoadIsNotStored() {
        Node node = withOnePermit(Mode.LOCAL)
                .properties("stampede.caches.headers.upstream=none")
                .start();
        Orders orders = node.bean(Orders.class);
        Gate gate = database.holdNext();

        orders.blocking(1, () -> {
            var futures = List.of(orders.future(0), orders.future(1));
            gate.open();
            return futures.get(1).join();
        });

        assertThat(node.cache("headers").contains(1)).isFalse();
    }
}
