package io.stampede.benchmarks.rig;

import io.stampede.StampedeSafe;
import io.stampede.benchmarks.app.Contender;
import io.stampede.benchmarks.app.Fleet;
import io.stampede.benchmarks.app.Product;
import io.stampede.benchmarks.report.Table;
import io.stampede.benchmarks.report.Timings;
import io.stampede.benchmarks.rig.Reads.Ending;
import io.stampede.benchmarks.rig.Reads.Read;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** A node that has never loaded anything gets more calls at once than threads could make, and its upstream has room. */
final class NewNode implements Scenario {

    private static final String CACHE = "reactive-products";
    private static final Workload.Work LOAD = Workload.takes(1000);
    private static final Workload WORKLOAD = Workload.of(
            "limit-new-node",
            "a new node gets 1,000 Monos a second of 1 s, for 12 s",
            Workload.judged(1000, 0, 12, second -> LOAD));
    private static final Duration LONGEST_WAIT = LOAD.mean().multipliedBy(4);
    private static final Duration LAST_WAIT = Duration.ofSeconds(8);
    private static final int PRACTICE_READS = 1000;

    /** The cached method, which notes when each key's load begins. */
    static class ReactiveCatalog {

        private final Map<Long, Long> began = new ConcurrentHashMap<>();

        @StampedeSafe(name = CACHE, ttl = "${catalog.ttl}")
        public Mono<Product> find(long id) {
            return Mono.delay(LOAD.timeOf(id))
                    .doOnSubscribe(subscription -> began.put(id, System.nanoTime()))
                    .map(tick -> Product.of(id, 1));
        }

        /** The time from the call until its load began, or until its end if none did. */
        public long waitOf(Read read) {
            return began.getOrDefault(read.key(), read.scheduled() + read.latency()) - read.scheduled() - read.lag();
        }
    }

    @Override
    public String name() {
        return WORKLOAD.name();
    }

    @Override
    public String title() {
        return "An upstream with room: " + WORKLOAD.description();
    }

    @Override
    public List<String> columns() {
        return List.of("Median", "p99", "Longest wait", "Last wait ended at", "Failed or cut off");
    }

    @Override
    public List<Contender> contenders() {
        return List.of(Entrants.automatic(Contender.LOCAL, List.of(CACHE)), Entrants.unlimited(Contender.LOCAL));
    }

    @Override
    public Wave wave(Contender contender) {
        return Wave.ONE_AT_A_TIME;
    }

    @Override
    public Supplier<List<Object>> prepare(Trial trial) {
        practise();
        Fleet fleet = start(trial.contender());
        trial.atEnd(fleet::close);
        return () -> Turns.alone(() -> run(trial, catalogOf(fleet)));
    }

    /** Loads and compiles the classes on another node, so that the measured one has still learned nothing. */
    private static void practise() {
        try (Fleet other = start(Entrants.unlimited(Contender.LOCAL))) {
            ReactiveCatalog catalog = catalogOf(other);
            Flux.range(0, PRACTICE_READS).flatMap(catalog::find, PRACTICE_READS).blockLast();
        }
    }

    private static Fleet start(Contender contender) {
        return new Fleet(contender, 1, node -> key -> Product.of(key, 1), List.of(), ReactiveCatalog.class);
    }

    private static ReactiveCatalog catalogOf(Fleet fleet) {
        return fleet.node(0).context().getBean(ReactiveCatalog.class);
    }

    private static List<Object> run(Trial trial, ReactiveCatalog catalog) {
        Schedule schedule = WORKLOAD.schedule(1, Duration.ofSeconds(1), Duration.ofSeconds(10));
        long start = System.nanoTime();
        Reads reads = trial.ended(schedule.send(arrival -> catalog.find(
                        arrival.call().key())
                .subscribe(product -> arrival.end(Ending.LOADED, 0), failure -> arrival.end(Ending.FAILED, 0))));
        double longest = new Timings(reads.all().stream().mapToLong(catalog::waitOf)).longest();
        double last = (double) reads.where(read -> catalog.waitOf(read) > Reads.WAIT.toNanos()).all().stream()
                .mapToLong(read -> read.scheduled() + read.lag() + catalog.waitOf(read) - start)
                .reduce(0, Math::max);
        if (trial.hasAutomaticLimit()) {
            trial.targetAllServed();
            trial.targetAtMost("longest wait", longest, (double) LONGEST_WAIT.toNanos(), Table::time);
            trial.targetAtMost("end of the last wait", last, (double) LAST_WAIT.toNanos(), Table::time);
        }
        return List.of(
                reads.latency(0.5),
                reads.latency(0.99),
                Table.time(longest),
                last == 0 ? "-" : Table.time(last),
                reads.unserved());
    }
}
