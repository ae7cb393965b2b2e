package io.stampede.core.budget;

import io.stampede.fixture.ManualTime;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Consumer;

/** An upstream in virtual time. Times are in seconds. */
final class SimulatedUpstream {

    /** What the upstream does with more calls than it has slots. */
    enum Overload {
        /** Nothing, since it has room for any number. */
        NEVER,
        QUEUES,
        /** All calls slow down, so much that throughput falls. A call times out after 5 s. */
        THRASHES,
        /** The call fails after 2 ms, as with status 503. */
        REFUSES
    }

    private static final double TIMEOUT = 5;

    private static final class Call {
        double began;
        double workLeft;
        Consumer<Boolean> onEnd;
    }

    private final ManualTime time;
    private final Overload overload;
    private final List<Call> calls = new ArrayList<>();
    private Future<?> nextEnd = new CompletableFuture<>();
    private int slots;
    private double now;
    private double callSeconds;
    private int peak;

    SimulatedUpstream(ManualTime time, Overload overload, int slots) {
        this.time = time;
        this.overload = overload;
        this.slots = slots;
    }

    /** Starts a call that takes {@code work} while there is room. {@code onEnd} is told whether overload spared it. */
    void call(double work, Consumer<Boolean> onEnd) {
        if (overload == Overload.NEVER) {
            time.after((long) (work * 1e9), () -> onEnd.accept(true));
        } else if (overload == Overload.REFUSES && calls.size() >= slots) {
            time.after(2_000_000, () -> onEnd.accept(false));
        } else {
            Call call = new Call();
            call.began = time.now() / 1e9;
            call.workLeft = work;
            call.onEnd = onEnd;
            change(() -> calls.add(call));
        }
    }

    void resize(int newSlots) {
        change(() -> slots = newSlots);
    }

    /** Brings the calls up to date, makes the change, and sets the timer for the call that will now end first. */
    private void change(Runnable change) {
        double passed = time.now() / 1e9 - now;
        double work = passed * speed();
        served().forEach(call -> call.workLeft -= work);
        callSeconds += passed * calls.size();
        now += passed;

        change.run();
        peak = Math.max(peak, calls.size());
        nextEnd.cancel(false);
        served().stream()
                .min(Comparator.comparingDouble(this::timeLeft))
                .ifPresent(first -> nextEnd = time.after((long) (Math.max(0, timeLeft(first)) * 1e9), () -> {
                    change(() -> calls.remove(first));
                    first.onEnd.accept(first.workLeft < 1e-5);
                }));
    }

    private List<Call> served() {
        return overload == Overload.QUEUES ? calls.subList(0, Math.min(slots, calls.size())) : calls;
    }

    private double speed() {
        return overload == Overload.THRASHES && calls.size() > slots ? Math.pow((double) slots / calls.size(), 1.3) : 1;
    }

    private double timeLeft(Call call) {
        return overload == Overload.THRASHES
                ? Math.min(call.workLeft / speed(), call.began + TIMEOUT - now)
                : call.workLeft;
    }

    double meanDemand() {
        return callSeconds / now;
    }

    int peakDemand() {
        return peak;
    }
}
