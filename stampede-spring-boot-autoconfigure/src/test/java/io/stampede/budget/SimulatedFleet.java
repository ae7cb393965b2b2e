package io.stampede.budget;

import io.stampede.budget.AutomaticLimit.Report;
import io.stampede.budget.Budget.Ending;
import io.stampede.budget.Budget.Permit;
import io.stampede.budget.Budget.Priority;
import io.stampede.fixture.ManualTime;
import io.stampede.policy.Limits;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.BooleanSupplier;

/** Four nodes with real budgets in virtual time. They hear of each other only through a heartbeat every 250 ms. */
final class SimulatedFleet {

    private static final int NODES = 4;
    private static final Duration STEP = Duration.ofMillis(20);

    private final ManualTime time = new ManualTime();
    private final SimulatedUpstream upstream;
    private final Random random;

    /** By node, and then by cache. */
    private final List<List<Budget>> budgets = new ArrayList<>();

    private final LoadTimes[] tables;
    private final Report[][] reports;
    private final int[] keysLeft = new int[NODES];
    private int unloaded;

    int callersPerNode = 200;
    int loaded;
    double longestWait;

    private SimulatedFleet(SimulatedUpstream upstream, int caches, long seed) {
        this.upstream = upstream;
        random = new Random(~seed * 0x9E3779B97F4A7C15L);
        tables = new LoadTimes[caches];
        Arrays.fill(tables, LoadTimes.EMPTY);
        reports = new Report[caches][NODES];
    }

    static SimulatedFleet automatic(SimulatedUpstream upstream, int caches, long seed) {
        SimulatedFleet fleet = new SimulatedFleet(upstream, caches, seed);
        for (int node = 0; node < NODES; node++) {
            Set<AutomaticLimit> pressing = new HashSet<>();
            List<Budget> ofNode = new ArrayList<>();
            for (int cache = 0; cache < caches; cache++) {
                Budget budget = new Budget(Limits.AUTOMATIC, fleet.time);
                budget.automatic().standsBeside(pressing);
                budget.automatic().fleetIs(NODES, true);
                budget.automatic().expectMaxWait(Duration.ofSeconds(60));
                ofNode.add(budget);
            }
            fleet.budgets.add(ofNode);
            int index = node;
            fleet.time.after(
                    fleet.random.nextLong(250_000_000), () -> fleet.time.every(250_000_000, () -> fleet.beat(index)));
        }
        fleet.time.advance(Duration.ofSeconds(1));
        // Half of all fleets have had some light traffic, so they meet their first burst with a limit above the floor.
        for (int load = 0; load < (seed % 4 < 2 ? 0 : 3 * NODES * caches); load++) {
            Permit permit = fleet.budgets
                    .get(load % NODES)
                    .get(load % caches)
                    .acquire(Priority.CALLER, fleet.time.now())
                    .join()
                    .orElseThrow();
            permit.loadBegins();
            fleet.time.advance(Duration.ofMillis(Math.round(1000 * SimulatedUpstream.LOAD * upstream.slowdown)));
            permit.loadEnded(Ending.RETURNED);
            permit.release();
        }
        fleet.time.advance(Duration.ofSeconds(4));
        return fleet;
    }

    static SimulatedFleet told(int concurrency, SimulatedUpstream upstream) {
        SimulatedFleet fleet = new SimulatedFleet(upstream, 1, 0);
        Budget budget = new Budget(new Limits(concurrency, null, 100_000), fleet.time);
        for (int node = 0; node < NODES; node++) {
            fleet.budgets.add(List.of(budget));
        }
        return fleet;
    }

    /** Does what heartbeat.lua does. */
    private void beat(int node) {
        for (int cache = 0; cache < tables.length; cache++) {
            AutomaticLimit budget = budgets.get(node).get(cache).automatic();
            if (!budget.wantsToReport()) {
                continue;
            }
            Report report = budget.report();
            reports[cache][node] = report;
            tables[cache] = tables[cache].isEmpty() ? report.known() : tables[cache].then(report.newest());
            long before = 0;
            long after = 0;
            long running = 0;
            for (int other = 0; other < NODES; other++) {
                Report others = reports[cache][other];
                if (others != null && other != node) {
                    before += other < node ? others.demand() : 0;
                    after += other > node ? others.demand() : 0;
                    running += others.running();
                }
            }
            budget.heard(tables[cache], new FleetDemand(report.demand(), before, after, running));
        }
    }

    /** Loads so many cold keys, and returns the seconds that it took. A key whose load fails is asked for again. */
    double warm(int keys) {
        begin(keys);
        return runUntil(() -> unloaded == 0, 600);
    }

    void begin(int keys) {
        unloaded = keys;
        Arrays.fill(keysLeft, keys / NODES);
        for (int caller = 0; caller < callersPerNode * NODES; caller++) {
            callNext(caller % NODES);
        }
    }

    void run(double seconds) {
        runUntil(() -> false, seconds);
    }

    double runUntil(BooleanSupplier done, double mostSeconds) {
        double step = STEP.toMillis() / 1000.0;
        int steps = 0;
        for (; !done.getAsBoolean() && steps * step < mostSeconds; steps++) {
            time.advance(STEP);
            upstream.advance(step);
        }
        return steps * step;
    }

    private void callNext(int node) {
        if (keysLeft[node] > 0) {
            keysLeft[node]--;
            long arrival = time.now();
            budgets.get(node)
                    .get(random.nextInt(tables.length))
                    .acquire(Priority.CALLER, arrival)
                    .thenAccept(permit -> {
                        longestWait = Math.max(longestWait, (time.now() - arrival) / 1e9);
                        load(node, permit.orElseThrow());
                    });
        }
    }

    private void load(int node, Permit permit) {
        permit.loadBegins();
        upstream.call(returned -> {
            permit.loadEnded(returned ? Ending.RETURNED : Ending.FAILED);
            permit.release();
            if (returned) {
                unloaded--;
                loaded++;
            } else {
                keysLeft[node]++;
            }
            callNext(node);
        });
    }

    int limit() {
        return budgets.get(0).get(0).limit();
    }
}
