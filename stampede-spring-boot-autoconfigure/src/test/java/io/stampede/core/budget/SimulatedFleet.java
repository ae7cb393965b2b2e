package io.stampede.core.budget;

import io.stampede.core.budget.AutomaticLimit.Report;
import io.stampede.core.budget.Budget.Ending;
import io.stampede.core.budget.Budget.Permit;
import io.stampede.core.budget.Budget.Priority;
import io.stampede.core.budget.SimulatedUpstream.Overload;
import io.stampede.core.policy.Limits;
import io.stampede.fixture.ManualTime;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.DoublePredicate;
import java.util.function.DoubleSupplier;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.IntStream;

/**
 * Nodes with real budgets that call one upstream in virtual time. They hear of each other only through a heartbeat every
 * 250 ms. Times are in seconds.
 */
final class SimulatedFleet {

    private static final long HEARTBEAT = 250_000_000;
    private static final double MAX_WAIT = 60;

    /** One caller. {@code work} is what the call would take with no limit, on an upstream with room. */
    record Call(double arrived, double began, double ended, double work, boolean failed) {

        double waited() {
            return began - arrived;
        }
    }

    final Random random;
    final SimulatedUpstream upstream;
    final List<Call> calls = new ArrayList<>();

    private final ManualTime time = new ManualTime();
    private final List<Budget> budgets = new ArrayList<>();
    private final Report[] reports;
    private LimitDecision stored = LimitDecision.FIRST;
    private int unfinished;
    private int keysLeft;

    SimulatedFleet(int nodes, Limits limits, Overload overload, int slots, long seed) {
        random = new Random(seed * 0x9E3779B97F4A7C15L + 1);
        upstream = new SimulatedUpstream(time, overload, slots);
        reports = new Report[nodes];
        for (int node = 0; node < nodes; node++) {
            Budget budget = new Budget(limits, time);
            budgets.add(budget);
            long firstBeat = random.nextLong(HEARTBEAT);
            if (limits.automatic()) {
                budget.automatic().fleetIs(nodes, true);
                budget.automatic().expectMaxWait(Duration.ofSeconds((long) MAX_WAIT));
            }
            int beating = node;
            if (nodes > 1) {
                time.after(firstBeat, () -> time.every(HEARTBEAT, () -> beat(beating)));
            }
        }
    }

    static SimulatedFleet withRoom(int nodes, long seed) {
        return new SimulatedFleet(nodes, Limits.AUTOMATIC, Overload.NEVER, 0, seed);
    }

    /** Does what limit.lua does. */
    private void beat(int node) {
        AutomaticLimit limit = budgets.get(node).automatic();
        if (!limit.wantsToReport()) {
            return;
        }
        Report own = limit.report();
        reports[node] = own;
        stored = own.decision().number() > stored.number() ? own.decision() : stored;
        long before = 0;
        long after = 0;
        Votes votes = Votes.NONE;
        for (int other = 0; other < reports.length; other++) {
            Report report = reports[other];
            if (report != null && other != node) {
                before += other < node ? report.demand() : 0;
                after += other > node ? report.demand() : 0;
                votes = report.decision().equals(stored) ? votes.plus(report.votes()) : votes;
            }
        }
        limit.heard(stored, votes, new FleetDemand(own.demand(), before, after));
    }

    /**
     * Callers arrive at random, at random nodes. Both functions are given the time of arrival, and each call takes up to a
     * fifth more or less than {@code work} says. The list fills as the calls end.
     */
    List<Call> flow(double perSecond, double from, double to, DoubleUnaryOperator work, DoublePredicate fails) {
        List<Call> ended = new ArrayList<>();
        for (double at = from + gap(perSecond); at < to; at += gap(perSecond)) {
            double seconds = work.applyAsDouble(at) * random.nextDouble(0.8, 1.2);
            boolean failing = fails.test(at);
            int node = random.nextInt(budgets.size());
            unfinished++;
            time.after((long) (at * 1e9), () -> call(node, seconds, failing, ended::add));
        }
        return ended;
    }

    List<Call> flow(double perSecond, double from, double to, double work) {
        return flow(perSecond, from, to, at -> work, at -> false);
    }

    private double gap(double perSecond) {
        return random.nextExponential() / perSecond;
    }

    /** So many threads read so many cold keys. A key whose load fails is asked for again. */
    SimulatedFleet read(int keys, int threads, DoubleSupplier work) {
        keysLeft = keys;
        for (int thread = 0; thread < threads; thread++) {
            readNext(thread % budgets.size(), work);
        }
        return this;
    }

    /** Like {@link #read}, but the burst reaches each node up to 600 ms late. */
    SimulatedFleet readUnevenly(int keys, int threadsPerNode, DoubleSupplier work) {
        keysLeft = keys;
        for (int node = 0; node < budgets.size(); node++) {
            int starting = node;
            unfinished++;
            time.after(random.nextLong(600_000_000), () -> {
                IntStream.range(0, threadsPerNode).forEach(thread -> readNext(starting, work));
                unfinished--;
            });
        }
        return this;
    }

    private void readNext(int node, DoubleSupplier work) {
        if (keysLeft > 0) {
            keysLeft--;
            unfinished++;
            call(node, work.getAsDouble(), false, call -> {
                keysLeft += call.failed() ? 1 : 0;
                readNext(node, work);
            });
        }
    }

    private void call(int node, double work, boolean fails, Consumer<Call> onEnd) {
        double arrived = now();
        budgets.get(node).acquire(Priority.CALLER, time.now()).thenAccept(granted -> {
            Permit permit = granted.orElseThrow();
            double began = now();
            permit.loadBegins();
            upstream.call(work, spared -> {
                Call call = new Call(arrived, began, now(), work, fails || !spared);
                permit.loadEnded(call.failed() ? Ending.FAILED : Ending.RETURNED);
                permit.release();
                unfinished--;
                calls.add(call);
                onEnd.accept(call);
            });
        });
    }

    /** Runs until every call has ended, and returns the time. A call that was refused a permit never ends, and fails this. */
    double finish() {
        runUntil(() -> unfinished == 0, 600);
        if (unfinished > 0) {
            throw new AssertionError(unfinished + " calls have not ended");
        }
        return now();
    }

    /** Returns how long it took. */
    double runUntil(BooleanSupplier done, double mostSeconds) {
        double began = now();
        while (!done.getAsBoolean() && now() - began < mostSeconds) {
            time.advance(Duration.ofMillis(20));
        }
        return now() - began;
    }

    /** Whether every call got its permit within {@code max-wait}, after which a real caller is rejected. */
    boolean rejectedNone() {
        return calls.stream().allMatch(call -> call.waited() < MAX_WAIT);
    }

    int limit() {
        return budgets.get(0).limit();
    }

    private double now() {
        return time.now() / 1e9;
    }
}
