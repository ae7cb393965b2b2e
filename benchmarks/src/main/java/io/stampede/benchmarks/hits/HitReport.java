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
        row("LocalHit.cacheableWithStarter", Contender.CAFFEINE_WITH_STARTER.label());
        row("LocalHit.cacheableLeftOut", Contender.CAFFEINE_LEFT_OUT.label());
        row("LocalHit.cacheableAdopted", Contender.CAFFEINE_ADOPTED.label());
        row("LocalHit.cacheableSync", Contender.CAFFEINE_SYNC.label());
        row("LocalHit.stampedeKey", Contender.LOCAL_BY_EXPRESSION.label());
        row("LocalHit.cacheableKey", Contender.CAFFEINE_BY_EXPRESSION.label());
        row("LocalHit.stampedeMillion", "Stampede LOCAL, 1,000,000 entries");
        row("Floor.bothMillion", "The proxy and Caffeine, 1,000,000 entries");
        row("RedisHit.stampedeNear", "Stampede LEASE, near copy");
        row("RedisHit.stampedeRemote", Contender.LEASE_WITHOUT_COPIES.label());
        row("RedisHit.lettuceGet", "Raw Lettuce GET");
        row("RedisHit.cacheable", Contender.REDIS.label());
        row("RedisHit.cacheableAdopted", Contender.REDIS_ADOPTED.label());
        row("RedisHit.cacheableAdoptedNear", Contender.REDIS_ADOPTED_NEAR.label());
        row("RedisHit.cacheableSync", Contender.REDIS_SYNC.label());
        row("RedisHit.cacheableLocking", Contender.REDIS_LOCKING.label());
        row("RedisHit.redisson", Contender.REDISSON.label());
        row("ValueHit.beanLocal", "A mutable bean: Stampede LOCAL");
        row("ValueHit.beanNear", "A mutable bean: Stampede near copy");
        row("ValueHit.beanCaffeine", "A mutable bean: @Cacheable on Caffeine, sync, which shares it");
        row("ValueHit.beanRedis", "A mutable bean: @Cacheable on Redis");
        row("ValueHit.listLocal", "A list of 50 beans: Stampede LOCAL");
        row("ValueHit.listNear", "A list of 50 beans: Stampede near copy");
        row("ValueHit.listCaffeine", "A list of 50 beans: @Cacheable on Caffeine, sync, which shares it");
        row("ValueHit.listRedis", "A list of 50 beans: @Cacheable on Redis");
        row("ValueHit.listByHand", "A list of 50 beans: a hand-written copy, no cache");
        row("KeyHit.twoLocal", "A key of two arguments: Stampede LOCAL");
        row("KeyHit.twoCaffeine", "A key of two arguments: @Cacheable on Caffeine, sync");
        row("KeyHit.recordLocal", "A record as the key: Stampede LOCAL");
        row("KeyHit.recordCaffeine", "A record as the key: @Cacheable on Caffeine, sync");
        row("KeyHit.uuidLocal", "A UUID as the key: Stampede LOCAL");
        row("KeyHit.uuidCaffeine", "A UUID as the key: @Cacheable on Caffeine, sync");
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
        atMost("@Cacheable with only the starter", "LocalHit.cacheableWithStarter", "LocalHit.cacheable", 1.05);
        atMost("@Cacheable, not adopted", "LocalHit.cacheableLeftOut", "LocalHit.cacheable", 1.05);
        atMost("@Cacheable on Caffeine, adopted", "LocalHit.cacheableAdopted", "LocalHit.cacheable", 1.3);
        atMost("@Cacheable on Redis, adopted", "RedisHit.cacheableAdopted", "RedisHit.cacheable", 1.1);
        faster("The same with near-cache=true", "RedisHit.cacheableAdoptedNear", "RedisHit.cacheable", 100);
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
        atMost(
                "1,000,000 entries against the proxy and Caffeine",
                "LocalHit.stampedeMillion",
                "Floor.bothMillion",
                1.5);
        faster("A bean, near copy, against @Cacheable on Redis", "ValueHit.beanNear", "ValueHit.beanRedis", 250);
        faster("A list of 50, near copy, against @Cacheable on Redis", "ValueHit.listNear", "ValueHit.listRedis", 40);
        atMost("A list of 50, near copy, against a hand-written copy", "ValueHit.listNear", "ValueHit.listByHand", 3);
        faster("A bean, LOCAL, against @Cacheable(sync) on Caffeine", "ValueHit.beanLocal", "ValueHit.beanCaffeine", 1);
        faster("A key of two arguments, against @Cacheable(sync)", "KeyHit.twoLocal", "KeyHit.twoCaffeine", 2);
        faster("A record as the key, against @Cacheable(sync)", "KeyHit.recordLocal", "KeyHit.recordCaffeine", 2);
        faster("A UUID as the key, against @Cacheable(sync)", "KeyHit.uuidLocal", "KeyHit.uuidCaffeine", 2);
    }

    private void atMost(String measure, String benchmark, String floor, double target) {
        compare(benchmark, floor, (ours, theirs) -> {
            double ratio = ours.nanos / theirs.nanos;
            targets.target(measure, Table.times(ratio) + " the time", "at most " + target + " x", ratio <= target);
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
