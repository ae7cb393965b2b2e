package io.stampede.benchmarks.rig;

import io.stampede.benchmarks.app.Clock;
import io.stampede.benchmarks.app.Contender;
import io.stampede.benchmarks.app.Fleet;
import io.stampede.benchmarks.report.Options;
import io.stampede.benchmarks.report.Table;
import io.stampede.benchmarks.rig.Upstream.Load;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** A hot key is evicted faster than it can be loaded. */
final class EvictedHotKey implements Scenario {

    private static final int EVICTIONS_PER_SECOND = 50;
    private static final Contender SPACED =
            Contender.LEASE.variant("interval", "lease.min-interval 1 s", "stampede.defaults.lease.min-interval=1s");

    private final Traffic traffic;

    EvictedHotKey(Options options) {
        traffic = new Traffic(300, 1, options.scaledSeconds(20), Duration.ofSeconds(5));
    }

    @Override
    public String name() {
        return "evicted-hot-key";
    }

    @Override
    public String title() {
        return "A hot key evicted " + EVICTIONS_PER_SECOND + " times a second: " + traffic.describe();
    }

    @Override
    public List<String> columns() {
        return List.of("Evictions", "Loads a second", "Peak demand", "Median", "Longest", "Unserved");
    }

    @Override
    public List<Contender> contenders() {
        return List.of(SPACED, Contender.LEASE);
    }

    @Override
    public Wave wave(Contender contender) {
        return Wave.LIGHT;
    }

    @Override
    public Supplier<List<Object>> prepare(Trial trial) {
        Fleet fleet = trial.start(Duration.ofMinutes(10));
        return () -> {
            trial.upstream().open(Upstream.LOAD);
            CompletableFuture<Integer> evictions = CompletableFuture.supplyAsync(() -> evict(fleet), Threads.POOL);
            Reads reads = trial.drive(fleet, traffic);
            var starts =
                    trial.upstream().loads().stream().mapToLong(Load::began).summaryStatistics();
            double perSecond = (starts.getCount() - 1) * 1e9 / (starts.getMax() - starts.getMin());
            if (trial.contender().equals(SPACED)) {
                trial.target("loads a second", Table.number(perSecond), "at most 1", perSecond <= 1);
                trial.targetAllServed();
            }
            return List.of(
                    evictions.join(),
                    perSecond,
                    trial.upstream().peak(),
                    reads.latency(0.5),
                    reads.latency(1),
                    reads.unserved());
        };
    }

    private int evict(Fleet fleet) {
        long start = System.nanoTime();
        int evictions = 0;
        while (System.nanoTime() - start < traffic.length().toNanos()) {
            fleet.catalog(evictions++).evict(0);
            Clock.sleepUntil(start
                    + Duration.ofSeconds(evictions)
                            .dividedBy(EVICTIONS_PER_SECOND)
                            .toNanos());
        }
        return evictions;
    }
}
