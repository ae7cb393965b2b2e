package io.stampede.budget;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;

/** An upstream in virtual time, whose calls take 400 ms on average while it has room. Times are in seconds. */
final class SimulatedUpstream {

    static final double LOAD = 0.4;

    /** What the upstream does with more calls than it has slots. */
    enum Overload {
        QUEUES,
        /** All calls slow down, so much that throughput falls. A call times out after 5 s. */
        THRASHES,
        /** The call fails at once. */
        REJECTS
    }

    private static final class Call {
        double began;
        double workLeft;
        boolean fails;
        Consumer<Boolean> onEnd;
    }

    private final Overload overload;
    private final double sigma;
    private final Random random;
    private final List<Call> calls = new ArrayList<>();
    private double now;
    private double callSeconds;

    int slots;
    double slowdown = 1;

    /** The share of calls that fail however few there are. */
    double failing;

    int peak;
    int failures;

    SimulatedUpstream(Overload overload, int slots, double sigma, long seed) {
        this.overload = overload;
        this.slots = slots;
        this.sigma = sigma;
        random = new Random(seed * 0x9E3779B97F4A7C15L);
    }

    static SimulatedUpstream unlimited(double sigma, long seed) {
        return new SimulatedUpstream(Overload.QUEUES, Integer.MAX_VALUE, sigma, seed);
    }

    void call(Consumer<Boolean> onEnd) {
        Call call = new Call();
        boolean rejected = overload == Overload.REJECTS
                && calls.stream().filter(each -> !each.fails).count() >= slots;
        call.began = now;
        call.fails = rejected || random.nextDouble() < failing;
        call.workLeft = rejected ? 0 : slowdown * LOAD * Math.exp(sigma * random.nextGaussian() - sigma * sigma / 2);
        call.onEnd = onEnd;
        calls.add(call);
        peak = Math.max(peak, calls.size());
    }

    void advance(double seconds) {
        now += seconds;
        callSeconds += seconds * calls.size();
        boolean thrashes = overload == Overload.THRASHES;
        double work = thrashes ? seconds / Math.pow(Math.max(1, (double) calls.size() / slots), 1.3) : seconds;
        List<Call> ended = new ArrayList<>();
        for (int i = 0; i < calls.size() && (overload != Overload.QUEUES || i < slots); i++) {
            Call call = calls.get(i);
            call.workLeft -= work;
            call.fails |= thrashes && now - call.began >= 5;
            if (call.workLeft < 1e-9 || (thrashes && now - call.began >= 5)) {
                ended.add(call);
            }
        }
        for (Call call : ended) {
            calls.remove(call);
            failures += call.fails ? 1 : 0;
            call.onEnd.accept(!call.fails);
        }
    }

    double meanDemand() {
        return callSeconds / now;
    }
}
