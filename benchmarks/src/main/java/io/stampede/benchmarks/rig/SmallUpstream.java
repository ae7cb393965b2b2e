package io.stampede.benchmarks.rig;

import io.stampede.benchmarks.app.Clock;
import io.stampede.benchmarks.app.Contender;
import io.stampede.benchmarks.app.Fleet;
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

    /** The first moment of a burst keeps the processors busy, so the trials of a wave begin one after another. */
    private static final Object START = new Object();

    private static final Duration BETWEEN_STARTS = Duration.ofSeconds(1);

    private final Kind kind;
    private final int keys;
    private final Duration cutOff;
    private final Map<Contender, Burst.Result> results = new ConcurrentHashMap<>();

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
        // With no limit, every request thread queues at the upstream. It is enough to show that for one that queues.
        return kind == Kind.QUEUES || kind == Kind.THRASHES
                ? Entrants.evenAndUneven(Entrants.AUTOMATIC, Entrants.BUDGETED, Entrants.UNLIMITED)
                : Entrants.evenAndUneven(Entrants.AUTOMATIC, Entrants.BUDGETED);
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
            synchronized (START) {
                Clock.sleep(BETWEEN_STARTS);
            }
            upstream.open(server, Entrants.sigma(trial.contender()));
            Burst.Result result = burst.run(0, keys, cutOff);
            upstream.close();
            results.put(trial.contender(), result);
            return List.of(
                    result.meanDemand(),
                    upstream.peak(),
                    result.warm(),
                    upstream.loads().size(),
                    upstream.timeouts(),
                    result.failedReads());
        };
    }

    private Burst.Reader start(Trial trial) {
        Duration ttl = Duration.ofMinutes(10);
        if (kind != Kind.FIVE_CACHES) {
            Fleet fleet = trial.start(ttl);
            return (node, key) -> fleet.catalog(node).find(key);
        }
        Burst.Reader reader = FiveCaches.reader(trial.start(ttl, FiveCaches.class));
        trial.practise(reader, FiveCaches.COUNT);
        return reader;
    }

    @Override
    public void compare(Trial trial) {
        Burst.Result result = results.get(trial.contender());
        if (result == null || !trial.hasAutomaticLimit()) {
            return;
        }
        Upstream upstream = trial.upstream();
        switch (kind) {
            case QUEUES -> {
                targetMeanDemand(trial, result, 20);
                trial.target("peak demand", "" + upstream.peak(), "at most 48", upstream.peak() <= 48);
                targetWarm(trial, result, 1.1);
            }
            case THRASHES -> {
                targetWarm(trial, result, 1.25);
                double share = (double) upstream.timeouts()
                        / (upstream.timeouts() + upstream.loads().size());
                trial.target("loads that timed out", Table.percent(share), "under 1%", share < 0.01);
            }
            case FIVE_CACHES -> targetMeanDemand(trial, result, 40);
            case TWO_SLOTS -> targetMeanDemand(trial, result, 10);
        }
    }

    private static void targetMeanDemand(Trial trial, Burst.Result result, int most) {
        trial.target("mean demand", Table.number(result.meanDemand()), "at most " + most, result.meanDemand() <= most);
    }

    private void targetWarm(Trial trial, Burst.Result result, double most) {
        Burst.Result told = results.get(Entrants.onLoadsOf(trial.contender(), Entrants.BUDGETED));
        if (told != null) {
            double ratio = result.warmAfter() / told.warmAfter();
            String measured = Double.isNaN(ratio) ? "not by the end" : Table.times(ratio);
            trial.target("time until warm, against budget 8", measured, "at most " + Table.times(most), ratio <= most);
        }
    }
}
