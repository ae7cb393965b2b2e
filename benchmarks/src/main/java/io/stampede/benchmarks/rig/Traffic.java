package io.stampede.benchmarks.rig;

import io.stampede.benchmarks.app.Fleet;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/**
 * Reads that arrive at random on a seeded {@link Schedule}, each for a random key from 0 up and on a random node.
 *
 * @param cutOff how long after the schedule's end the last reads are waited for
 */
record Traffic(int perSecond, int keys, Duration length, Duration cutOff) {

    Reads run(Fleet fleet) {
        List<Schedule.Call> calls = new ArrayList<>();
        Random random = new Random(1);
        for (long at = 0; at < length.toNanos(); at += (long) (random.nextExponential() * 1e9 / perSecond)) {
            calls.add(new Schedule.Call(at, random.nextInt(keys), random.nextInt(fleet.size())));
        }
        return new Schedule(calls, cutOff).run(fleet);
    }

    String describe() {
        return "%d reads a second for %s, cut off %s later".formatted(perSecond, seconds(length), seconds(cutOff));
    }

    static String seconds(Duration time) {
        return (time.toMillis() % 1000 == 0 ? "" + time.toSeconds() : "" + time.toMillis() / 1000.0) + " s";
    }
}
