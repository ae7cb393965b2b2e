package io.stampede.benchmarks.rig;

import io.stampede.benchmarks.app.Contender;
import io.stampede.benchmarks.app.Fleet;
import io.stampede.benchmarks.report.Table;
import io.stampede.benchmarks.report.Timings;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/** One contender in one scenario, with its own upstream, nodes and Redis. One thread uses it at a time. */
final class Trial {

    static final int NODES = 4;

    private static final int PRACTICE_READS = 400;

    private record Target(String measure, String measured, String target, boolean met) {}

    private final Scenario scenario;
    private final Contender contender;
    private final Upstream upstream = new Upstream();
    private final List<Target> targets = new ArrayList<>();
    private final Deque<Runnable> endings = new ArrayDeque<>();
    private final List<Long> lags = new ArrayList<>();
    private Reads reads = new Reads(List.of());

    Trial(Scenario scenario, Contender contender) {
        this.scenario = scenario;
        this.contender = contender;
    }

    Scenario scenario() {
        return scenario;
    }

    Contender contender() {
        return contender;
    }

    Upstream upstream() {
        return upstream;
    }

    Reads reads() {
        return reads;
    }

    boolean hasBudget() {
        return contender.properties().contains(Entrants.BUDGET);
    }

    boolean hasAutomaticLimit() {
        return contender.isStampede() && !hasBudget() && !contender.properties().contains(Entrants.NO_LIMIT);
    }

    /** Starts the nodes, and has each connect and load its classes on a key that is never measured. */
    Fleet start(Duration ttl, Class<?>... moreBeans) {
        Fleet fleet = new Fleet(
                contender, NODES, node -> key -> upstream.load(node, key), List.of("catalog.ttl=" + ttl), moreBeans);
        atEnd(fleet::close);
        practise((node, key) -> fleet.catalog(node).find(key), 1);
        return fleet;
    }

    /** Reads so many negative keys, which no traffic uses. An automatic limit learns from these loads, so they take their real time. */
    void practise(Burst.Reader reader, int keys) {
        upstream.unlimited(hasAutomaticLimit() ? Upstream.LOAD : Duration.ZERO);
        for (int read = 0; read < PRACTICE_READS; read++) {
            reader.read(read, -1 - read % keys);
        }
        upstream.unlimited(Duration.ZERO);
    }

    /** Runs the traffic, which ends the measurement. */
    Reads drive(Fleet fleet, Traffic traffic) {
        reads = traffic.run(fleet);
        upstream.close();
        reads.all().forEach(read -> lagged(read.lag()));
        return reads;
    }

    /** Notes that the rig itself was so many nanoseconds late. */
    void lagged(long nanos) {
        lags.add(nanos);
    }

    /** The rig's lag: its 99th percentile, and the longest. */
    String lag() {
        Timings timings = new Timings(lags.stream().mapToLong(Long::longValue));
        return lags.isEmpty() ? "-" : Table.time(timings.at(0.99)) + ", " + Table.time(timings.longest());
    }

    void target(String measure, String measured, String target, boolean met) {
        targets.add(new Target(measure, measured, target, met));
    }

    void targetBudget() {
        int peak = upstream.peak();
        target("peak demand", "" + peak, "at most " + Upstream.CAPACITY, peak <= Upstream.CAPACITY);
    }

    void targetAllServed() {
        target("reads failed or cut off", "" + reads.unserved(), "0", reads.unserved() == 0);
    }

    void addTargetsTo(Table table) {
        String prefix = scenario.name() + ", " + contender.id() + ": ";
        targets.forEach(each -> table.target(prefix + each.measure, each.measured, each.target, each.met));
    }

    /** Later ones run first. */
    void atEnd(Runnable ending) {
        endings.push(ending);
    }

    void close() {
        upstream.close();
        while (!endings.isEmpty()) {
            endings.pop().run();
        }
    }
}
