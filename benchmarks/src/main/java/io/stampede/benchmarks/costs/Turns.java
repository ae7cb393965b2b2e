package io.stampede.benchmarks.costs;

import io.stampede.benchmarks.report.Timings;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.LongStream;

/**
 * Times several actions in turns. A round trip can be three times as slow for seconds on end, as the scheduler moves
 * threads between cores, so actions that were timed one after another could not be compared.
 */
public final class Turns {

    private record Action(int rounds, Runnable before, Runnable timed, LongStream.Builder times) {}

    private final Map<String, Action> actions = new LinkedHashMap<>();

    /** In each turn the action runs so many times in a row, each after an untimed {@code before}. */
    public void add(String label, int rounds, Runnable before, Runnable timed) {
        actions.put(label, new Action(rounds, before, timed, LongStream.builder()));
    }

    /** As many turns go unmeasured first, for the JIT compiler. */
    public Map<String, Timings> run(int turns) {
        for (int turn = -turns; turn < turns; turn++) {
            for (Action action : actions.values()) {
                for (int round = 0; round < action.rounds; round++) {
                    action.before.run();
                    long began = System.nanoTime();
                    action.timed.run();
                    long took = System.nanoTime() - began;
                    if (turn >= 0) {
                        action.times.add(took);
                    }
                }
            }
        }
        Map<String, Timings> timings = new LinkedHashMap<>();
        actions.forEach((label, action) -> timings.put(label, new Timings(action.times.build())));
        return timings;
    }
}
