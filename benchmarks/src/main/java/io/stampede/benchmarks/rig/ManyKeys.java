package io.stampede.benchmarks.rig;

import io.stampede.benchmarks.app.Contender;
import io.stampede.benchmarks.app.Fleet;
import io.stampede.benchmarks.report.Options;
import io.stampede.benchmarks.report.Table;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;

/** The many-keys load on a budget, from a warm-up at one instant to well past the first expiry. */
final class ManyKeys implements Scenario {

    private static final Contender BACKGROUND = Entrants.background(Entrants.BUDGETED);

    private static final Contender KEPT_WARM =
            Entrants.BUDGETED.variant("warm", "half the ttl and keepWarm", "stampede.defaults.keep-warm=30m");

    private final Duration ttl;
    private final Contender stale;
    private final Traffic traffic;

    ManyKeys(Options options) {
        ttl = options.scaledSeconds(120);
        stale = Entrants.BUDGETED.variant(
                "stale",
                "half the ttl and as much staleWhileRevalidate",
                "stampede.defaults.stale-while-revalidate=" + ttl.dividedBy(2));
        traffic = new Traffic(500, options.scaled(1000), options.scaledSeconds(180), Duration.ofSeconds(5));
    }

    @Override
    public String name() {
        return "many-keys";
    }

    @Override
    public String title() {
        return "%,d keys warmed together, ttl %s: %s"
                .formatted(traffic.keys(), Traffic.seconds(ttl), traffic.describe());
    }

    @Override
    public List<String> columns() {
        return List.of(
                "Peak demand",
                "Loads",
                "Reads that waited",
                "p99.9",
                "Longest",
                "Oldest value",
                "Unserved",
                "Warmed within");
    }

    @Override
    public List<Contender> contenders() {
        return List.of(BACKGROUND, stale, KEPT_WARM, Entrants.BUDGETED);
    }

    @Override
    public Wave wave(Contender contender) {
        return Wave.MANY_KEYS;
    }

    @Override
    public Supplier<List<Object>> prepare(Trial trial) {
        boolean halved = trial.contender().equals(stale) || trial.contender().equals(KEPT_WARM);
        Fleet fleet = trial.start(halved ? ttl.dividedBy(2) : ttl);
        WarmUp warmUp = new WarmUp(trial, fleet, traffic.keys());
        return () -> {
            double spread = warmUp.run();
            Reads reads = trial.drive(fleet, traffic);
            judge(trial, reads);
            return List.of(
                    trial.upstream().peak(),
                    trial.upstream().loads().size(),
                    Table.percent(reads.waitingShare()),
                    reads.latency(0.999),
                    reads.latency(1),
                    Table.time(reads.oldest()),
                    reads.unserved(),
                    Table.time(spread));
        };
    }

    private static void judge(Trial trial, Reads reads) {
        boolean onCallers = trial.contender().equals(Entrants.BUDGETED);
        double share = reads.waitingShare();
        trial.targetBudget();
        trial.targetAllServed();
        trial.target(
                "reads that waited",
                Table.percent(share),
                onCallers ? "under 2.5%" : "under 0.1%",
                share < (onCallers ? 0.025 : 0.001));
        if (onCallers) {
            trial.target(
                    "p99.9",
                    reads.latency(0.999),
                    "under two load times",
                    reads.latencies().at(0.999) < 2.0 * Upstream.LOAD.toNanos());
        }
    }
}
