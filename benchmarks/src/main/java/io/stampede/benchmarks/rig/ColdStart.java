package io.stampede.benchmarks.rig;

import io.stampede.benchmarks.app.Contender;
import io.stampede.benchmarks.app.Fleet;
import io.stampede.benchmarks.report.Options;
import io.stampede.benchmarks.report.Table;
import io.stampede.benchmarks.rig.Upstream.Load;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;

/** The many-keys load meets empty caches. Nothing expires during the run. */
final class ColdStart implements Scenario {

    private final Traffic traffic;

    ColdStart(Options options) {
        traffic = new Traffic(500, options.scaled(1000), options.scaledSeconds(57), Duration.ofSeconds(3));
    }

    @Override
    public String name() {
        return "cold-start";
    }

    @Override
    public String title() {
        return "Cold start on %,d keys: %s".formatted(traffic.keys(), traffic.describe());
    }

    @Override
    public List<String> columns() {
        return List.of("Peak demand", "Loads", "Keys loaded", "Warm after", "Median", "p99", "Unserved");
    }

    @Override
    public List<Contender> contenders() {
        // Nothing gets old enough for the two ways of refreshing to differ.
        return Entrants.withPeers(Entrants.AUTOMATIC, Entrants.BUDGETED).stream()
                .filter(contender -> !contender.equals(Contender.CAFFEINE_STALE))
                .toList();
    }

    @Override
    public Wave wave(Contender contender) {
        if (contender.isStampede()) {
            // The peers' herds all begin at one instant, and would hold up the renewal of leases.
            return Wave.STAMPEDES_COLD_START;
        }
        return contender.equals(Contender.REDIS_LOCKING) ? Wave.POLLING : Wave.COLD_START;
    }

    @Override
    public Supplier<List<Object>> prepare(Trial trial) {
        Fleet fleet = trial.start(Duration.ofMinutes(10));
        Upstream upstream = trial.upstream();
        return () -> {
            upstream.open(Upstream.LOAD);
            Reads reads = trial.drive(fleet, traffic);
            List<Load> loads = upstream.loads();
            long keys = loads.stream().mapToLong(Load::key).distinct().count();
            double warmAfter = warmAfter(upstream, trial.contender().isShared() ? 1 : fleet.size());
            String warm = Double.isNaN(warmAfter) ? "not by the end" : Table.time(warmAfter);
            if (trial.hasBudget()) {
                double limit = 1.1 * traffic.keys() * Upstream.LOAD.toNanos() / Upstream.CAPACITY;
                trial.targetBudget();
                trial.targetAllServed();
                trial.target(
                        "loads",
                        loads.size() + " of " + keys + " keys",
                        "each key once",
                        loads.size() == keys && keys == traffic.keys());
                trial.target("warm after", warm, "at most " + Table.time(limit), warmAfter <= limit);
            }
            return List.of(
                    upstream.peak(),
                    loads.size(),
                    keys,
                    warm,
                    reads.latency(0.5),
                    reads.latency(0.99),
                    reads.unserved());
        };
    }

    /** The time until each of so many separate caches had loaded every key, or NaN if that never came. */
    private double warmAfter(Upstream upstream, int caches) {
        Set<Long> filled = new HashSet<>();
        for (Load load : upstream.loads()) {
            filled.add(load.key() * caches + load.node() % caches);
            if (filled.size() == traffic.keys() * caches) {
                return (double) (load.ended() - upstream.origin());
            }
        }
        return Double.NaN;
    }
}
