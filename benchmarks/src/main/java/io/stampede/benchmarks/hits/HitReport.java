package io.stampede.benchmarks.hits;

import io.stampede.benchmarks.app.Contender;
import io.stampede.benchmarks.report.Table;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiConsumer;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.infra.BenchmarkParams;
import org.openjdk.jmh.results.Result;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.util.Statistics;

/** JMH's results as tables. A row appears if everything that it needs was run. */
final class HitReport {

    /** The profiler also counts other threads, which adds a fraction of a byte. The smallest object has 16. */
    private static final double STRAY_BYTES = 4;

    /** The median of the iterations, and their quartiles: a mean would mostly count the machine's slow spells. */
    private record Score(double nanos, double low, double high, double bytes) {}

    private final Map<String, Score> scores = new HashMap<>();
    private final Table hits =
            new Table("A hit (" + Table.machine() + ")", "", "Benchmark", "Median, ns", "Quartiles", "Bytes");
    private final Table targets = Table.ofTargets();

    HitReport(Collection<RunResult> results) {
        for (RunResult result : results) {
            BenchmarkParams run = result.getParams();
            Statistics time = result.getPrimaryResult().getStatistics();
            Result<?> bytes = result.getSecondaryResults().get("gc.alloc.rate.norm");
            if (run.getMode() == Mode.AverageTime && bytes != null) {
                long unit = run.getTimeUnit().toNanos(1);
                scores.put(
                        run.getBenchmark()
                                .substring(HitReport.class.getPackageName().length() + 1),
                        new Score(
                                time.getPercentile(50) * unit,
                                time.getPercentile(25) * unit,
                                time.getPercentile(75) * unit,
                                bytes.getScore()));
            }
        }
    }

    void print() {
        addHits();
        addTargets();
        hits.print();
        targets.print();
    }

    private void addHits() {
        row("Floor.proxy", "Spring's proxy with an empty interceptor");
        row("Floor.caffeine", "Caffeine with a TTL, no proxy");
        row("Floor.both", "The proxy and Caffeine");
        row("LocalHit.stampede", Contender.LOCAL.label());
        row("LocalHit.stampedeLate", "Stampede LOCAL, past half of the ttl");
        row("LocalHit.cacheable", Contender.CAFFEINE.label());
        row("LocalHit.cacheableSync", Contender.CAFFEINE_SYNC.label());
        row("LocalHit.stampedeKey", Contender.LOCAL_BY_EXPRESSION.label());
        row("LocalHit.cacheableKey", Contender.CAFFEINE_BY_EXPRESSION.label());
        row("LocalHit.stampedeMillion", "Stampede LOCAL, 1,000,000 entries");
        row("Floor.bothMillion", "The proxy and Caffeine, 1,000,000 entries");
        row("RedisHit.stampedeNear", "Stampede LEASE, near copy");
        row("RedisHit.stampedeRemote", Contender.LEASE_WITHOUT_COPIES.label());
        row("RedisHit.lettuceGet", "Raw Lettuce GET");
        row("RedisHit.cacheable", Contender.REDIS.label());
        row("RedisHit.cacheableSync", Contender.REDIS_SYNC.label());
        row("RedisHit.cacheableLocking", Contender.REDIS_LOCKING.label());
        row("RedisHit.redisson", Contender.REDISSON.label());
        row("HotKey.localOne", "Stampede LOCAL, one key");
        row("HotKey.localTwo", "The same, in each of two threads");
        row("HotKey.nearOne", "Stampede near copy, one key");
        row("HotKey.nearTwo", "The same, in each of two threads");
        row("HotKey.cacheableOne", "@Cacheable on Caffeine, sync, one key");
        row("HotKey.cacheableTwo", "The same, in each of two threads");
    }

    private void addTargets() {
        faster("LOCAL against @Cacheable(sync) on Caffeine", "LocalHit.stampede", "LocalHit.cacheableSync", 3);
        faster("The same past half of the ttl", "LocalHit.stampedeLate", "LocalHit.cacheableSync", 3);
        faster("LOCAL against @Cacheable, key=\"#id\"", "LocalHit.stampedeKey", "LocalHit.cacheableKey", 6);
        compare("LocalHit.stampede", "Floor.proxy", (ours, floor) -> {
            double extra = ours.bytes - floor.bytes;
            targets.target(
                    "LOCAL allocates beyond the proxy and boxing",
                    Math.round(extra) + " bytes",
                    "nothing",
                    extra < STRAY_BYTES);
        });
        faster("Near copy against @Cacheable on Redis", "RedisHit.stampedeNear", "RedisHit.cacheable", 300);
        faster("near-cache=false against @Cacheable on Redis", "RedisHit.stampedeRemote", "RedisHit.cacheable", 1);
        scales("Two threads against one, LOCAL", "HotKey.local");
        scales("Two threads against one, near copy", "HotKey.near");
        compare("LocalHit.stampedeMillion", "Floor.bothMillion", (ours, floor) -> {
            double ratio = ours.nanos / floor.nanos;
            targets.target(
                    "1,000,000 entries against the proxy and Caffeine",
                    Table.times(ratio) + " the time",
                    "at most 1.5 x",
                    ratio <= 1.5);
        });
    }

    private void row(String benchmark, String label) {
        Score score = scores.get(benchmark);
        if (score != null) {
            hits.add(
                    label,
                    benchmark,
                    score.nanos,
                    Table.number(score.low) + " to " + Table.number(score.high),
                    Math.round(score.bytes));
        }
    }

    private void faster(String measure, String benchmark, String peer, int target) {
        compare(benchmark, peer, (ours, theirs) -> {
            double ratio = theirs.nanos / ours.nanos;
            targets.target(measure, Table.times(ratio) + " as fast", "at least " + target + " x", ratio >= target);
        });
    }

    private void scales(String measure, String prefix) {
        compare(prefix + "One", prefix + "Two", (one, two) -> {
            double ratio = 2 * one.nanos / two.nanos;
            targets.target(measure, Table.times(ratio) + " the throughput", "at least 1.7 x", ratio >= 1.7);
        });
    }

    private void compare(String first, String second, BiConsumer<Score, Score> comparison) {
        Score one = scores.get(first);
        Score other = scores.get(second);
        if (one != null && other != null) {
            comparison.accept(one, other);
        }
    }
}
