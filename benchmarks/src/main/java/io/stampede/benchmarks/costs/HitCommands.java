package io.stampede.benchmarks.costs;

import io.stampede.benchmarks.app.Clock;
import io.stampede.benchmarks.app.Contender;
import io.stampede.benchmarks.app.Fleet;
import io.stampede.benchmarks.app.Product;
import io.stampede.benchmarks.report.Options;
import io.stampede.benchmarks.report.Table;
import java.time.Duration;
import java.util.List;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/** What a hit asks of Redis. */
final class HitCommands {

    private static final int KEYS = 1024;

    /** A heartbeat more or less than the idle rate predicts is spread over all hits. */
    private static final double NOISE = 0.005;

    private HitCommands() {}

    static Table measure(Options options, Table targets) {
        Table table = new Table("Redis's work for one hit", "", "Client commands", "Commands in scripts", "CPU, us");
        for (Contender contender : List.of(
                Contender.LEASE,
                Contender.LEASE_WITHOUT_COPIES,
                Contender.REDIS,
                Contender.REDIS_ADOPTED,
                Contender.REDIS_LOCKING,
                Contender.REDISSON)) {
            Work hit = perHit(contender, options.scaled(5000));
            table.add(contender.label(), hit.commands(), hit.scripted(), hit.cpuMicros());
            if (contender.isStampede()) {
                int expected = contender.equals(Contender.LEASE) ? 0 : 1;
                targets.target(
                        "Commands for a hit: " + contender.label(),
                        Table.number(hit.commands()),
                        "" + expected,
                        Math.abs(hit.commands() - expected) < NOISE);
            }
        }
        return table;
    }

    private static Work perHit(Contender contender, int hits) {
        try (Fleet fleet = new Fleet(contender, 1, node -> id -> Product.of(id, 0), List.of())) {
            if (contender.isStampede()) {
                Clock.sleep(Fleet.SETTLING);
            }
            IntConsumer read = call -> fleet.catalog(0).find(call % KEYS);
            IntStream.range(0, 2 * KEYS).forEach(read);
            try (RedisMeter meter = new RedisMeter(fleet.redis(), Duration.ofMillis(500))) {
                return meter.each(hits, read);
            }
        }
    }
}
