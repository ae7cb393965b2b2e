package io.stampede.benchmarks.rig;

import io.stampede.benchmarks.app.Contender;
import io.stampede.benchmarks.report.Options;
import io.stampede.benchmarks.report.Table;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/** A burst of cold keys meets an upstream that takes only a few calls at a time. The automatic limit must find that out. */
final class SmallUpstream implements Scenario {

    enum Kind {
        QUEUES("limit-queues", "an upstream that runs 8 calls and queues the rest"),
        THRASHES("limit-thrashes", "an upstream that loses throughput past 8 calls and times out at 5 s"),
        FIVE_CACHES("limit-five-caches", "five caches whose one upstream runs 8 calls and queues the rest"),
        TWO_SLOTS("limit-two-slots", "an upstream that runs 2 calls and queues the rest");

        private final String id;
        private final String description;

        Kind(String id, String description) {
            this.id = id;
            this.description = description;
        }
    }

    /** How much worse than a reference figure a result may be. */
    private static final double MARGIN = 1.25;

    private static final int HIGHEST_PEAK = 64;

    private final Kind kind;
    private final int keys;
    private final Duration cutOff;
    private final Map<Contender, Burst.Result> results = new ConcurrentHashMap<>();
    private final Map<Contender, Integer> loads = new ConcurrentHashMap<>();

    SmallUpstream(Kind kind, Options options) {
        this.kind = kind;
        keys = options.scaled(1000);
        cutOff = options.scaledSeconds(66);
    }

    @Override
    public String name() {
        return kind.id;
    }

    @Override
    public String title() {
        return "%,d cold keys at once, cut off after %s: %s".formatted(keys, Traffic.seconds(cutOff), kind.description);
    }

    @Override
    public List<String> columns() {
        return List.of("Mean demand", "Peak demand", "Warm after", "Loads", "Timed out", "Failed reads");
    }

    @Override
    public List<Contender> contenders() {
        Contender automatic =
                kind == Kind.FIVE_CACHES ? Entrants.automatic(Contender.LEASE, FiveCaches.NAMES) : Entrants.AUTOMATIC;
        // A budget of 8 is the right one for all but two slots.
        return kind == Kind.TWO_SLOTS
                ? Entrants.evenAndUneven(automatic, Entrants.UNLIMITED)
                : Entrants.evenAndUneven(automatic, Entrants.BUDGETED, Entrants.UNLIMITED);
    }

    @Override
    public Wave wave(Contender contender) {
        return kind == Kind.QUEUES || kind == Kind.FIVE_CACHES ? Wave.QUEUEING_UPSTREAMS : Wave.WEAK_UPSTREAMS;
    }

    @Override
    public Supplier<List<Object>> prepare(Trial trial) {
        Burst burst = new Burst(trial, start(trial));
        Upstream upstream = trial.upstream();
        Server server = switch (kind) {
            case QUEUES, FIVE_CACHES -> Server.queueing(Upstream.CAPACITY);
            case THRASHES -> Server.thrashing(Upstream.CAPACITY);
            case TWO_SLOTS -> Server.queueing(2);
        };
        return () -> {
            Turns.awaitStart();
            upstream.open(server, Entrants.sigma(trial.contender()));
            Burst.Result result = burst.run(0, keys, cutOff);
            upstream.close();
            results.put(trial.contender(), result);
            loads.put(trial.contender(), upstream.loads().size());
            return List.of(
                    result.meanDemand(),
                    upstream.peak(),
                    result.warm(),
                    upstream.loads().size(),
                    upstream.failures(),
                    result.failedReads());
        };
    }

    private Burst.Reader start(Trial trial) {
        Duration ttl = Duration.ofMinutes(10);
        if (kind != Kind.FIVE_CACHES) {
            return Burst.Reader.of(trial.start(ttl));
        }
        Burst.Reader reader = FiveCaches.reader(trial.start(ttl, FiveCaches.class));
        trial.practise(reader, FiveCaches.COUNT, Upstream.LOAD);
        return reader;
    }

    @Override
    public void compare(Trial trial) {
        Burst.Result result = results.get(trial.contender());
        if (result == null || !trial.hasAutomaticLimit()) {
            return;
        }
        boolean even = Entrants.sigma(trial.contender()) == 0;
        switch (kind) {
            case QUEUES -> {
                targetMeanDemand(trial, result, even ? 12 : 10);
                targetWarm(trial, result, even ? 0.98 : 1.06);
            }
            case THRASHES -> {
                targetMeanDemand(trial, result, 11);
                targetWarm(trial, result, even ? 1.05 : 1.10);
                double share = trial.upstream().failedShareAfter(Duration.ZERO);
                trial.target("loads that timed out", Table.percent(share), "under 1%", share < 0.01);
            }
            case FIVE_CACHES -> {
                targetMeanDemand(trial, result, even ? 28 : 36);
                targetWarm(trial, result, even ? 0.98 : 1.02);
            }
            case TWO_SLOTS -> {
                targetMeanDemand(trial, result, even ? 5.3 : 6.0);
                targetPace(trial);
            }
        }
        if (kind != Kind.FIVE_CACHES) {
            int peak = trial.upstream().peak();
            trial.target("peak demand", "" + peak, "at most " + HIGHEST_PEAK, peak <= HIGHEST_PEAK);
        }
    }

    private static void targetMeanDemand(Trial trial, Burst.Result result, double reference) {
        trial.targetAtMost("mean demand", result.meanDemand(), MARGIN * reference, Table::number);
    }

    private void targetWarm(Trial trial, Burst.Result result, double reference) {
        Burst.Result told = results.get(Entrants.onLoadsOf(trial.contender(), Entrants.BUDGETED));
        if (told != null) {
            double ratio = result.warmAfter() / told.warmAfter();
            trial.targetAtMost("time until warm, against budget 8", ratio, MARGIN * reference, Table::times);
        }
    }

    /** Stands for the time until warm where no contender is warm by the end. With no limit, no slot is ever idle. */
    private void targetPace(Trial trial) {
        Integer most = loads.get(Entrants.onLoadsOf(trial.contender(), Entrants.UNLIMITED));
        if (most != null) {
            double ratio = (double) most / trial.upstream().loads().size();
            trial.targetAtMost("time for each key, against no limit", ratio, MARGIN, Table::times);
        }
    }
}
