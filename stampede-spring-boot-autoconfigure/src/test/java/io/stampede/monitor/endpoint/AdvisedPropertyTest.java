package io.stampede.monitor.endpoint;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import io.stampede.Mode;
import io.stampede.StampedeSafe;
import io.stampede.core.policy.Setting;
import io.stampede.core.store.Backend;
import io.stampede.fixture.App;
import io.stampede.fixture.Gate;
import io.stampede.fixture.ManualTime;
import io.stampede.fixture.Node;
import io.stampede.monitor.advice.Recommendation;
import io.stampede.monitor.advice.Recommendation.Code;
import io.stampede.monitor.changes.RefreshChecker;
import io.stampede.testing.RedisServer;
import io.stampede.testing.Slowest;
import java.io.IOException;
import java.time.Duration;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.env.PropertiesPropertySourceLoader;
import org.springframework.core.env.PropertySource;
import org.springframework.core.io.ByteArrayResource;

/**
 * A workload raises each code. The advised property is pasted into a .properties file, and after a restart the same
 * workload raises it no more.
 */
@Slowest
class AdvisedPropertyTest extends OperatorTest {

    private static final String NAME = "user:profile";
    private static final String OWN = "stampede.caches.user-profile.";

    /** A new code needs a case in {@link #trial}, or its reason here. */
    private static final Map<Code, String> WITHOUT_PROPERTY = Map.of(
            Code.SELF_INVOCATION, "The call must change.",
            Code.CHANGED_WITHOUT_EVICTION, "It needs a database, so TableReportTest pastes its property.",
            Code.TABLE_WRITTEN_OFTEN, "The writes must evict single keys.",
            Code.TABLES_UNKNOWN, "The load must change.",
            Code.KEYS_UNUSABLE, "The annotation needs a key.",
            Code.POSSIBLE_CONGESTION, "It takes two properties, which CongestionAdviceTest pastes.",
            Code.NODE_SILENT, "The node must reach Redis again.",
            Code.PARTLY_ADOPTED, "It takes the same property on other nodes.",
            Code.FAILURES_HIDDEN, "The upstream must be mended.",
            Code.LOADS_FAILING, "The upstream must be mended.");

    static class Profiles {

        @StampedeSafe(name = NAME, ttl = "60s", key = "#id")
        public Object find(long id, Supplier<Object> load) {
            return load.get();
        }
    }

    /** @param workload uses a node, and returns the advice that it then has */
    private record Trial(App app, Function<Node, List<Recommendation>> workload) {}

    static Stream<Code> codesWithAProperty() {
        return EnumSet.allOf(Code.class).stream().filter(code -> !WITHOUT_PROPERTY.containsKey(code));
    }

    @ParameterizedTest
    @MethodSource("codesWithAProperty")
    void theAdvisedPropertyEndsTheAdvice(Code code) throws IOException {
        assertOneChangeEnds(code, trial(code));
    }

    private Trial trial(Code code) {
        return switch (code) {
            case JITTER_TOO_NARROW -> new Trial(oneAtATime(OWN + "jitter=0"), node -> inTurn(node, 40, 500, 0, 5));
            case UPSTREAM_TOO_SMALL ->
                new Trial(oneAtATime(OWN + "jitter=0", OWN + "ttl=10s"), node -> atRandom(node, 1000, 20, 50, 300));
            case HEAD_START_NEAR_TTL ->
                new Trial(local(OWN + "jitter=0", OWN + "beta=15"), node -> atRandom(node, 1, 300, 400, 20));
            case DELTA_AT_CEILING -> new Trial(local(), node -> inTurn(node, 1, 14_950, 10, 20));
            case LOAD_HUNG -> new Trial(local(OWN + "ttl=1h"), node -> whileLoadsAreHeld(node, 1, 70));
            case CALLERS_REJECTED ->
                new Trial(oneAtATime("stampede.upstreams.db.queue=7"), node -> whileLoadsAreHeld(node, 45, 0));
            case REFRESHES_FAILING -> new Trial(local(), this::failAfterOneLoad);
            case EVICTED_FOR_SIZE -> new Trial(local(OWN + "maximum-size=5"), node -> atRandom(node, 40, 20, 1, 120));
            case EVICTED_FOR_MEMORY ->
                new Trial(local("stampede.local.max-memory=1MB"), node -> atRandom(node, 9000, 1000, 0, 30));
            case SELDOM_READ -> new Trial(local(OWN + "ttl=5s"), node -> atRandom(node, 2000, 2, 1, 2000));
            case VALUES_RARELY_CHANGE ->
                new Trial(local(OWN + "ttl=5s"), node -> {
                    for (int second = 0; second < 40; second++) {
                        IntStream.range(0, 50)
                                .forEach(id -> node.bean(Profiles.class).find(id, () -> "same"));
                        pass(node, 1);
                    }
                    node.bean(RefreshChecker.class).run();
                    return advice(node);
                });
            case COPYING_COSTLY -> new Trial(local(), AdvisedPropertyTest::readALargeValue);
            case VALUES_UNSTORABLE ->
                new Trial(
                        watched(app(Mode.LEASE, Profiles.class)).properties("stampede.redis.max-value-size=1KB"),
                        node -> {
                            node.bean(Profiles.class).find(1, () -> "x".repeat(6000));
                            return advice(node);
                        });
            case BACKGROUND_FELL_BACK ->
                new Trial(
                        local(OWN + "refresh=BACKGROUND", OWN + "stale-while-revalidate=1m")
                                .with(Tenants.class),
                        AdvisedPropertyTest::refreshAsATenant);
            case REDIS_OUT -> redisThatStops();
            default -> throw new AssertionError(code + " needs a trial, or a reason in WITHOUT_PROPERTY");
        };
    }

    @Test
    void aLongerMaxWaitEndsTheRejectionsOfCallersWhoWaitedTooLong() throws IOException {
        Recommendation advice = assertOneChangeEnds(
                Code.CALLERS_REJECTED,
                new Trial(oneAtATime(OWN + "max-wait=2s"), node -> whileLoadsAreHeld(node, 5, 3)));

        assertThat(advice.property()).isEqualTo("stampede.caches.user-profile.max-wait");
    }

    @Test
    void theAdvisedTtlEndsTheAdviceThoughMostKeysHadYetToBeRead() throws IOException {
        App app = oneAtATime(OWN + "jitter=0", OWN + "ttl=10s");
        Recommendation early = only(Code.UPSTREAM_TOO_SMALL, atRandom(app.start(), 1000, 20, 50, 20));

        assertThat(atRandom(pasted(early, app).start(), 1000, 20, 50, 600)).isEmpty();
    }

    @Test
    void theAdvisedValuesStayPutUnderASteadyWorkload() {
        Node small = local(OWN + "maximum-size=5").start();
        Node brief = oneAtATime(OWN + "ttl=10s").start();
        atRandom(brief, 1200, 20, 50, 60);
        Set<String> sizes = new HashSet<>();
        Set<String> ttls = new HashSet<>();
        for (int round = 0; round < 80; round++) {
            sizes.add(
                    only(Code.EVICTED_FOR_SIZE, atRandom(small, 40, 20, 1, 10)).value());
            ttls.add(only(Code.UPSTREAM_TOO_SMALL, atRandom(brief, 1200, 20, 50, 10))
                    .value());
        }

        assertThat(sizes).containsExactly("100");
        assertThat(ttls).containsExactly("3m");
    }

    @Test
    void aPastedNameDoesNotRenameACacheThatAPropertyDeclares() throws IOException {
        App app = local("stampede.caches[a b].programmatic=true", "stampede.caches[a b].ttl=1m");
        String property = Setting.TTL.of("a b");

        Node node = pasted(new Recommendation(Code.SELDOM_READ, "", Map.of(), property, "5m"), app)
                .start();

        assertThat(node.engine("a b").policy().ttl()).hasMinutes(5);
    }

    private static Recommendation assertOneChangeEnds(Code code, Trial trial) throws IOException {
        Recommendation advice = only(code, trial.workload.apply(trial.app.start()));

        List<Recommendation> after =
                trial.workload.apply(pasted(advice, trial.app).start());

        // Old values hide failures from callers, but the upstream still fails.
        assertThat(after)
                .as("after %s=%s", advice.property(), advice.value())
                .extracting(Recommendation::code)
                .isEqualTo(code == Code.REFRESHES_FAILING ? List.of(Code.FAILURES_HIDDEN) : List.of());
        return advice;
    }

    private static Recommendation only(Code code, List<Recommendation> advice) {
        assertThat(advice).extracting(Recommendation::code).containsExactly(code);
        return advice.get(0);
    }

    private static App pasted(Recommendation advice, App app) throws IOException {
        byte[] line = (advice.property() + "=" + advice.value()).getBytes(UTF_8);
        PropertySource<?> file = new PropertiesPropertySourceLoader()
                .load("pasted", new ByteArrayResource(line))
                .get(0);
        return app.prepared(
                context -> context.getEnvironment().getPropertySources().addFirst(file));
    }

    private App local(String... properties) {
        return watched(app(Profiles.class, ManualTime.class)).properties(properties);
    }

    private App oneAtATime(String... properties) {
        return local(OWN + "upstream=db", "stampede.upstreams.db.concurrency=1").properties(properties);
    }

    private static List<Recommendation> advice(Node node) {
        return overview(node).caches().get(0).advice();
    }

    private static void read(Node node, long id, long loadMillis) {
        node.bean(Profiles.class).find(id, () -> {
            node.bean(ManualTime.class).advance(Duration.ofMillis(loadMillis));
            // A value that never changed would add VALUES_RARELY_CHANGE to the advice on trial.
            return node.bean(ManualTime.class).now();
        });
    }

    private static List<Recommendation> atRandom(Node node, int keys, int perSecond, long loadMillis, int seconds) {
        ManualTime time = node.bean(ManualTime.class);
        Random random = new Random(time.now() / 1_000_000_000);
        for (int i = 0; i < perSecond * seconds; i++) {
            long next = time.now() + 1_000_000_000 / perSecond;
            read(node, random.nextInt(keys), loadMillis);
            time.advance(Duration.ofNanos(Math.max(0, next - time.now())));
        }
        return advice(node);
    }

    private static List<Recommendation> inTurn(Node node, int keys, long loadMillis, int pauseSeconds, int rounds) {
        for (int round = 0; round < rounds; round++) {
            pass(node, pauseSeconds);
            IntStream.range(0, keys).forEach(id -> read(node, id, loadMillis));
        }
        return advice(node);
    }

    /** Sends three bursts of callers, each for a key of their own, whose loads stand still for so many seconds. */
    private List<Recommendation> whileLoadsAreHeld(Node node, int callers, int seconds) {
        List<Recommendation> advice = List.of();
        for (int burst = 0; burst < 3; burst++) {
            node.cache(NAME).clear();
            Gate gate = database.holdAll();
            List<Caller<Object>> calls =
                    callers(callers, id -> node.bean(Profiles.class).find(id, () -> database.read(id)));
            gate.awaitArrival();
            awaitAllButOneStopped(calls);
            pass(node, seconds);
            awaitAllButOneStopped(calls);
            advice = advice(node);
            gate.open();
            calls.forEach(Caller::failure);
            pass(node, 10);
        }
        return advice;
    }

    private static void awaitAllButOneStopped(List<Caller<Object>> calls) {
        await().until(() -> calls.stream()
                        .filter(call -> !call.isDone() && !call.isWaiting())
                        .count()
                <= 1);
    }

    private List<Recommendation> failAfterOneLoad(Node node) {
        read(node, 1, 10);
        for (int second = 0; second < 85; second++) {
            var unused = catchThrowable(() -> node.bean(Profiles.class).find(1, () -> {
                throw new IllegalStateException();
            }));
            pass(node, 1);
        }
        return advice(node);
    }

    private static List<Recommendation> readALargeValue(Node node) {
        for (int i = 0; i < 800; i++) {
            node.bean(Profiles.class)
                    .find(
                            1,
                            () -> IntStream.range(0, 20_000)
                                    .mapToObj(row -> new int[] {row})
                                    .toList());
            node.bean(ManualTime.class).advance(Duration.ofSeconds(1).dividedBy(800));
        }
        return advice(node);
    }

    private static List<Recommendation> refreshAsATenant(Node node) {
        for (int round = 0; round < 3; round++) {
            Tenants.as("acme", () -> node.bean(Profiles.class).find(1, () -> "profile"));
            await().until(() -> node.engine(NAME).flights() == 0);
            pass(node, 61);
        }
        return advice(node);
    }

    private Trial redisThatStops() {
        RedisServer redis = closing(RedisServer.start());
        App app = watched(app(Profiles.class)).onRedis(redis.properties()).properties("stampede.redis.timeout=3s");
        return new Trial(app, node -> {
            redis.kill();
            await().atMost(Duration.ofSeconds(30)).until(() -> node.redis().state() == Backend.ConnectionState.DOWN);
            node.bean(Profiles.class).find(1, () -> "profile");
            return advice(node);
        });
    }
}
