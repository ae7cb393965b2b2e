package io.stampede.history;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.Mode;
import io.stampede.fixture.App;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Node;
import io.stampede.history.Checker.Verdict;
import io.stampede.testing.Slow;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Random work on a real fleet, judged by the {@link Checker}. {@code -Dhistory.operations} makes it run for longer.
 *
 * <p>The annotation only lifts the usual timeout, which cannot grow with the work. {@link #TIME_LIMIT} takes its place.
 */
@Timeout(value = Long.MAX_VALUE, unit = TimeUnit.NANOSECONDS)
@Slow
abstract class AbstractHistoryTest extends FleetTest {

    static final long SEED = Long.getLong("history.seed", 1);

    /** The least that each case does. */
    static final long OPERATIONS = Long.getLong("history.operations", 8_000);

    /** Two minutes for a case of the default size, which is several times what it needs. */
    @RegisterExtension
    static final TimeLimit TIME_LIMIT = new TimeLimit(Duration.ofSeconds(80).plusMillis(5 * OPERATIONS));

    final History history = new History();

    /** Inflicts all the faults in a random order, over and over until the nodes have done enough work. */
    void assertKeptThrough(List<Runnable> faults, Random random, Mode mode, List<Node> nodes, String setting) {
        Workload workload = new Workload(nodes, history);
        AtomicBoolean done = new AtomicBoolean();
        List<Runnable> round = new ArrayList<>(faults);
        int inflicted = 0;
        CompletableFuture<Void> work = workload.runUntil(done::get, SEED);
        try {
            do {
                Collections.shuffle(round, random);
                for (Runnable fault : round) {
                    workload.mute(random.nextInt(nodes.size()));
                    fault.run();
                    inflicted++;
                }
            } while (workload.operations() < OPERATIONS && !work.isDone());
        } finally {
            done.set(true);
        }
        work.join();

        assertKept(mode, nodes, workload, setting + ", " + inflicted + " faults");
    }

    App withRows(App app, int number, boolean copies) {
        if (number == 0 && copies) {
            app.properties("stampede.caches.MIDDLE.mode=LOCAL");
        }
        return app.with(Layers.class)
                .prepared(context ->
                        context.registerBean("rows", Rows.class, () -> new Rows(number, history, SEED + number)))
                .properties("stampede.defaults.near-cache=" + copies, "stampede.upstreams.db.concurrency=3")
                // The checker holds this cache to outage-ttl, which applies only while permits are spare.
                .properties("stampede.caches.LASTING.upstream=none")
                .properties("stampede.redis.outage-ttl=" + Rows.OUTAGE_TTL.toMillis() + "ms");
    }

    void assertKept(Mode mode, List<Node> nodes, Workload workload, String setting) {
        Verdict verdict = verdict(mode, nodes, workload, setting);
        verdict.violations().stream().limit(5).forEach(System.out::println);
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

    Verdict check(boolean leased) {
        return Checker.check(history, leased);
    }

    Verdict verdict(Mode mode, List<Node> nodes, Workload workload, String setting) {
        await("background loads end")
                .until(() -> nodes.stream()
                        .flatMap(node -> node.caches().all().stream())
                        .allMatch(cache -> cache.flights() == 0));
        Verdict verdict = check(mode == Mode.LEASE);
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
