package io.stampede.promises;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import io.stampede.Mode;
import io.stampede.StampedeSafe;
import io.stampede.core.budget.Budget;
import io.stampede.fixture.App;
import io.stampede.fixture.Database;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Gate;
import io.stampede.fixture.Node;
import io.stampede.fixture.Products;
import io.stampede.testing.Slow;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** An automatic limit protects a small upstream, and does no harm to one that has room. */
@Slow
class AutomaticLimitTest extends FleetTest {

    private static final String[] AUTOMATIC = {"stampede.defaults.upstream=db", "stampede.upstreams.db.concurrency=auto"
    };

    private static final String[] SECOND_APART = {
        "stampede.caches.second.upstream=other", "stampede.upstreams.other.concurrency=auto"
    };

    static class Lookups {

        @StampedeSafe(name = "first", ttl = "10m", key = "#id")
        public String first(long id, Callable<String> load) throws Exception {
            return load.call();
        }

        @StampedeSafe(name = "second", ttl = "10m", key = "#id")
        public String second(long id, Callable<String> load) throws Exception {
            return load.call();
        }

        @StampedeSafe(name = "later", ttl = "10m")
        public CompletableFuture<Long> later(long id) {
            Executor delayed = CompletableFuture.delayedExecutor(50, TimeUnit.MILLISECONDS, Runnable::run);
            return CompletableFuture.supplyAsync(() -> id, delayed);
        }
    }

    private App limited(Mode mode, Class<?>... beans) {
        return app(mode, beans).properties(AUTOMATIC);
    }

    private static Budget budget(Node node, String cache) {
        return node.engine(cache).upstream().budget();
    }

    private static <T> List<Caller<T>> calls(int count, IntFunction<Callable<T>> each) {
        return IntStream.range(0, count).mapToObj(i -> call(each.apply(i))).toList();
    }

    /** With no limit nearly all fail. That none does is checked in virtual time, where no pause of the JVM misleads a trial. */
    @Test
    void anUpstreamThatTimesOutPastEightCallsFailsFew() throws Exception {
        Lookups lookups = limited(Mode.LOCAL, Lookups.class)
                .properties(SECOND_APART)
                .start()
                .bean(Lookups.class);
        AtomicInteger running = new AtomicInteger();
        AtomicInteger next = new AtomicInteger();
        AtomicInteger failed = new AtomicInteger();
        Callable<String> fragile = () -> {
            double millis = 40 * Math.pow(Math.max(1, running.incrementAndGet() / 8.0), 1.3);
            Database.pause(Duration.ofMillis((long) Math.min(millis, 1300)));
            running.decrementAndGet();
            if (millis > 1300) {
                throw new IllegalStateException("timed out");
            }
            return "value";
        };

        // The first loads are the measure of later ones, so they must not spend their time on loading classes.
        results(calls(200, id -> () -> lookups.second(id, () -> "warm")));

        results(calls(200, thread -> () -> {
            for (int id = next.getAndIncrement(); id < 2000; id = next.getAndIncrement()) {
                long key = id;
                failed.addAndGet(catchThrowable(() -> lookups.first(key, fragile)) == null ? 0 : 1);
            }
            return thread;
        }));

        assertThat(failed).hasValueLessThan(200);
    }

    @Test
    void tenThousandCallersAtOnceAllGetTheirValues() {
        Lookups lookups = limited(Mode.LOCAL, Lookups.class)
                .properties(SECOND_APART)
                .start()
                .bean(Lookups.class);

        List<CompletableFuture<Long>> values = Mono.fromCallable(() ->
                        IntStream.range(0, 10_000).mapToObj(lookups::later).toList())
                .subscribeOn(Schedulers.parallel())
                .block();

        assertThat(values.stream().mapToLong(CompletableFuture::join).sum()).isEqualTo(9_999L * 10_000 / 2);
    }

    @Test
    void loadsThatWaitForEachOtherFinishAndHoldUpNoOtherCache() throws Exception {
        Node node = limited(Mode.LOCAL, Lookups.class).properties(SECOND_APART).start();
        Lookups lookups = node.bean(Lookups.class);
        CountDownLatch all = new CountDownLatch(11);
        var callers = calls(
                11,
                id -> () -> lookups.first(id, () -> {
                    all.countDown();
                    return "met " + all.await(30, SECONDS);
                }));
        await().until(() -> budget(node, "first").queued() == 3);

        assertThat(lookups.second(1, () -> "other")).isEqualTo("other");
        assertThat(budget(node, "first").queued()).isEqualTo(3);
        assertThat(results(callers)).containsOnly("met true");
    }

    @Test
    void nestedCallsFinishOnTheSameCacheOnOtherThreadsAndAcrossCaches() {
        Lookups lookups = limited(Mode.LOCAL, Lookups.class)
                .properties(SECOND_APART)
                .start()
                .bean(Lookups.class);
        CountDownLatch full = new CountDownLatch(16);
        Callable<Boolean> bothLimitsAreUsedUp = () -> {
            full.countDown();
            return full.await(30, SECONDS);
        };

        var firsts = calls(
                8,
                id -> () -> lookups.first(
                        id,
                        () -> bothLimitsAreUsedUp.call()
                                + lookups.first(id + 10, () -> " same")
                                + lookups.second(id + 10, () -> " across")));
        var seconds = calls(
                8,
                id -> () -> lookups.second(
                        id,
                        () -> bothLimitsAreUsedUp.call()
                                + call(() -> lookups.first(id + 20, () -> " elsewhere"))
                                        .get()));

        assertThat(results(firsts)).containsOnly("true same across");
        assertThat(results(seconds)).containsOnly("true elsewhere");
    }

    @Test
    void nodesThatQueueForTheSameKeysLoadEachOnceAndSeeAnEvictionDuringTheWait() {
        List<Node> nodes = limited(Mode.LEASE, Products.class).start(2);
        Gate gate = database.holdAll();
        var holders = callers(16, i -> nodes.get(i % 2).bean(Products.class).find(100 + i));
        await().until(() -> nodes.stream()
                .allMatch(node -> budget(node, "products").running()
                                + budget(node, "products").queued()
                        == 8));
        var waiting = callers(40, i -> nodes.get(i % 2).bean(Products.class).find(i / 2));
        waiting.forEach(Caller::awaitWaiting);

        nodes.get(0).bean(Products.class).update(7);
        gate.open();

        results(holders);
        assertThat(results(waiting)).filteredOn(value -> value.startsWith("7:")).containsExactly("7:v2", "7:v2");
        assertThat(database.loads()).isEqualTo(36);
    }

    @Test
    void aValueKeptForErrorsIsNotServedJustBecauseTheLimitHasNotGrown() {
        Node node = limited(Mode.LOCAL, Products.class)
                .properties("stampede.defaults.stale-if-error=1h")
                .start();
        Products products = node.bean(Products.class);
        products.find(1);
        database.write(1L);
        node.cache("products").expire(1L);
        Gate gate = database.holdAll();
        var holders = callers(60, i -> products.find(100 + i));
        await().until(() -> budget(node, "products").queued() > 0);

        Caller<String> caller = call(() -> products.find(1)).awaitWaiting();
        gate.open();

        assertThat(caller.get()).isEqualTo("1:v2");
        results(holders);
    }

    /** The upstream throws at once while 8 calls run. That holds the limit down only if the exception is a failure. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void exceptionsThatAreAnswersAreNoFailures(boolean answer) {
        Node node = limited(Mode.LOCAL, Lookups.class)
                .properties("stampede.answer-exceptions=java.lang.ArithmeticException")
                .start();
        Semaphore slots = new Semaphore(8);
        Callable<String> refusing = () -> {
            if (!slots.tryAcquire()) {
                // With quicker refusals, the callers on a busy machine would be too few at once to fill any limit.
                Database.pause(Duration.ofMillis(30));
                throw answer ? new ArithmeticException() : new IllegalStateException();
            }
            Database.pause(Duration.ofMillis(150));
            slots.release();
            return "value";
        };

        AtomicInteger ids = new AtomicInteger();
        AtomicInteger refused = new AtomicInteger();
        AtomicBoolean limited = new AtomicBoolean();
        // Finding the limit takes about a second, and longer on a busy machine.
        long end = System.nanoTime() + Duration.ofSeconds(answer ? 3 : 8).toNanos();

        results(calls(40, thread -> () -> {
            while (System.nanoTime() < end && !limited.get()) {
                Throwable thrown =
                        catchThrowable(() -> node.bean(Lookups.class).first(ids.incrementAndGet(), refusing));
                refused.addAndGet(thrown == null ? 0 : 1);
                limited.compareAndSet(false, budget(node, "first").isKnownLimit());
            }
            return thread;
        }));

        assertThat(refused).hasPositiveValue();
        assertThat(limited.get()).isEqualTo(!answer);
    }

    @Test
    void noneTurnsTheLimitOffAndAutoGivesANamedUpstreamOne() {
        Node node = app(Mode.LOCAL, Products.class, Lookups.class)
                .properties(
                        "stampede.defaults.upstream=db",
                        "stampede.upstreams.db.concurrency= Auto ",
                        "stampede.caches.products.upstream=None")
                .start();
        Gate gate = database.holdAll();
        Lookups lookups = node.bean(Lookups.class);

        var limited = calls(
                14,
                id -> () -> id < 7
                        ? lookups.first(id, () -> database.read(id))
                        : lookups.second(id, () -> database.read(id)));
        await().until(() -> budget(node, "first").queued() == 6);
        var unlimited = callers(50, node.bean(Products.class)::find);
        await().until(() -> database.running() >= 58);

        assertThat(node.engine("products").upstream()).isNull();
        gate.open();
        results(limited);
        results(unlimited);
    }

    @Test
    void aRateIsKeptBesideAnAutomaticConcurrency() {
        List<Node> nodes = app(Mode.LEASE, Products.class)
                .properties(
                        "stampede.defaults.upstream=db",
                        "stampede.upstreams.db.concurrency=auto",
                        "stampede.upstreams.db.rate=5/1s")
                .start(2);

        results(callers(16, i -> nodes.get(i % 2).bean(Products.class).find(i / 2)));

        long[] starts =
                database.calls().stream().mapToLong(Database.Call::at).sorted().toArray();
        assertThat(starts).hasSize(8);
        assertThat(IntStream.range(5, 8).mapToObj(i -> Duration.ofNanos(starts[i] - starts[i - 5])))
                .allMatch(gap -> gap.compareTo(Duration.ofSeconds(1)) >= 0);
    }
}
