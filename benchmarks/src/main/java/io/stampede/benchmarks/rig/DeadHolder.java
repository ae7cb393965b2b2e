package io.stampede.benchmarks.rig;

import io.stampede.benchmarks.app.Contender;
import io.stampede.benchmarks.app.Fleet;
import io.stampede.benchmarks.report.Options;
import io.stampede.benchmarks.report.Table;
import io.stampede.benchmarks.report.Timings;
import io.stampede.benchmarks.rig.Reads.Ending;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;

/**
 * A node is killed while it loads a cold key. Readers then ask for that key and for one that has a value. Stampede's
 * node also dies in the middle of refreshing the second; the peers on Redis never load a key that has a value.
 */
final class DeadHolder implements Scenario {

    private static final long COLD = 0;
    private static final long WARM = 1;
    private static final Duration TTL = Duration.ofSeconds(12);
    private static final Duration LIMIT = Duration.ofMillis(1500).plus(Upstream.LOAD);

    private final Traffic traffic;

    DeadHolder(Options options) {
        traffic = new Traffic(40, 2, Duration.ofSeconds(5), options.scaledSeconds(35));
    }

    @Override
    public String name() {
        return "dead-holder";
    }

    @Override
    public String title() {
        return "The loading node gets kill -9: " + traffic.describe();
    }

    @Override
    public List<String> columns() {
        return List.of("Cold key: longest wait", "Cold key: loads", "Key with a value: waited for another", "Unserved");
    }

    @Override
    public List<Contender> contenders() {
        return List.of(
                Contender.LEASE,
                Entrants.background(Entrants.BUDGETED),
                Contender.REDIS,
                Contender.REDIS_SYNC,
                Contender.REDIS_LOCKING,
                Contender.REDISSON);
    }

    @Override
    public Wave wave(Contender contender) {
        return contender.equals(Contender.REDIS_LOCKING) ? Wave.POLLING : Wave.LIGHT;
    }

    @Override
    public Supplier<List<Object>> prepare(Trial trial) {
        Fleet fleet = trial.start(TTL);
        Holder holder = new Holder(trial, fleet);
        Upstream upstream = trial.upstream();
        return () -> {
            upstream.open(Upstream.LOAD);
            fleet.catalog(0).find(WARM);
            if (trial.contender().isStampede()) {
                holder.hold(WARM);
            }
            holder.hold(COLD);
            holder.kill();
            Reads reads = trial.drive(fleet, traffic);
            Reads cold = reads.where(read -> read.key() == COLD);
            Reads warm = reads.where(read -> read.key() == WARM);
            long loads =
                    upstream.loads().stream().filter(load -> load.key() == COLD).count();
            long waited = warm.waiting().all().size() - warm.waiting().count(Ending.LOADED);
            double served = firstServed(cold) - (double) reads.all().get(0).scheduled();
            if (trial.contender().isStampede()) {
                trial.targetAllServed();
                trial.target("callers with a value who waited for another", "" + waited, "0", waited == 0);
                trial.target(
                        "cold callers served after",
                        Table.time(served),
                        "at most 1.5 s and a load",
                        Math.max(served, cold.latencies().longest()) <= (double) LIMIT.toNanos());
                trial.target("loads of the cold key", "" + loads, "1", loads == 1);
            }
            return List.of(cold.latency(1), loads, waited + " of " + warm.all().size(), reads.unserved());
        };
    }

    private static double firstServed(Reads reads) {
        return new Timings(reads.all().stream().mapToLong(read -> read.scheduled() + read.latency())).at(0);
    }
}
