package io.stampede.benchmarks.rig;

import io.stampede.benchmarks.app.Catalog;
import io.stampede.benchmarks.app.Contender;
import io.stampede.benchmarks.app.Fleet;
import io.stampede.benchmarks.report.Table;
import io.stampede.benchmarks.report.Timings;
import io.stampede.core.cache.Caches;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.function.DoubleFunction;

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
        return contender.properties().contains(Entrants.AUTOMATIC_LIMIT);
    }

    /** The automatic limit of the fleet's catalog, as its first node knows it. */
    static int limit(Fleet fleet) {
        return fleet.node(0).context().getBean(Caches.class).all().stream()
                .filter(cache -> cache.name().equals(Catalog.CACHE))
                .mapToInt(cache ->
                        Objects.requireNonNull(cache.upstream()).limits().concurrency())
                .sum();
    }

    /** Starts the nodes, and has each connect and load its classes on a key that is never measured. */
    Fleet start(Duration ttl, Class<?>... moreBeans) {
        return start(ttl, Upstream.LOAD, moreBeans);
    }

    /** The same, for an upstream whose calls will take that time. */
    Fleet start(Duration ttl, Duration loadTime, Class<?>... moreBeans) {
        Fleet fleet = new Fleet(
                contender, NODES, node -> key -> upstream.load(node, key), List.of("catalog.ttl=" + ttl), moreBeans);
        atEnd(fleet::close);
        practise(Burst.Reader.of(fleet), 1, loadTime);
        return fleet;
    }

    /** Reads so many negative keys, which no traffic uses. An automatic limit learns from these loads, so they take their real time. */
    void practise(Burst.Reader reader, int keys, Duration loadTime) {
        upstream.unlimited(hasAutomaticLimit() ? loadTime : Duration.ZERO);
        for (int read = 0; read < PRACTICE_READS; read++) {
            reader.read(read, -1 - read % keys);
        }
        upstream.unlimited(Duration.ZERO);
    }

    /** Runs the traffic, which ends the measurement. */
    Reads drive(Fleet fleet, Traffic traffic) {
        return ended(traffic.run(fleet));
    }

    /** Ends the measurement with these reads. */
    Reads ended(Reads measured) {
        reads = measured;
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

    void targetAtMost(String measure, double measured, double most, DoubleFunction<String> format) {
        String text = Double.isNaN(measured) ? "not by the end" : format.apply(measured);
        target(measure, text, "at most " + format.apply(most), measured <= most);
    }

    void targetNone(String measure, long count) {
        target(measure, "" + count, "0", count == 0);
    }

    void targetBudget() {
        int peak = upstream.peak();
        target("peak demand", "" + peak, "at most " + Upstream.CAPACITY, peak <= Upstream.CAPACITY);
    }

    void targetAllServed() {
        targetNone("reads failed or cut off", reads.unserved());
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
