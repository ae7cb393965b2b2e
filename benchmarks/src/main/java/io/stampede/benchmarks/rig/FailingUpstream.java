package io.stampede.benchmarks.rig;

import io.stampede.benchmarks.app.Contender;
import io.stampede.benchmarks.app.Fleet;
import io.stampede.benchmarks.report.Options;
import io.stampede.benchmarks.report.Table;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;

/** A burst of cold keys meets an upstream whose calls fail when too many run. The automatic limit must prevent that. */
final class FailingUpstream implements Scenario {

    enum Kind {
        TIMES_OUT("limit-times-out", "takes 15 ms, slows down past 8 calls and times out past 64", 2000, 200, 15),
        REFUSES("limit-refuses", "answers 503 at once past 8 calls", 1000, Trial.NODES * Workers.THREADS, 400);

        private final String id;
        private final String description;
        private final int keys;
        private final int threads;
        private final Duration loadTime;

        Kind(String id, String description, int keys, int threads, int loadMillis) {
            this.id = id;
            this.description = description;
            this.keys = keys;
            this.threads = threads;
            loadTime = Duration.ofMillis(loadMillis);
        }
    }

    private static final int TIMES_OUT_PAST = 64;
    private static final Duration TO_LEARN = Duration.ofSeconds(2);

    /** With no limit, failed reads are sent again so often that they keep the processors busy. */
    private static final Duration UNLIMITED_CUT_OFF = Duration.ofSeconds(4);

    private final Kind kind;
    private final int keys;
    private final Duration cutOff;

    FailingUpstream(Kind kind, Options options) {
        this.kind = kind;
        keys = options.scaled(kind.keys);
        cutOff = options.scaledSeconds(66);
    }

    @Override
    public String name() {
        return kind.id;
    }

    @Override
    public String title() {
        return "%,d cold keys on %d threads, cut off after %s, or %s with no limit: an upstream that %s"
                .formatted(
                        keys,
                        kind.threads,
                        Traffic.seconds(cutOff),
                        Traffic.seconds(UNLIMITED_CUT_OFF),
                        kind.description);
    }

    @Override
    public List<String> columns() {
        return List.of("Mean demand", "Peak demand", "Warm after", "Loads", "Failed reads", "Loads failed after 2 s");
    }

    @Override
    public List<Contender> contenders() {
        return List.of(Entrants.AUTOMATIC, Entrants.UNLIMITED);
    }

    @Override
    public Wave wave(Contender contender) {
        return kind == Kind.REFUSES && contender.equals(Entrants.AUTOMATIC) ? Wave.WEAK_UPSTREAMS : Wave.ONE_AT_A_TIME;
    }

    @Override
    public Supplier<List<Object>> prepare(Trial trial) {
        Fleet fleet = trial.start(Duration.ofMinutes(10), kind.loadTime);
        Burst burst = new Burst(trial, Burst.Reader.of(fleet), kind.threads / Trial.NODES);
        if (wave(trial.contender()) == Wave.ONE_AT_A_TIME) {
            return () -> Turns.alone(() -> run(trial, burst));
        }
        return () -> {
            Turns.awaitStart();
            return run(trial, burst);
        };
    }

    private List<Object> run(Trial trial, Burst burst) {
        Upstream upstream = trial.upstream();
        upstream.open(
                kind == Kind.REFUSES
                        ? Server.refusing(Upstream.CAPACITY)
                        : Server.timingOut(Upstream.CAPACITY, TIMES_OUT_PAST),
                0);
        upstream.takes(kind.loadTime);
        Burst.Result result = burst.run(0, keys, trial.hasAutomaticLimit() ? cutOff : UNLIMITED_CUT_OFF);
        upstream.close();
        double share = upstream.failedShareAfter(TO_LEARN);
        String percent = Double.isNaN(share) ? "-" : Table.percent(share);
        if (trial.hasAutomaticLimit() && kind == Kind.REFUSES) {
            trial.target("loads that failed after 2 s", percent, "under 5%", share < 0.05);
        } else if (trial.hasAutomaticLimit()) {
            trial.targetNone("failed reads", result.failedReads());
        }
        return List.of(
                result.meanDemand(),
                upstream.peak(),
                result.warm(),
                upstream.loads().size(),
                result.failedReads(),
                percent);
    }
}
