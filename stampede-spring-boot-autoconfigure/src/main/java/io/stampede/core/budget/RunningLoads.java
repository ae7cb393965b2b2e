package io.stampede.core.budget;

import java.time.Duration;
import java.util.Arrays;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * The loads that run on this node under one automatic limit. It tells which of them are <em>late</em>: they have taken far
 * longer than is usual, as a slow tenant's loads do, or loads that wait for each other.
 */
final class RunningLoads {

    private static final int USUAL_TIMES_UNTIL_LATE = 3;
    private static final long SOONEST_LATE = Duration.ofMillis(100).toNanos();
    private static final long SOONEST_LATE_IF_UNSURE = Duration.ofSeconds(2).toNanos();

    /** The loads that are not late, oldest first. */
    private final Set<TimedLoad> onTime = new LinkedHashSet<>();

    private final long[] lastTimes = new long[15];
    private long ended;
    private long lastEnd;
    private long usual;
    private int running;
    private boolean stalled;

    RunningLoads(long now) {
        lastEnd = now;
    }

    TimedLoad begin(long now) {
        TimedLoad load = new TimedLoad(now);
        onTime.add(load);
        running++;
        return load;
    }

    void end(TimedLoad load, long now, boolean failed) {
        load.end(now, failed);
        onTime.remove(load);
        running--;
        lastEnd = now;
        // A quick refusal says nothing of how long a load takes, but a time-out does.
        if (!failed || load.time(now) > Math.max(usual, SOONEST_LATE)) {
            lastTimes[(int) (ended++ % lastTimes.length)] = load.time(now);
            long[] sorted = Arrays.copyOf(lastTimes, (int) Math.min(ended, lastTimes.length));
            Arrays.sort(sorted);
            usual = sorted[sorted.length / 2];
        }
    }

    /** Finds the loads that have become late, and returns how long that takes. A change of the limit allows for more. */
    long findLate(long now, LimitDecision decision) {
        long change = Math.max(decision.limit() / decision.previous(), decision.previous() / decision.limit());
        boolean unsure = decision.isCongested() || ended <= lastTimes.length / 2;
        long lateAfter =
                Math.max(unsure ? SOONEST_LATE_IF_UNSURE : SOONEST_LATE, USUAL_TIMES_UNTIL_LATE * usual * change);
        Iterator<TimedLoad> oldestFirst = onTime.iterator();
        while (oldestFirst.hasNext() && oldestFirst.next().time(now) > lateAfter) {
            oldestFirst.remove();
        }
        stalled = now - lastEnd > lateAfter;
        return lateAfter;
    }

    /** Whether most of these loads have failed far sooner than a load usually ends, as with status 503. */
    boolean areMostlyRefused(List<TimedLoad> loads, long now) {
        long soon = usual == 0 ? SOONEST_LATE : usual / 2;
        return 2
                        * loads.stream()
                                .filter(load -> load.hasFailed() && load.time(now) < soon)
                                .count()
                > loads.size();
    }

    int count() {
        return running;
    }

    int late() {
        return running - onTime.size();
    }

    /** Whether no load has ended for as long as it takes one to become late. */
    boolean isStalled() {
        return stalled;
    }

    List<TimedLoad> onTime(int most) {
        return onTime.stream().limit(most).toList();
    }

    /** The median time of the last few loads, or 0 before the first has ended. */
    long usual() {
        return usual;
    }
}
