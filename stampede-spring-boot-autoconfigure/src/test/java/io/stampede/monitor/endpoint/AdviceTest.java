package io.stampede.monitor.endpoint;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.within;
import static org.awaitility.Awaitility.await;

import io.stampede.Mode;
import io.stampede.StampedeSafe;
import io.stampede.UpstreamBusyException;
import io.stampede.core.store.Backend;
import io.stampede.fixture.App;
import io.stampede.fixture.Gate;
import io.stampede.fixture.Node;
import io.stampede.fixture.Products;
import io.stampede.monitor.advice.Recommendation;
import io.stampede.monitor.advice.Recommendation.Code;
import io.stampede.testing.RedisServer;
import io.stampede.testing.Slow;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.context.Lifecycle;

/** Each piece of advice is raised by its cause, and the same use raises none once its own fix is applied. */
@Slow
class AdviceTest extends OperatorTest {

    private static final String[] ONE_AT_A_TIME = {ITEMS + "upstream=db", "stampede.upstreams.db.concurrency=1"};

    private static List<Recommendation> advice(Node node) {
        return overview(node).caches().get(0).advice();
    }

    private static Recommendation raisedAndFixed(Code code, App app, Consumer<Node> use) {
        return seenAndFixed(code, app, node -> {
            use.accept(node);
            return advice(node);
        });
    }

    private static Recommendation seenAndFixed(Code code, App app, Function<Node, List<Recommendation>> use) {
        List<Recommendation> raised = use.apply(app.startAtOnce());
        assertThat(raised).extracting(Recommendation::code).containsExactly(code);
        Recommendation advice = raised.get(0);
        assertThat(advice.figures()).isNotEmpty();
        assertThat(use.apply(app.properties(fix(advice)).start())).isEmpty();
        return advice;
    }

    private static String fix(Recommendation advice) {
        return advice.property() + "=" + advice.value();
    }

    @Test
    void aHealthyCacheHasNoneWhileItWarmsUpRunsOrIdles() {
        Node node = items().start();
        assertThat(advice(node)).isEmpty();
        readKeys(node, 200, 20);
        assertThat(advice(node)).isEmpty();
        for (int round = 0; round < 30; round++) {
            readKeys(node, 200, 20);
            readEvenly(node, 0, 100, 5);
            assertThat(advice(node)).isEmpty();
        }
        pass(node, 70);
        assertThat(advice(node)).isEmpty();
    }

    @Test
    void aJitterNarrowerThanTheSpreadNeeded() {
        Recommendation advice = raisedAndFixed(
                Code.JITTER_TOO_NARROW,
                items(ONE_AT_A_TIME).properties(ITEMS + "jitter=10%"),
                node -> readKeys(node, 40, 500));

        assertThat(fix(advice)).isEqualTo(ITEMS + "jitter=auto");
        assertThat(advice.figures().get("spreadNeededMillis").doubleValue()).isCloseTo(20_000, within(1.0));
        assertThat(advice.figures()).containsEntry("jitterWindowMillis", 6000.0).containsEntry("keys", 40L);
    }

    @Test
    void aSpreadWiderThanAutomaticJitterGoes() {
        Recommendation advice =
                raisedAndFixed(Code.JITTER_TOO_NARROW, items(ONE_AT_A_TIME), node -> readKeys(node, 70, 500));

        assertThat(fix(advice)).isEqualTo(ITEMS + "jitter=65%");
    }

    @Test
    void anUpstreamTooSmallForTheWorkingSet() {
        Recommendation advice =
                raisedAndFixed(Code.UPSTREAM_TOO_SMALL, items(ONE_AT_A_TIME), node -> readKeys(node, 110, 500));

        assertThat(fix(advice)).isEqualTo(ITEMS + "ttl=3m");
    }

    @Test
    void keysThatAreKeptWarmNeedOnlyFitIntoTheTtlAndAreAllInTheForecast() {
        Node node = items(ONE_AT_A_TIME).properties(ITEMS + "keep-warm=30m").start();
        // Refreshes on other threads would move the clock.
        node.context().getBean("stampedeRuntime", Lifecycle.class).stop();

        readKeys(node, 100, 500);

        assertThat(advice(node)).isEmpty();
        assertThat(overview(node).upstreams().get(0).due().loads().stream()
                        .mapToLong(Long::longValue)
                        .sum())
                .isBetween(105L, 110L);
        readKeys(node, 115, 500);
        assertThat(advice(node)).extracting(Recommendation::code).containsExactly(Code.UPSTREAM_TOO_SMALL);
    }

    @Test
    void anXFetchHeadStartNearTheTtl() {
        database.takes(Duration.ofMillis(50));
        App app = watched(app(Mode.XFETCH, Products.class)).properties("stampede.caches.products.beta=1500");

        Recommendation advice = raisedAndFixed(Code.HEAD_START_NEAR_TTL, app, node -> {
            for (int i = 0; i < 300; i++) {
                node.bean(Products.class).find(1);
            }
        });

        assertThat(fix(advice)).isEqualTo("stampede.caches.products.mode=LEASE");
    }

    @Test
    void aDeltaAtTheCeilingThatTheTtlSets() {
        Recommendation advice = raisedAndFixed(Code.DELTA_AT_CEILING, items(), node -> readKeys(node, 1, 14_950));

        assertThat(fix(advice)).isEqualTo(ITEMS + "ttl=3m");
    }

    @Test
    void aDeltaAtAnExplicitCeiling() {
        Recommendation advice =
                raisedAndFixed(Code.DELTA_AT_CEILING, items(ITEMS + "max-delta=100ms"), node -> readKeys(node, 1, 950));

        assertThat(fix(advice)).isEqualTo(ITEMS + "max-delta=2s");
    }

    @Test
    void aHungLoad() {
        Recommendation advice = seenAndFixed(Code.LOAD_HUNG, items(ITEMS + "ttl=1h"), node -> {
            Gate gate = database.holdNext();
            Caller<String> caller = call(() -> node.bean(Items.class).find(1));
            gate.awaitArrival();
            pass(node, 70);
            List<Recommendation> whileHung = advice(node);
            gate.open();
            caller.get();
            assertThat(advice(node)).isEmpty();
            return whileHung;
        });

        assertThat(fix(advice)).isEqualTo(ITEMS + "load-timeout=4m");
    }

    @Test
    void callersThatAFullQueueTurnsAwayAreCountedAndAdvisedOn() {
        Node node =
                items(ONE_AT_A_TIME).properties("stampede.upstreams.db.queue=2").start();
        readKeys(node, 1, 0);
        Gate gate = database.holdAll();
        List<Caller<String>> admitted = callers(3, i -> node.bean(Items.class).find(1 + i));
        gate.awaitArrival();
        await().until(() -> overview(node).upstreams().get(0).queued() == 2);
        Runnable turnedAway =
                () -> assertThat(catchThrowable(() -> node.bean(Items.class).find(9)))
                        .isInstanceOf(UpstreamBusyException.class);

        IntStream.range(0, 10).forEach(i -> turnedAway.run());

        assertThat(report(node, "items").rejected()).isEqualTo(10);
        assertThat(advice(node)).singleElement().satisfies(advice -> {
            assertThat(advice.message()).startsWith("10 of 11 requests").contains("queue of upstream 'db'");
            assertThat(fix(advice)).isEqualTo("stampede.upstreams.db.queue=20");
        });

        // Loads that would take longer than the minute in which they came fit into no queue.
        node.engine("items").stats().recordLoadTime(Duration.ofSeconds(30).toNanos(), 1);
        assertThat(advice(node).get(0).property()).isNull();
        assertThat(advice(node).get(0).message()).contains("more waiting would not help");

        gate.open();
        results(admitted);
        pass(node, 62);
        assertThat(advice(node)).isEmpty();
    }

    private void failFor30Seconds(Node node) {
        database.failsWith(null);
        readKeys(node, 1, 10);
        database.failsWith(() -> new IllegalStateException("secret"));
        pass(node, 55);
        for (int second = 0; second < 30; second++) {
            var unused = catchThrowable(() -> node.bean(Items.class).find(0));
            pass(node, 1);
        }
    }

    @Test
    void failingRefreshesUntilStaleValuesCoverThemAndThenUntilTheUpstreamIsMended() {
        App app = items();
        Node bare = app.start();
        failFor30Seconds(bare);
        assertThat(advice(bare)).extracting(Recommendation::code).containsExactly(Code.REFRESHES_FAILING);
        Recommendation advice = advice(bare).get(0);
        assertThat(advice.message()).contains("IllegalStateException").doesNotContain("secret");

        Node covered = app.properties(fix(advice)).start();
        failFor30Seconds(covered);
        assertThat(advice(covered)).extracting(Recommendation::code).containsExactly(Code.FAILURES_HIDDEN);

        database.failsWith(null);
        readEvenly(covered, 0, 1, 16);
        assertThat(advice(covered)).isEmpty();
    }

    @Test
    void coldLoadsThatAllFailUntilTheUpstreamIsMended() {
        Node node = items().start();
        database.failsWith(IllegalStateException::new);
        for (long id : List.of(0L, 1L, 2L)) {
            assertThat(catchThrowable(() -> node.bean(Items.class).find(id))).isInstanceOf(IllegalStateException.class);
        }

        assertThat(advice(node)).extracting(Recommendation::code).containsExactly(Code.LOADS_FAILING);
        assertThat(advice(node).get(0).property()).isNull();
        assertThat(advice(node).get(0).message()).startsWith("3 of 3 loads").doesNotContain("stale-if-error");

        database.failsWith(null);
        pass(node, 2);
        readKeys(node, 3, 1);
        assertThat(advice(node)).isEmpty();
    }

    @Test
    void entriesLeavingForSizeUntilAMinuteAfterTheLast() {
        raisedAndFixed(Code.EVICTED_FOR_SIZE, items(ITEMS + "maximum-size=50"), node -> readKeys(node, 200, 1));

        Node node = items(ITEMS + "maximum-size=50").start();
        readKeys(node, 200, 1);
        pass(node, 55);
        assertThat(advice(node)).hasSize(1);
        pass(node, 10);
        assertThat(advice(node)).isEmpty();
    }

    static class Values {

        @StampedeSafe(name = "values", ttl = "10m", key = "1")
        public Object of(Supplier<Object> value) {
            return value.get();
        }
    }

    private Recommendation unstorable(Object value, String... properties) {
        return raisedAndFixed(
                Code.VALUES_UNSTORABLE,
                watched(app(Mode.LEASE, Values.class)).properties(properties),
                node -> node.bean(Values.class).of(() -> value));
    }

    @Test
    void aValueThatIsTooLarge() {
        Recommendation advice = unstorable("secret".repeat(1000), "stampede.redis.max-value-size=1KB");

        assertThat(advice.property()).isEqualTo("stampede.redis.max-value-size");
        assertThat(advice.message()).doesNotContain("secret");
    }

    @Test
    void aValueThatStaysInTheProcessHasNoneAndOneThatIsNotCachedHasNoSetting() {
        Node node = watched(app(Mode.LEASE, Values.class)).start();
        node.bean(Values.class).of(() -> Pattern.compile("a"));
        assertThat(advice(node)).isEmpty();

        node.cache("values").clear();
        node.bean(Values.class).of(() -> Stream.of("a"));
        assertThat(advice(node)).singleElement().satisfies(advice -> {
            assertThat(advice.code()).isEqualTo(Code.VALUES_UNSTORABLE);
            assertThat(advice.message()).contains("not cached", "each caller").doesNotContain("LOCAL");
            assertThat(advice.property()).isNull();
        });
    }

    @Test
    void anArgumentThatCannotBeAKey() {
        Node node = watched(app(Mode.LOCAL, Searches.class)).start();
        node.bean(Searches.class).find("tea");
        assertThat(advice(node)).isEmpty();

        node.bean(Searches.class).find((Runnable) () -> {});

        assertThat(advice(node)).singleElement().satisfies(advice -> {
            assertThat(advice.code()).isEqualTo(Code.KEYS_UNUSABLE);
            assertThat(advice.message()).contains("Searches.find", "lambda", "key=");
        });
    }

    static class Searches {

        @StampedeSafe(name = "searches", ttl = "10m")
        public String find(Object filter) {
            return "found";
        }
    }

    @Test
    void redisBeingOutIsOneItemForAllCachesUntilItIsBack() {
        RedisServer redis = closing(RedisServer.start());
        App app = watched(app(Products.class, Searches.class, Values.class))
                .onRedis(redis.properties())
                .properties("stampede.redis.timeout=3s");
        Node node = app.start();
        redis.kill();
        await().atMost(Duration.ofSeconds(30)).until(() -> node.redis().state() == Backend.ConnectionState.DOWN);

        assertThat(overview(node).redis().state()).isEqualTo("DOWN");
        assertThat(overview(node).caches())
                .flatExtracting(CacheReport::advice)
                .singleElement()
                .satisfies(advice -> assertThat(advice.message()).contains("Redis is out", "3 caches"));
        assertThat(report(node, "values").advice())
                .extracting(Recommendation::code)
                .containsExactly(Code.REDIS_OUT);

        redis.restart();
        await().atMost(Duration.ofSeconds(30)).until(() -> advice(node).isEmpty());
    }
}
