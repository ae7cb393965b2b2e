package io.stampede.benchmarks.rig;

import io.stampede.benchmarks.app.Clock;
import io.stampede.benchmarks.app.Contender;
import io.stampede.benchmarks.app.Fleet;
import io.stampede.benchmarks.report.Options;
import io.stampede.benchmarks.report.Table;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.function.IntPredicate;
import java.util.function.IntSupplier;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Under a backlog, an upstream loses most of its slots and later regains them. The automatic limit must follow each way. */
final class ShrinkingUpstream implements Scenario {

    private static final int MANY = 32;
    private static final int FEW = 8;
    private static final int MOST_LOAD_TIMES = 20;
    private static final Duration TICK = Duration.ofMillis(50);

    /** More than the upstream can load in the whole run. */
    private static final int KEYS = 4000;

    private static final class Slots extends Semaphore {

        private static final long serialVersionUID = 1;

        Slots() {
            super(MANY, true);
        }

        /** The calls that are running go on. */
        void remove(int count) {
            reducePermits(count);
        }
    }

    /** @param limits the limit at each tick */
    private record Phase(List<Integer> limits, double meanDemand) {

        /** NaN if the limit never got there, or had been there all along and so followed nothing. */
        double loadTimesUntil(IntPredicate reached, Phase previous) {
            if (reached.test(previous.medianLimit())) {
                return Double.NaN;
            }
            return IntStream.range(0, limits.size())
                    .filter(tick -> reached.test(limits.get(tick)))
                    .mapToDouble(tick -> (double) tick * (double) TICK.toNanos() / (double) Upstream.LOAD.toNanos())
                    .findFirst()
                    .orElse(Double.NaN);
        }

        int medianLimit() {
            return limits.stream().sorted().toList().get(limits.size() / 2);
        }

        String describe() {
            int median = medianLimit();
            return Table.number(meanDemand) + "; " + (median == 0 ? "-" : median);
        }
    }

    private final Duration phaseTime;

    ShrinkingUpstream(Options options) {
        phaseTime = options.scaledSeconds(18);
    }

    @Override
    public String name() {
        return "limit-shrinks";
    }

    @Override
    public String title() {
        return "A backlog of cold keys: an upstream that runs 32 calls, then 8, then 32 again, for %s each"
                .formatted(Traffic.seconds(phaseTime));
    }

    @Override
    public List<String> columns() {
        return List.of("Mean demand; median limit: at 32", "At 8", "At 32 again", "Load times: down", "Up", "Loads");
    }

    @Override
    public List<Contender> contenders() {
        return List.of(Entrants.AUTOMATIC, Entrants.UNLIMITED);
    }

    @Override
    public Wave wave(Contender contender) {
        return Wave.WEAK_UPSTREAMS;
    }

    @Override
    public Supplier<List<Object>> prepare(Trial trial) {
        Fleet fleet = trial.start(Duration.ofMinutes(10));
        return () -> {
            Turns.awaitStart();
            return run(trial, fleet);
        };
    }

    private List<Object> run(Trial trial, Fleet fleet) {
        Upstream upstream = trial.upstream();
        Slots slots = new Slots();
        IntSupplier limit = () -> trial.hasAutomaticLimit() ? Trial.limit(fleet) : 0;
        upstream.open(Server.queueing(slots), 0);
        Burst burst = new Burst(trial, Burst.Reader.of(fleet));
        CompletableFuture<Burst.Result> backlog =
                CompletableFuture.supplyAsync(() -> burst.run(0, KEYS, phaseTime.multipliedBy(3)), Threads.POOL);
        Phase before = watch(upstream, limit);
        slots.remove(MANY - FEW);
        Phase shrunk = watch(upstream, limit);
        slots.release(MANY - FEW);
        Phase after = watch(upstream, limit);
        backlog.join();

        double down = Double.NaN;
        double up = Double.NaN;
        if (trial.hasAutomaticLimit()) {
            down = shrunk.loadTimesUntil(each -> each <= 2 * FEW, before);
            up = after.loadTimesUntil(each -> each >= MANY, shrunk);
            trial.targetAtMost("load times until the limit is 16 or less", down, MOST_LOAD_TIMES, Table::number);
            trial.targetAtMost("load times until it is 32 or more again", up, MOST_LOAD_TIMES, Table::number);
        }
        return List.of(
                before.describe(),
                shrunk.describe(),
                after.describe(),
                down,
                up,
                upstream.loads().size());
    }

    private Phase watch(Upstream upstream, IntSupplier limit) {
        List<Integer> limits = new ArrayList<>();
        long began = System.nanoTime();
        for (long at = 0; at <= phaseTime.toNanos(); at += TICK.toNanos()) {
            Clock.sleepUntil(began + at);
            limits.add(limit.getAsInt());
        }
        return new Phase(limits, upstream.meanDemandSince(began));
    }
}
