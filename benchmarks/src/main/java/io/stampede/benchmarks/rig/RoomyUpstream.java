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

/** A {@link Workload} whose slow or failing loads are no congestion. The automatic limit must hold nobody back for them. */
final class RoomyUpstream implements Scenario {

    private static final Duration CUT_OFF = Duration.ofSeconds(10);
    private static final Duration ALLOWANCE = Duration.ofMillis(300);

    private final Workload workload;
    private final Duration second;
    private final Map<Contender, Reads> judged = new ConcurrentHashMap<>();

    RoomyUpstream(Workload workload, Options options) {
        this.workload = workload;
        second = options.scaledSeconds(1);
    }

    @Override
    public String name() {
        return workload.name();
    }

    @Override
    public String title() {
        return "An upstream with room: " + workload.description();
    }

    @Override
    public List<String> columns() {
        return List.of("Judged: median", "p99", "Peak demand", "Limit at the end", "Rejected or cut off");
    }

    @Override
    public List<Contender> contenders() {
        return List.of(Entrants.AUTOMATIC, Entrants.UNLIMITED);
    }

    @Override
    public Wave wave(Contender contender) {
        return Wave.ROOMY_UPSTREAMS;
    }

    @Override
    public Supplier<List<Object>> prepare(Trial trial) {
        Fleet fleet = trial.start(
                Duration.ofMinutes(10), workload.callersOf(0).work().apply(0).mean());
        Schedule schedule = workload.schedule(fleet.size(), second, CUT_OFF);
        Upstream upstream = trial.upstream();
        return () -> {
            upstream.openByKey(key -> begin -> serve(key, System.nanoTime() - upstream.origin()));
            Reads reads = trial.ended(schedule.run(fleet))
                    .where(read -> workload.callersOf(read.key()).judged());
            judged.put(trial.contender(), reads);
            return List.of(
                    reads.latency(0.5),
                    reads.latency(0.99),
                    upstream.peak(),
                    trial.hasAutomaticLimit() ? Trial.limit(fleet) : "-",
                    rejected(trial));
        };
    }

    private boolean serve(long key, long elapsed) {
        Workload.Work work = workload.callersOf(key).work().apply((double) elapsed / (double) second.toNanos());
        Clock.sleep(work.timeOf(key));
        return !work.fails();
    }

    /** No two reads share a key, so each failure of the upstream accounts for just one of them. */
    private static long rejected(Trial trial) {
        return trial.reads().unserved() - trial.upstream().failures();
    }

    @Override
    public void compare(Trial trial) {
        Reads ours = judged.get(trial.contender());
        if (ours == null || !trial.hasAutomaticLimit()) {
            return;
        }
        trial.targetNone("reads rejected or cut off", rejected(trial));
        Reads unlimited = judged.get(Entrants.UNLIMITED);
        if (unlimited != null) {
            double most = 2 * unlimited.latencies().at(0.99) + (double) ALLOWANCE.toNanos();
            trial.targetAtMost("judged callers' p99", ours.latencies().at(0.99), most, Table::time);
        }
    }
}
