package io.stampede.benchmarks.rig;

import io.stampede.benchmarks.app.Contender;
import io.stampede.benchmarks.app.Fleet;
import io.stampede.benchmarks.report.Options;
import io.stampede.benchmarks.report.Table;
import io.stampede.benchmarks.rig.Reads.Ending;
import io.stampede.benchmarks.rig.Upstream.Load;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** One key, read all the time, through many expiries. */
final class HotKey implements Scenario {

    private static final Duration TTL = Duration.ofSeconds(3);
    private static final double XFETCH_LOADS = 2.72;

    private final Traffic traffic;

    HotKey(Options options) {
        traffic = new Traffic(300, 1, options.scaledSeconds(30), Duration.ofSeconds(8));
    }

    @Override
    public String name() {
        return "hot-key";
    }

    @Override
    public String title() {
        return "Hot key, ttl " + Traffic.seconds(TTL) + ": " + traffic.describe();
    }

    @Override
    public List<String> columns() {
        return List.of(
                "Loads a cycle",
                "Loads a second",
                "Peak demand",
                "Waited for own load",
                "Waited for another's",
                "p99",
                "Oldest value",
                "Unserved");
    }

    @Override
    public List<Contender> contenders() {
        Stream<Contender> annotated = Stream.of(Contender.LOCAL, Contender.XFETCH, Contender.LEASE)
                .flatMap(mode -> Stream.of(mode, Entrants.background(mode)));
        return Entrants.withPeers(
                Stream.concat(annotated, Stream.of(Contender.REDIS_ADOPTED)).toArray(Contender[]::new));
    }

    @Override
    public Wave wave(Contender contender) {
        return Wave.HOT_KEY;
    }

    @Override
    public Supplier<List<Object>> prepare(Trial trial) {
        Fleet fleet = trial.start(TTL);
        Upstream upstream = trial.upstream();
        boolean shared = trial.contender().isShared();
        return () -> {
            upstream.unlimited(Upstream.LOAD);
            IntStream.range(0, shared ? 1 : fleet.size())
                    .mapToObj(node ->
                            CompletableFuture.runAsync(() -> fleet.catalog(node).find(0), Threads.POOL))
                    .toList()
                    .forEach(CompletableFuture::join);
            upstream.open(Upstream.LOAD);
            Reads reads = trial.drive(fleet, traffic);
            List<Load> loads = upstream.loads();
            double perCycle = loadsPerCycle(upstream, shared);
            long own = reads.waiting().count(Ending.LOADED);
            long others = reads.waiting().all().size() - own;
            if (trial.contender().isStampede()) {
                judge(trial, perCycle, own, others);
                judgeRefreshes(trial, shared ? 1 : fleet.size());
            }
            return List.of(
                    Table.number(perCycle) + (shared ? "" : " on each node"),
                    loads.size() * 1e3 / traffic.length().toMillis(),
                    upstream.peak(),
                    own,
                    others,
                    reads.latency(0.99),
                    Table.time(reads.oldest()),
                    reads.unserved());
        };
    }

    /**
     * A cycle is a run of loads that overlap, in the fleet or on one node. One that begins as the traffic ends would be
     * too small, and is left out.
     */
    private double loadsPerCycle(Upstream upstream, boolean shared) {
        long lastStart = upstream.origin()
                + traffic.length().minus(Upstream.LOAD.multipliedBy(2)).toNanos();
        Map<Integer, Long> busyUntil = new HashMap<>();
        int cycles = 0;
        int loads = 0;
        for (Load load : upstream.loads().stream()
                .sorted(Comparator.comparingLong(Load::began))
                .toList()) {
            int cache = shared ? 0 : load.node();
            boolean begins = load.began() > busyUntil.getOrDefault(cache, Long.MIN_VALUE);
            if (!begins || load.began() < lastStart) {
                cycles += begins ? 1 : 0;
                loads++;
                busyUntil.merge(cache, load.ended(), Math::max);
            }
        }
        return (double) loads / cycles;
    }

    /** Each value must be replaced before it expires, and on the thread that the refresh setting names. */
    private void judgeRefreshes(Trial trial, int caches) {
        List<Load> loads = trial.upstream().loads();
        long origin = trial.upstream().origin();
        long longest = 0;
        for (int cache = 0; cache < caches; cache++) {
            long loadedAt = origin;
            for (Load load : loads) {
                if (caches == 1 || load.node() == cache) {
                    longest = Math.max(longest, load.ended() - loadedAt);
                    loadedAt = load.ended();
                }
            }
            longest = Math.max(longest, origin + traffic.length().toNanos() - loadedAt);
        }
        trial.target(
                "longest time without a new value",
                Table.time((double) longest),
                "at most the ttl",
                longest <= TTL.toNanos());

        long byCallers = trial.reads().count(Ending.LOADED);
        long expected = trial.contender().properties().contains(Entrants.IN_BACKGROUND) ? 0 : loads.size();
        trial.target("loads on a caller's thread", "" + byCallers, "" + expected, byCallers == expected);
        trial.targetAllServed();
    }

    private static void judge(Trial trial, double perCycle, long own, long others) {
        List<String> properties = trial.contender().properties();
        double most = properties.containsAll(Contender.XFETCH.properties()) ? XFETCH_LOADS : 1;
        trial.target("loads a cycle", Table.number(perCycle), "at most " + Table.number(most), perCycle <= most);
        if (properties.contains(Entrants.IN_BACKGROUND)) {
            trial.target("reads that waited", "" + (own + others), "0", own + others == 0);
        } else {
            trial.target("reads that waited for another's load", "" + others, "0", others == 0);
        }
        double oldest = trial.reads().oldest();
        trial.target("oldest value", Table.time(oldest), "at most the ttl", oldest <= (double) TTL.toNanos());
    }
}
