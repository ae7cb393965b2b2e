package io.stampede.budget;

import io.stampede.policy.Limits;
import io.stampede.policy.Rate;
import java.util.ArrayDeque;
import java.util.Deque;

/**
 * Keeps the reloads of overdue values to half of this node's share of a budget, so that the other half is left for
 * callers who have no value. Half of a share of one is one. The monitor covers all state.
 */
public final class ReloadAllowance {

    /** When each reload that still counts against the rate began. */
    private final Deque<Long> began = new ArrayDeque<>();

    private int running;

    /** Counts one more reload, which must then ask for a permit and {@link #end}, or returns false if there is no room. */
    public synchronized boolean begin(Limits limits, int nodes, long now) {
        Rate rate = limits.rate();
        while (rate != null && !began.isEmpty() && now - began.element() >= rate.windowNanos()) {
            began.remove();
        }
        if (running >= half(limits.concurrency(), nodes)
                || (rate != null && began.size() >= half(rate.loads(), nodes))) {
            return false;
        }
        running++;
        if (rate != null) {
            began.add(now);
        }
        return true;
    }

    /** Ends a reload. One that got no permit does not count against the rate. */
    public synchronized void end(long beganAt, boolean hadPermit) {
        running--;
        if (!hadPermit) {
            began.removeLastOccurrence(beganAt);
        }
    }

    private static int half(int total, int nodes) {
        return Math.max(1, total / nodes / 2);
    }
}
