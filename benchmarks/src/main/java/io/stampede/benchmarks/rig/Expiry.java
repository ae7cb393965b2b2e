package io.stampede.benchmarks.rig;

import io.stampede.benchmarks.app.Contender;
import io.stampede.benchmarks.app.Fleet;
import io.stampede.benchmarks.report.Options;
import io.stampede.benchmarks.report.Table;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;

/** Keys that were warmed together expire together. Loading them all takes the upstream two thirds of their ttl. */
final class Expiry implements Scenario {

    static final String NAME = "expiry";

    private final Duration ttl;
    private final Traffic traffic;

    Expiry(Options options) {
        ttl = options.scaledSeconds(15);
        traffic = new Traffic(300, options.scaled(200), options.scaledSeconds(50), Duration.ofSeconds(5));
    }

    @Override
    public String name() {
        return NAME;
    }

    @Override
    public String title() {
        return "%d keys warmed together, ttl %s: %s"
                .formatted(traffic.keys(), Traffic.seconds(ttl), traffic.describe());
    }

    @Override
    public List<String> columns() {
        return List.of("Peak demand", "Loads", "Reads that waited", "p99", "Oldest value", "Unserved", "Warmed within");
    }

    @Override
    public List<Contender> contenders() {
        return Entrants.withPeers(
                Entrants.AUTOMATIC,
                Entrants.BUDGETED,
                Entrants.background(Entrants.BUDGETED),
                Entrants.UNLIMITED,
                Entrants.automatic(Contender.LOCAL));
    }

    @Override
    public Wave wave(Contender contender) {
        if (contender.isStampede() && contender.isShared()) {
            // The others' herds come at one instant, and can stall this process past Stampede's Redis timeout.
            return Wave.STAMPEDES_EXPIRY;
        }
        return contender.equals(Contender.REDIS_LOCKING) ? Wave.POLLING : Wave.EXPIRY;
    }

    @Override
    public Supplier<List<Object>> prepare(Trial trial) {
        Fleet fleet = trial.start(ttl);
        WarmUp warmUp = new WarmUp(trial, fleet, traffic.keys());
        return () -> {
            double spread = warmUp.run();
            Reads reads = trial.drive(fleet, traffic);
            if (trial.hasBudget()) {
                trial.targetBudget();
            }
            return List.of(
                    trial.upstream().peak(),
                    trial.upstream().loads().size(),
                    Table.percent(reads.waitingShare()),
                    reads.latency(0.99),
                    Table.time(reads.oldest()),
                    reads.unserved(),
                    Table.time(spread));
        };
    }
}
