package io.stampede.benchmarks.rig;

import io.stampede.benchmarks.app.Clock;
import io.stampede.benchmarks.app.Contender;
import io.stampede.benchmarks.app.Fleet;
import io.stampede.benchmarks.app.Product;
import io.stampede.benchmarks.report.Table;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;

/** A node is paused in the middle of a load. Another loads newer data, and then the first resumes and tries to write. */
final class PausedHolder implements Scenario {

    private static final long KEY = 0;

    @Override
    public String name() {
        return "paused-holder";
    }

    @Override
    public String title() {
        return "The loading node is paused, and resumes after another's write";
    }

    @Override
    public List<String> columns() {
        return List.of("Another node served after", "The late write");
    }

    @Override
    public List<Contender> contenders() {
        return List.of(Contender.LEASE, Contender.XFETCH, Contender.REDIS);
    }

    @Override
    public Wave wave(Contender contender) {
        return Wave.LIGHT;
    }

    @Override
    public Supplier<List<Object>> prepare(Trial trial) {
        Fleet fleet = trial.start(Duration.ofMinutes(10));
        Holder holder = new Holder(trial, fleet);
        return () -> {
            trial.upstream().open(Upstream.LOAD);
            holder.hold(KEY);
            holder.pause();
            long paused = System.nanoTime();
            Product newer = fleet.catalog(0).find(KEY);
            double servedAfter = (double) (System.nanoTime() - paused);
            Clock.sleep(Duration.ofMillis(200));
            holder.resume();
            // A node that still took Redis to be away would not try to write at all.
            Clock.sleep(Fleet.SETTLING);
            holder.finish();
            Clock.sleep(Duration.ofMillis(500));
            // This node has not read the key yet, so it has no copy to hide what Redis holds.
            Product held = fleet.catalog(1).find(KEY);
            trial.upstream().close();
            String outcome = held.equals(newer)
                    ? "refused"
                    : held.version() == HolderMain.VERSION ? "replaced the newer value" : "removed the newer value";
            if (trial.contender().isStampede()) {
                trial.target("the late write", outcome, "refused", held.equals(newer));
            }
            return List.of(Table.time(servedAfter), outcome);
        };
    }
}
