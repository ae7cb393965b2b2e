package io.stampede.history;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.Mode;
import io.stampede.concurrent.Time;
import io.stampede.faults.NodeClock;
import io.stampede.fixture.App;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Node;
import io.stampede.history.Checker.Verdict;
import io.stampede.history.Mischief.Kind;
import io.stampede.history.Mischief.Victim;
import io.stampede.testing.RedisProxy;
import io.stampede.testing.RedisServer;
import io.stampede.testing.Slow;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;

/**
 * Random work on a real fleet, judged by the {@link Checker}. {@code -Dhistory.operations} makes it run for longer.
 *
 * <p>The annotation only lifts the usual timeout, which cannot grow with the work. {@link #TIME_LIMIT} takes its place.
 */
@Timeout(value = Long.MAX_VALUE, unit = TimeUnit.NANOSECONDS)
@Slow
class HistoryTest extends FleetTest {

    private static final long SEED = Long.getLong("history.seed", 1);

    /** The least that each case does. */
    private static final long OPERATIONS = Long.getLong("history.operations", 8_000);

    private static final List<Kind> FAULTS = System.getProperty("history.faults") == null
            ? List.of(Kind.values())
            : Arrays.stream(System.getProperty("history.faults").split(",", -1))
                    .map(Kind::valueOf)
                    .toList();

    /** Two minutes for a case of the default size, which is several times what it needs. */
    @RegisterExtension
    static final TimeLimit TIME_LIMIT = new TimeLimit(Duration.ofSeconds(80).plusMillis(5 * OPERATIONS));

    private final History history = new History();

    /** @param copying how many of the three nodes keep near copies */
    @ParameterizedTest
    @CsvSource({"LEASE, 3, lettuce", "LEASE, 0, lettuce", "XFETCH, 3, jedis", "XFETCH, 0, lettuce", "LOCAL, 0, none"})
    void keepsThePromisesWithoutFaults(Mode mode, int copying, String client) {
        List<Node> nodes = IntStream.range(0, mode == Mode.LOCAL ? 1 : 3)
                .mapToObj(i -> healthy(mode, i, i < copying)
                        .properties("spring.data.redis.client-type=" + client)
                        .start())
                .toList();
        Workload workload = new Workload(nodes, history);

        workload.runUntil(() -> workload.operations() >= OPERATIONS, SEED).join();

        assertKept(mode, nodes, workload, copying + " nodes with copies, no faults");
    }

    @ParameterizedTest
    @CsvSource({"LEASE, 3", "XFETCH, 2"})
    void keepsThePromisesThroughFaults(Mode mode, int copying) {
        RedisServer redis = closing(RedisServer.start());
        List<Victim> victims = IntStream.range(0, 3)
                .mapToObj(i -> victim(mode, i, i < copying, redis))
                .toList();
        List<Node> nodes = victims.stream().map(Victim::node).toList();
        Random random = new Random(SEED + copying);
        Mischief mischief = new Mischief(redis, victims, history, random);
        Workload workload = new Workload(nodes, history);
        AtomicBoolean done = new AtomicBoolean();
        List<Kind> round = new ArrayList<>(FAULTS);
        int faults = 0;

        CompletableFuture<Void> work = workload.runUntil(done::get, SEED);
        try {
            do {
                Collections.shuffle(round, random);
                round.forEach(mischief::inflict);
                faults += round.size();
            } while (workload.operations() < OPERATIONS && !work.isDone());
        } finally {
            done.set(true);
        }
        work.join();

        assertKept(mode, nodes, workload, copying + " nodes with copies, " + faults + " faults");
    }

    @Test
    void theCheckerNoticesWhenTheFenceIsTakenOut() {
        List<Node> nodes = IntStream.range(0, 3)
                .mapToObj(i -> healthy(Mode.LEASE, i, true)
                        .prepared(context -> context.getBeanFactory().addBeanPostProcessor(new NoFence()))
                        .start())
                .toList();
        Workload workload = new Workload(nodes, history);

        // A round has about a hundred writes, and now and then none of them happens to race a load.
        List<String> broken = List.of();
        for (int round = 1; round <= 10 && !broken.contains("Evicted"); round++) {
            long operations = 5_000L * round;
            workload.runUntil(() -> workload.operations() >= operations, SEED + round)
                    .join();
            broken = verdict(Mode.LEASE, nodes, workload, "no fence").broken();
        }

        assertThat(broken).contains("Evicted");
    }

    /** No fault is recorded here, so a stall of the whole machine must not cost a lease. */
    private App healthy(Mode mode, int number, boolean copies) {
        return withRows(app(mode), number, copies).properties("stampede.defaults.lease.duration=10s");
    }

    /** Each node has Lettuce threads of its own, since a pause stops them too. */
    private Victim victim(Mode mode, int number, boolean copies, RedisServer redis) {
        RedisProxy network = closing(new RedisProxy(redis));
        NodeClock clock = new NodeClock(Duration.ofMinutes(5L * number));
        Node node = withRows(app(), number, copies)
                .autoConfigured(DataRedisAutoConfiguration.class)
                .onRedis(network.properties())
                .bean(Time.class, clock)
                .properties("stampede.defaults.mode=" + mode, "stampede.redis.timeout=500ms")
                .start();
        return new Victim(number, node, network, clock);
    }

    private App withRows(App app, int number, boolean copies) {
        return app.prepared(context ->
                        context.registerBean("rows", Rows.class, () -> new Rows(number, history, SEED + number)))
                .properties("stampede.defaults.near-cache=" + copies, "stampede.upstreams.db.concurrency=3");
    }

    private void assertKept(Mode mode, List<Node> nodes, Workload workload, String setting) {
        Verdict verdict = verdict(mode, nodes, workload, setting);
        assertThat(verdict.violations().stream().limit(5))
                .as("the first violations with seed %d, among %s", SEED, history.faults())
                .isEmpty();
        assertThat(history.reads().size())
                .as("reads, most of them hits")
                .isGreaterThan(history.loads().size());
        assertThat(history.reads().stream()
                        .filter(read -> Rows.cacheOf(read.key()) == Rows.Cache.HELD)
                        .count())
                .as("reads of values that stay in the process, some of them hits")
                .isGreaterThan(history.loads().stream()
                        .filter(load -> Rows.cacheOf(load.key()) == Rows.Cache.HELD)
                        .count());
        assertThat(history.writes()).isNotEmpty();
    }

    private Verdict verdict(Mode mode, List<Node> nodes, Workload workload, String setting) {
        await("background loads end")
                .until(() -> nodes.stream()
                        .flatMap(node -> node.caches().all().stream())
                        .allMatch(cache -> cache.flights() == 0));
        Verdict verdict = Checker.check(history, mode == Mode.LEASE);
        System.out.printf(
                "History of %s, %s, seed %d: %d operations, %d loads, %d writes, %d violations, %d reads and %d loads excused%n",
                mode,
                setting,
                SEED,
                workload.operations(),
                history.loads().size(),
                history.writes().size(),
                verdict.violations().size(),
                verdict.excusedReads(),
                verdict.excusedLoads());
        return verdict;
    }
}
