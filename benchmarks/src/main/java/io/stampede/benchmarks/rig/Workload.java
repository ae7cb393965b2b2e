package io.stampede.benchmarks.rig;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.function.DoubleFunction;

/** Groups of callers who arrive at random, each for a new key, at an upstream whose times never depend on its demand. */
record Workload(String name, String description, List<Callers> groups) {

    static final List<Workload> ALL = List.of(
            of(
                    "limit-mixed",
                    "20 loads a second of 1 ms, and 20 of 2 s; the quick ones are judged after 20 s",
                    others(20, 0, 20, second -> takes(1)),
                    judged(20, 20, 60, second -> takes(1)),
                    others(20, 0, 60, second -> takes(2000))),
            of(
                    "limit-slow-tenant",
                    "50 loads a second of 20 ms are judged; from 10 s on, one tenant adds 10 of 3 s",
                    judged(50, 0, 60, second -> takes(20)),
                    others(10, 10, 60, second -> takes(3000))),
            of(
                    "limit-job",
                    "20 loads a second of 20 ms are judged; for 20 s, a job adds 50 of 1 s",
                    judged(20, 0, 60, second -> takes(20)),
                    others(50, 10, 30, second -> takes(1000))),
            of(
                    "limit-throwing",
                    "120 loads a second of 200 ms, of which five in six throw; the others are judged",
                    judged(20, 0, 60, second -> takes(200)),
                    others(100, 0, 60, second -> failsAfter(200))),
            of(
                    "limit-slow-period",
                    "50 loads a second of 50 ms, which take 1 s for 30 s; all are judged",
                    judged(50, 0, 60, second -> takes(second > 10 && second < 40 ? 1000 : 50))),
            of(
                    "limit-after-timeouts",
                    "50 loads a second of 200 ms, which for 10 s all time out after 2 s; later ones are judged",
                    others(50, 0, 21, second -> second > 10 && second < 20 ? failsAfter(2000) : takes(200)),
                    judged(50, 21, 60, second -> takes(200))));

    /**
     * Callers who arrive from one second of the run until another.
     *
     * @param work by the second in which the load begins
     */
    record Callers(int perSecond, int from, int until, boolean judged, DoubleFunction<Work> work) {}

    record Work(Duration mean, boolean fails) {

        /** Within a fifth of the mean. The key seeds it, so that every contender has the same work to do. */
        Duration timeOf(long key) {
            return Duration.ofNanos((long) ((double) mean.toNanos() * new SplittableRandom(key).nextDouble(0.8, 1.2)));
        }
    }

    static Workload of(String name, String description, Callers... groups) {
        return new Workload(name, description, List.of(groups));
    }

    static Callers judged(int perSecond, int from, int until, DoubleFunction<Work> work) {
        return new Callers(perSecond, from, until, true, work);
    }

    private static Callers others(int perSecond, int from, int until, DoubleFunction<Work> work) {
        return new Callers(perSecond, from, until, false, work);
    }

    static Work takes(int millis) {
        return new Work(Duration.ofMillis(millis), false);
    }

    private static Work failsAfter(int millis) {
        return new Work(Duration.ofMillis(millis), true);
    }

    Callers callersOf(long key) {
        return groups.get((int) (key % groups.size()));
    }

    /** @param second how long a second of the run lasts. A shrunk run is shorter, with the same rates and load times. */
    Schedule schedule(int nodes, Duration second, Duration cutOff) {
        List<Schedule.Call> calls = new ArrayList<>();
        Random random = new Random(1);
        for (int group = 0; group < groups.size(); group++) {
            Callers callers = groups.get(group);
            long at = callers.from * second.toNanos();
            for (long key = group; at < callers.until * second.toNanos(); key += groups.size()) {
                calls.add(new Schedule.Call(at, key, random.nextInt(nodes)));
                at += (long) (random.nextExponential() * 1e9 / callers.perSecond);
            }
        }
        calls.sort(Comparator.comparingLong(Schedule.Call::at));
        return new Schedule(calls, cutOff);
    }
}
