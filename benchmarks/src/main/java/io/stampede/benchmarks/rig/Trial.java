package io.stampede.benchmarks.rig;

import io.stampede.benchmarks.app.Contender;
import io.stampede.benchmarks.app.Fleet;
import io.stampede.benchmarks.report.Table;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/** One contender in one scenario, with its own upstream, nodes and Redis. One thread uses it at a time. */
final class Trial {

    private static final int NODES = 4;
    private static final int PRACTICE_READS = 400;

    /** Below the keys that traffic reads. */
    private static final long PRACTICE_KEY = -1;

    private record Target(String measure, String measured, String target, boolean met) {}

    private final Scenario scenario;
    private final Contender contender;
    private final Upstream upstream = new Upstream();
    private final List<Target> targets = new ArrayList<>();
    private final Deque<Runnable> endings = new ArrayDeque<>();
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

    /** Starts the nodes, and has each connect and load its classes on a key that is never measured. */
    Fleet start(Duration ttl) {
        Fleet fleet =
                new Fleet(contender, NODES, node -> key -> upstream.load(node, key), List.of("catalog.ttl=" + ttl));
        atEnd(fleet::close);
        for (int read = 0; read < PRACTICE_READS; read++) {
            fleet.catalog(read).find(PRACTICE_KEY);
        }
        return fleet;
    }

    /** Runs the traffic, which ends the measurement. */
    Reads drive(Fleet fleet, Traffic traffic) {
        reads = traffic.run(fleet);
        upstream.close();
        return reads;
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
