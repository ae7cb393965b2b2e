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

/** Two bursts of cold keys meet an upstream that takes any number of calls. The automatic limit must get out of the way. */
final class LargeUpstream implements Scenario {

    private static final Duration PAUSE = Duration.ofSeconds(1);
    private static final Duration CUT_OFF = Duration.ofSeconds(30);
    private static final int SLOWDOWN = 3;

    /** @param limit the automatic limit when the burst had ended, or 0 if there is none */
    private record Round(Burst.Result burst, int limit) {}

    private final boolean slowsDown;
    private final int keys;
    private final Map<Contender, List<Round>> results = new ConcurrentHashMap<>();

    /** @param slowsDown whether the upstream becomes slower early in the first burst, and recovers before the second */
    LargeUpstream(boolean slowsDown, Options options) {
        this.slowsDown = slowsDown;
        keys = options.scaled(1000);
    }

    @Override
    public String name() {
        return slowsDown ? "limit-slower" : "limit-roomy";
    }

    @Override
    public String title() {
        return "%,d cold keys at once, twice: an upstream with no limit of its own".formatted(keys)
                + (slowsDown ? ", which becomes 3 times slower after 1 s and recovers before the second burst" : "");
    }

    @Override
    public List<String> columns() {
        return List.of("Warm after", "Limit then", "Second burst", "Limit then", "Peak demand", "Failed reads");
    }

    @Override
    public List<Contender> contenders() {
        // Under a budget of 8 this upstream cannot be told from the one in limit-queues, whose table has that row.
        return Entrants.evenAndUneven(Entrants.AUTOMATIC, Entrants.UNLIMITED);
    }

    @Override
    public Wave wave(Contender contender) {
        return Wave.ONE_AT_A_TIME;
    }

    @Override
    public Supplier<List<Object>> prepare(Trial trial) {
        Fleet fleet = trial.start(Duration.ofMinutes(10));
        return () -> Turns.alone(() -> run(trial, fleet));
    }

    private List<Object> run(Trial trial, Fleet fleet) {
        Upstream upstream = trial.upstream();
        upstream.open(Server.unlimited(), Entrants.sigma(trial.contender()));
        if (slowsDown) {
            Threads.POOL.execute(() -> {
                Clock.sleep(PAUSE);
                upstream.takes(Upstream.LOAD.multipliedBy(SLOWDOWN));
            });
        }
        Round first = round(trial, fleet, 0);
        Clock.sleep(PAUSE);
        upstream.takes(Upstream.LOAD);
        Round second = round(trial, fleet, keys);
        upstream.close();
        results.put(trial.contender(), List.of(first, second));
        return List.of(
                first.burst.warm(),
                first.limit == 0 ? "-" : first.limit,
                second.burst.warm(),
                second.limit == 0 ? "-" : second.limit,
                upstream.peak(),
                first.burst.failedReads() + second.burst.failedReads());
    }

    private Round round(Trial trial, Fleet fleet, long firstKey) {
        Burst.Result burst = new Burst(trial, Burst.Reader.of(fleet)).run(firstKey, keys, CUT_OFF);
        return new Round(burst, trial.hasAutomaticLimit() ? Trial.limit(fleet) : 0);
    }

    @Override
    public void compare(Trial trial) {
        List<Round> ours = results.get(trial.contender());
        if (ours == null || !trial.hasAutomaticLimit()) {
            return;
        }
        int failed = ours.stream().mapToInt(round -> round.burst.failedReads()).sum();
        trial.targetNone("failed reads", failed);
        List<Round> unlimited = results.get(Entrants.onLoadsOf(trial.contender(), Entrants.UNLIMITED));
        if (unlimited != null) {
            int most = Entrants.sigma(trial.contender()) == 0 ? 8 : 20;
            double loadTime = (double) Upstream.LOAD.toNanos() * (slowsDown ? SLOWDOWN : 1);
            double later =
                    ours.get(0).burst.warmAfter() - unlimited.get(0).burst.warmAfter();
            trial.targetAtMost("load times slower than with no limit", later / loadTime, most, Table::number);
            double ratio =
                    ours.get(1).burst.warmAfter() / unlimited.get(1).burst.warmAfter();
            trial.targetAtMost("second burst, against no limit", ratio, 1.5, Table::times);
        }
    }
}
